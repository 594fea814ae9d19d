//! TLS, the start of every outgoing HTTP client, and what counts as this machine.

/// Call before building any TLS client or server.
pub fn install_tls() {
    #[expect(
        deprecated,
        reason = "the post-quantum provider is a large C build, which every user would have to make"
    )]
    let provider = rustls::crypto::ring::default_provider();
    // An error only means that an earlier call has installed it.
    let _ = provider.install_default();
}

/// Checks certificates against the platform's own roots.
pub fn client_builder() -> reqwest::ClientBuilder {
    install_tls();
    reqwest::Client::builder().user_agent(concat!("toolcell/", env!("CARGO_PKG_VERSION")))
}

/// Whether `host` can only be this machine.
pub fn is_loopback(host: url::Host<&str>) -> bool {
    match host {
        url::Host::Domain(name) => name == "localhost",
        url::Host::Ipv4(address) => address.is_loopback(),
        url::Host::Ipv6(address) => address.is_loopback(),
    }
}
