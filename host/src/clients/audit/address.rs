//! URLs that may hold wildcards or variables, and Claude Code's rules for matching them.

use std::net::IpAddr;

use crate::clients::wildcard;

#[derive(Debug, Clone, PartialEq)]
pub struct Address {
    pub scheme: String,
    pub host: String,
    port: Option<String>,
    /// Empty if none was written.
    path: String,
    query: Option<String>,
}

impl Address {
    /// Splits a server's URL as its host would read it.
    pub fn parse(url: &str) -> Option<Self> {
        // This settles dot segments, backslashes and odd spellings of an IP address.
        let normal = url::Url::parse(url).ok().filter(|it| it.has_host() && !url.contains("${"));
        Self::pattern(normal.as_ref().map_or(url, url::Url::as_str))
    }

    /// Splits a URL as it is written.
    pub fn pattern(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split('#').next()?.split_once("://")?;
        let (rest, query) =
            rest.split_once('?').map_or((rest, None), |(it, query)| (it, Some(query)));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let authority = authority.rsplit('@').next()?;
        let colon = authority.rmatch_indices(':').map(|(at, _)| at).find(|&at| {
            let before = &authority[..at];
            [('[', ']'), ('{', '}')]
                .iter()
                .all(|&(open, close)| before.rfind(open) <= before.rfind(close))
        });
        Some(Self {
            scheme: scheme.to_lowercase(),
            host: authority[..colon.unwrap_or(authority.len())]
                .trim_end_matches('.')
                .to_lowercase(),
            port: colon.map(|at| authority[at + 1..].to_owned()),
            path: path.to_owned(),
            query: query.map(str::to_owned),
        })
    }

    pub fn is_loopback(&self) -> bool {
        let ip = self.host.trim_matches(['[', ']']).parse::<IpAddr>().map(|ip| ip.to_canonical());
        let local_name = self.host == "localhost" || self.host.ends_with(".localhost");
        local_name || ip.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
    }

    /// Whether this pattern, in an allowlist, covers `url`.
    pub fn allows(&self, url: &Self) -> bool {
        let join =
            |it: &Self| it.query.iter().fold(it.path.clone(), |path, query| path + "?" + query);
        let any_path = self.path.is_empty() && self.query.is_none();
        self.covers_origin(url) && (any_path || wildcard(&join(self), &join(url)))
    }

    /// Whether this pattern, in a denylist, covers `url`, or a near spelling of it.
    pub fn denies(&self, url: &Self) -> bool {
        let without_slash = url.path.strip_suffix('/').is_some_and(|it| wildcard(&self.path, it));
        let with_slash = !self.path.contains('*') && self.path == format!("{}/", url.path);
        let near = wildcard(&self.path, &url.path) || without_slash || with_slash;
        self.allows(url) || (self.query.is_none() && self.covers_origin(url) && near)
    }

    pub fn covers_host(&self, url: &Self) -> bool {
        wildcard(&self.host, &url.host)
    }

    fn covers_origin(&self, url: &Self) -> bool {
        let default = if matches!(&*url.scheme, "http" | "ws") { "80" } else { "443" };
        let unwritten = if self.host.contains('*') { "*" } else { default };
        wildcard(&self.scheme, &url.scheme)
            && self.covers_host(url)
            && wildcard(
                self.port.as_deref().unwrap_or(unwritten),
                url.port.as_deref().unwrap_or(default),
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_allows_and_denies_what_the_rules_say() {
        for (pattern, url, allows, denies) in [
            ("https://a.test", "https://A.TEST./x?q", true, true),
            ("https://a.test", "https://a.test:443/", true, true),
            ("https://a.test", "https://a.test:8443/", false, false),
            ("https://a.test", "http://a.test/", false, false),
            ("https://a.test", "https://a.test@b.test/", false, false),
            ("https://a.test", r"https://b.test\@a.test/", false, false),
            ("*://a.test:*", "http://a.test:1/", true, true),
            ("https://*.a.test/*", "https://x.y.a.test:8443/z", true, true),
            ("https://*.a.test/*", "https://b.test/.a.test/", false, false),
            ("https://a.test/mcp", "https://a.test/MCP", false, false),
            ("https://a.test/v1/*", "https://a.test/v1/../admin", false, false),
            ("https://a.test/mcp", "https://a.test/mcp?q", false, true),
            ("https://a.test/mcp", "https://a.test/mcp/", false, true),
            ("https://a.test/mcp/", "https://a.test/mcp", false, true),
            ("https://a.test/*/x/", "https://a.test/a/x", false, false),
            ("https://a.test/mcp?a", "https://a.test/mcp?b", false, false),
            ("http://[::1]:*", "http://[::1]:9/", true, true),
        ] {
            let (rule, address) =
                (Address::pattern(pattern).unwrap(), Address::parse(url).unwrap());
            assert_eq!(
                (rule.allows(&address), rule.denies(&address)),
                (allows, denies),
                "{pattern} {url}"
            );
        }
    }

    #[test]
    fn only_this_machine_is_loopback() {
        let is_loopback = |host| Address::parse(&format!("http://{host}/")).unwrap().is_loopback();
        let local = ["localhost:${env:PORT}", "LOCALHOST.", "a.localhost", "127.1", "[::1]:80"];
        let remote =
            ["localhost.a.test", "127.0.0.1.a.test", "localhost@a.test", "${HOST}", "10.0.0.1"];
        assert_eq!((local.map(is_loopback), remote.map(is_loopback)), ([true; 5], [false; 5]));
    }
}
