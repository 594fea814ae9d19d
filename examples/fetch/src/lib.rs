//! A tool that fetches a URL with `wasi:http`. It reaches only the hosts under `[grants.fetch]` in the policy.

use std::io::Read;

use toolcell_sdk::{Context, Result, anyhow, bail, ensure, tool};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, IncomingResponse, OutgoingRequest, Scheme};

const MAX_REDIRECTS: usize = 5;

/// Fetches a URL and gives its body as text.
#[tool]
fn fetch_url(
    /// Starts with https:// or http://.
    mut url: String,
) -> Result<String> {
    for _ in 0..=MAX_REDIRECTS {
        let (scheme, rest) = url.split_once("://").context("the URL has no scheme")?;
        let rest = rest.split('#').next().unwrap_or(rest);
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
        let response = get(scheme, authority, &path)?;

        let location = response.headers().get("location").pop().map(String::from_utf8);
        let (300..400, Some(location)) = (response.status(), location.transpose()?) else {
            ensure!(response.status() < 400, "the server answered {}", response.status());
            return text_of(&response);
        };
        // The host checks the next request as it did the first.
        url = if location.starts_with("//") {
            format!("{scheme}:{location}")
        } else if location.starts_with('/') {
            format!("{scheme}://{authority}{location}")
        } else {
            location
        };
    }
    bail!("more than {MAX_REDIRECTS} redirects")
}

fn get(scheme: &str, authority: &str, path: &str) -> Result<IncomingResponse> {
    let scheme = match scheme {
        "https" => Scheme::Https,
        "http" => Scheme::Http,
        other => bail!("{other}:// is not supported"),
    };
    let request = OutgoingRequest::new(Fields::new());
    request
        .set_scheme(Some(&scheme))
        .and(request.set_authority(Some(authority)))
        .and(request.set_path_with_query(Some(path)))
        .map_err(|()| anyhow!("the URL is malformed"))?;
    let pending = outgoing_handler::handle(request, None)?;
    pending.subscribe().block();
    Ok(pending.get().and_then(Result::ok).context("no response came")??)
}

fn text_of(response: &IncomingResponse) -> Result<String> {
    let body = response.consume().ok().context("the response has no body")?;
    let mut bytes = Vec::new();
    body.stream().ok().context("the body cannot be read")?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

toolcell_sdk::export!(fetch_url);
