//! Which URLs and addresses a grant's `hosts` reach. Pure: nothing here looks up or connects.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use url::{Host, Url};

/// One entry of `hosts`: `[SCHEME://][*.]HOST[:PORT]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostRule {
    scheme: Option<String>,
    /// The names below `host`, and not `host` itself.
    is_wildcard: bool,
    host: Host,
    port: Option<u16>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a host; write one like api.example.com, *.example.com, https://example.com or 127.0.0.1:8080"
)]
pub struct NotAHost(String);

impl FromStr for HostRule {
    type Err = NotAHost;

    fn from_str(entry: &str) -> Result<Self, NotAHost> {
        let parse = || {
            let (scheme, rest) = match entry.split_once("://") {
                Some((scheme, rest)) => (Some(scheme.to_ascii_lowercase()), rest),
                None => (None, entry),
            };
            let below = rest.strip_prefix("*.");
            let rest = below.unwrap_or(rest);
            let rest = rest.parse::<Ipv6Addr>().map_or(rest.to_owned(), |bare| format!("[{bare}]"));
            // A scheme with no port of its own keeps whichever is written.
            let url =
                Url::parse(&format!("{}://{rest}", scheme.as_deref().unwrap_or("any"))).ok()?;
            let host = Host::parse(url.host_str()?.trim_end_matches('.')).ok()?;
            let is_sound = matches!(scheme.as_deref(), None | Some("http" | "https"))
                && matches!(url.path(), "" | "/")
                && !rest.contains(['*', '@', '?', '#', ','])
                && (below.is_none() || matches!(host, Host::Domain(_)));
            let (is_wildcard, port) = (below.is_some(), url.port_or_known_default());
            is_sound.then_some(Self { scheme, is_wildcard, host, port })
        };
        parse().ok_or_else(|| NotAHost(entry.to_owned()))
    }
}

impl HostRule {
    pub(super) fn admits(&self, url: &Url) -> bool {
        let is_host = match (&self.host, url.host()) {
            (Host::Domain(granted), Some(Host::Domain(name))) => {
                let above = name.strip_suffix('.').unwrap_or(name).strip_suffix(granted.as_str());
                above.is_some_and(|above| match self.is_wildcard {
                    true => above.ends_with('.'),
                    false => above.is_empty(),
                })
            }
            (granted, host) => host.is_some_and(|host| *granted == host),
        };
        is_host && self.fits_service(url)
    }

    /// The address that this names for `url`'s scheme and port, where a granted name may lead too.
    pub(super) fn address_for(&self, url: &Url) -> Option<IpAddr> {
        match self.host {
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        }
        .filter(|_| self.fits_service(url))
    }

    fn fits_service(&self, url: &Url) -> bool {
        self.scheme.as_ref().is_none_or(|scheme| scheme == url.scheme())
            && self.port.is_none_or(|port| Some(port) == url.port_or_known_default())
    }
}

/// Whether the address is out on the internet, and not this machine, its network or its cloud's metadata.
pub(super) fn is_public(address: IpAddr) -> bool {
    let last_32_bits = |bits: u128| is_public(Ipv4Addr::from_bits(bits as u32).into());
    match address {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [168, 63, 129, 16]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 0, 0 | 2, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
            [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
                last_32_bits(address.to_bits())
            }
            [0x2002, ..] => last_32_bits(address.to_bits() >> 80),
            // Teredo, other protocols' own ranges, and documentation.
            [0x2001, ..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(entry: &str, url: &str) -> bool {
        entry.parse::<HostRule>().unwrap().admits(&url.parse().unwrap())
    }

    #[test]
    fn an_entry_admits_its_host_however_that_is_spelt() {
        for (entry, url) in [
            ("api.example.com", "https://api.example.com/a?b"),
            ("API.Example.com.", "http://api.EXAMPLE.com.:8080/"),
            ("bücher.example", "https://xn--bcher-kva.example/"),
            ("*.example.com", "https://a.b.example.com/"),
            ("example.com:443", "https://example.com/"),
            ("example.com:80", "http://example.com/"),
            ("HTTPS://example.com/", "https://example.com:443/"),
            ("127.0.0.1:81", "http://0x7f.1:81/"),
            ("::1", "http://[0::1]:5/"),
            ("[::1]:5", "http://[::1]:5/"),
        ] {
            assert!(admits(entry, url), "{entry} {url}");
        }
    }

    #[test]
    fn an_entry_admits_no_lookalike() {
        for (entry, url) in [
            ("example.com", "https://api.example.com/"),
            ("example.com", "https://badexample.com/"),
            ("example.com", "https://example.com.evil.example/"),
            ("example.com", "https://example.com@evil.example/"),
            ("*.example.com", "https://example.com/"),
            ("*.example.com", "https://badexample.com/"),
            ("example.com:80", "http://example.com:81/"),
            ("https://example.com", "http://example.com:443/"),
            ("https://example.com", "https://example.com:8443/"),
            ("127.0.0.1", "http://127.0.0.2/"),
            ("127.0.0.1", "http://localhost/"),
            ("localhost", "http://127.0.0.1/"),
        ] {
            assert!(!admits(entry, url), "{entry} {url}");
        }
    }

    #[test]
    fn what_is_not_one_host_is_no_entry() {
        let entries = "* *. a.*.com *.10.0.0.1 10.0.0.0/8 a.com/v1 ftp://a.com me@a.com a.com:http a.com,b.com";
        for entry in entries.split(' ').chain(["", "a b"]) {
            assert!(entry.parse::<HostRule>().is_err(), "{entry}");
        }
    }

    #[test]
    fn an_address_is_named_only_for_its_port() {
        let rule: HostRule = "10.0.0.5:8080".parse().unwrap();
        let address_for = |url: &str| rule.address_for(&url.parse().unwrap());
        assert_eq!(address_for("http://db.internal:8080/"), "10.0.0.5".parse().ok());
        assert_eq!(address_for("http://db.internal:22/"), None);
    }

    #[test]
    fn only_addresses_on_the_internet_are_public() {
        let inside = "0.0.0.0 10.1.2.3 100.64.0.0 100.100.100.200 127.0.0.1 127.255.0.9 168.63.129.16 \
            169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.168.0.1 198.18.0.1 224.0.0.1 \
            255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::169.254.169.254 64:ff9b:1::1 \
            2001::1 2001:db8::1 2002:7f00:1:: fd00:ec2::254 fe80::1 fec0::1 ff02::1";
        let outside = "1.1.1.1 9.255.255.255 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
            192.169.0.1 223.255.255.255 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2002:808:808:: 2001:4860::1 2606:4700::1";
        for (addresses, expected) in [(inside, false), (outside, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
