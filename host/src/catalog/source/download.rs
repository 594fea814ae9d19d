//! Reads one answer from a server, within limits of size and patience.

use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::{Client, Response, redirect};
use url::Url;

use crate::net;

/// Of silence. A large component may take as long as it keeps coming.
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;

pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(net::is_loopback)
}

/// Whether a download that began at `start` may go on to `next`: plain HTTP never leaves this machine.
pub fn may_follow(start: &Url, next: &Url) -> bool {
    next.scheme() == "https" || (start.scheme() == "http" && is_loopback(next))
}

pub fn client(start: &Url) -> Result<Client> {
    let builder =
        net::client_builder().connect_timeout(PATIENCE).read_timeout(PATIENCE).referer(false);
    let builder = if is_loopback(start) { builder.no_proxy() } else { builder };
    let start = start.clone();
    let redirects = redirect::Policy::custom(move |attempt| {
        if attempt.previous().len() > MAX_REDIRECTS {
            attempt.error("too many redirects")
        } else if may_follow(&start, attempt.url()) {
            attempt.follow()
        } else {
            attempt.error("a redirect leads away from https")
        }
    });
    Ok(builder.redirect(redirects).build()?)
}

pub async fn send(request: reqwest::RequestBuilder) -> Result<Response> {
    // A signed URL is a secret.
    Ok(request.send().await.map_err(reqwest::Error::without_url)?)
}

pub async fn body(mut response: Response, max_mib: u64) -> Result<Vec<u8>> {
    ensure!(response.status().is_success(), "the server answered {}", response.status());
    super::check_size(response.content_length().unwrap_or(0), max_mib)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        super::check_size((body.len() + chunk.len()) as u64, max_mib)?;
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
