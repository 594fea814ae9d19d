//! Checks `Host` and `Origin`, so that a web page cannot reach the server through a browser.

use anyhow::{Context, Result, ensure};
use url::{Host, Origin, Url};

use crate::net::is_loopback;

pub struct Site {
    pub is_loopback: bool,
    pub hosts: Vec<String>,
    pub origins: Vec<Origin>,
}

impl Site {
    /// What is wrong with a request that has these headers.
    pub fn fault(&self, host: Option<&str>, origin: Option<&str>) -> Option<&'static str> {
        let own = host.and_then(|host| Url::parse(&format!("http://{host}")).ok());
        let Some(own) = own.filter(|own| own.host().is_some_and(|host| self.is_own(&host))) else {
            return Some("this Host is not the server's; `toolcell serve --host NAME` adds one");
        };
        let is_known = Url::parse(origin?).is_ok_and(|origin| {
            let are_loopback = [&origin, &own].iter().all(|it| it.host().is_some_and(is_loopback));
            let is_own =
                origin.port() == own.port() && (origin.host() == own.host() || are_loopback);
            is_own || self.origins.contains(&origin.origin())
        });
        (!is_known).then_some("this Origin is foreign; `toolcell serve --origin URL` accepts one")
    }

    /// Rebinding works through a name that the attacker owns, so an address is safe.
    fn is_own(&self, host: &Host<&str>) -> bool {
        let is_address = !matches!(host, Host::Domain(_));
        is_loopback(host.clone())
            || (is_address && !self.is_loopback)
            || self.hosts.contains(&host.to_string())
    }
}

/// Reads the value of `--host`.
pub fn host_name(text: &str) -> Result<String> {
    let host = Host::parse(text).ok().filter(|_| !text.contains('*'));
    Ok(host.context("give one name, with no scheme, port or `*`")?.to_string())
}

/// Reads the value of `--origin`.
pub fn origin(text: &str) -> Result<Origin> {
    let origin = Url::parse(text).map_or_else(|_| Origin::new_opaque(), |url| url.origin());
    ensure!(origin.is_tuple() && !text.contains('*'), "write it like https://app.example.com");
    Ok(origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(is_loopback: bool) -> Site {
        let hosts = vec![host_name("Tools.Example").unwrap()];
        Site { is_loopback, hosts, origins: vec![origin("https://app.example/").unwrap()] }
    }

    #[test]
    fn a_host_passes_if_it_is_loopback_or_listed_or_an_address_of_a_server_beyond_loopback() {
        for (host, on_loopback, beyond) in [
            ("localhost:80", true, true),
            ("LOCALHOST", true, true),
            ("127.0.0.1:8080", true, true),
            ("[::1]:8080", true, true),
            ("tools.example:8443", true, true),
            ("192.0.2.7:8080", false, true),
            ("evil.example", false, false),
            ("localhost.evil.example", false, false),
            ("localhost@evil.example", false, false),
            ("", false, false),
        ] {
            let passes = |is_loopback| site(is_loopback).fault(Some(host), None).is_none();
            assert_eq!((passes(true), passes(false)), (on_loopback, beyond), "{host}");
        }
        assert!(site(true).fault(None, None).is_some());
    }

    #[test]
    fn an_origin_passes_if_it_is_the_servers_own_or_listed() {
        for (host, origin, passes) in [
            ("127.0.0.1:8080", "http://127.0.0.1:8080", true),
            ("127.0.0.1:8080", "http://localhost:8080", true),
            ("127.0.0.1:8080", "https://app.example:443", true),
            ("tools.example", "https://tools.example", true),
            ("127.0.0.1:8080", "http://localhost:3000", false),
            ("127.0.0.1:8080", "http://192.0.2.7:8080", false),
            ("127.0.0.1:8080", "https://app.example:8443", false),
            ("127.0.0.1:8080", "http://app.example", false),
            ("127.0.0.1:8080", "null", false),
            ("tools.example", "http://localhost", false),
        ] {
            assert_eq!(site(false).fault(Some(host), Some(origin)).is_none(), passes, "{origin}");
        }
    }
}
