//! `toolcell serve`: the server, on stdio or over HTTP.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::options::PolicyFlags;
use crate::mcp::{http, stdio};

/// Serve a workspace to an MCP client, on standard input and output or over HTTP
#[derive(clap::Args)]
pub struct Args {
    /// The workspace's folders. With none: the client's roots, else the current folder
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    web: HttpFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
struct HttpFlags {
    /// Serve Streamable HTTP at /mcp on HOST:PORT, or on a PORT of 127.0.0.1. Every request needs
    /// a token from `toolcell token create`
    #[arg(long, value_name = "ADDR", value_parser = address, requires = "folders")]
    http: Option<SocketAddr>,
    /// Serve HTTPS with this certificate chain (PEM)
    #[arg(long, value_name = "FILE", requires = "http", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Allow plain HTTP beyond loopback, because a proxy in front ends TLS
    #[arg(long, requires = "http")]
    behind_proxy: bool,
    /// A name by which clients reach the server, to accept in `Host`; may be repeated
    #[arg(long = "host", value_name = "NAME", requires = "http", value_parser = http::host_name)]
    hosts: Vec<String>,
    /// Another site to accept in `Origin`, such as https://app.example.com; may be repeated
    #[arg(long = "origin", value_name = "URL", requires = "http", value_parser = http::origin)]
    origins: Vec<url::Origin>,
    /// Requests a second for each identity
    #[arg(long, value_name = "N", requires = "http", default_value = "1000")]
    rate_limit: NonZeroU32,
    /// Drop a connection that is idle or stalled for this long
    #[arg(long, value_name = "SECONDS", requires = "http", default_value = "10")]
    client_timeout: NonZeroU32,
}

pub fn run(Args { folders, policy, web }: Args) -> Result<ExitCode> {
    raise_descriptor_limit();
    match web.options()? {
        Some(options) => http::serve(policy.pipeline()?, folders, options)?,
        None => stdio::serve(policy.pipeline()?, &folders)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Each connection and each folder that a cell holds open takes a descriptor, and the usual soft
/// limit is a few hundred.
fn raise_descriptor_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        /// The most that macOS grants, whatever the hard limit says.
        const WANTED: u64 = 10_240;
        let limit = getrlimit(Resource::Nofile);
        let raised = limit.maximum.map_or(WANTED, |maximum| maximum.min(WANTED));
        if limit.current.is_some_and(|current| current < raised) {
            // The server works without it, for fewer calls at once.
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit });
        }
    }
}

impl HttpFlags {
    fn options(self) -> Result<Option<http::Options>> {
        let Some(address) = self.http else { return Ok(None) };
        let tls = self.tls_cert.zip(self.tls_key);
        ensure!(
            address.ip().is_loopback() || tls.is_some() || self.behind_proxy,
            "{address} is beyond loopback, where tokens would travel in the clear; \
             give --tls-cert and --tls-key, or --behind-proxy if a proxy ends TLS"
        );
        Ok(Some(http::Options {
            address,
            tls: tls.map(|(chain, key)| http::tls(&chain, &key)).transpose()?,
            hosts: self.hosts,
            origins: self.origins,
            rate: self.rate_limit,
            patience: Duration::from_secs(self.client_timeout.get().into()),
        }))
    }
}

fn address(text: &str) -> Result<SocketAddr> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.context("write it like 127.0.0.1:8080 or [::1]:8080")
}
