//! Pulls a component from an OCI registry, as an anonymous user, checking each digest on the way.

use anyhow::{Context, Result, bail, ensure};
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use reqwest::{Client, StatusCode};
use serde::Deserialize;
use url::Url;

use super::download::{self, body, send};
use super::{MAX_COMPONENT_MIB, check_sha256};
use crate::catalog::rules::check_digest;

/// What the distribution specification tells registries to accept.
const MAX_MANIFEST_MIB: u64 = 4;
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.v2+json";

#[derive(Debug, PartialEq)]
pub struct Reference {
    /// The repository in the registry's API, ending in `/`.
    base: Url,
    /// The last part of the repository's name.
    pub name: String,
    /// A tag or a digest.
    version: String,
}

impl Reference {
    /// Whether `text`, with no `oci://` before it, can only be meant as a reference.
    pub fn is_evident(text: &str) -> bool {
        text.split_once('/').is_some_and(|(registry, rest)| {
            (registry.contains(['.', ':']) || registry == "localhost")
                && !registry.starts_with('.')
                && rest.contains(':')
        })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let (registry, rest) = text.split_once('/')?;
            let (named, digest) =
                rest.split_once('@').map_or((rest, None), |(named, digest)| (named, Some(digest)));
            let (repository, tag) = named.split_once(':').unwrap_or((named, "latest"));
            let is_word = |word: &str| {
                word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                    && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
            };
            let is_sound = repository.split('/').chain([tag]).all(is_word)
                && !registry.is_empty()
                && !registry.contains(['@', '?', '#', '\\'])
                && digest.is_none_or(|digest| hex_of(digest).is_ok());
            let registry = if registry == "docker.io" { "registry-1.docker.io" } else { registry };
            let at = |scheme| Url::parse(&format!("{scheme}://{registry}/v2/{repository}/")).ok();
            let base = at("http").filter(download::is_loopback).or_else(|| at("https"))?;
            let name = repository.rsplit('/').next()?.to_owned();
            is_sound.then(|| Self { base, name, version: digest.unwrap_or(tag).to_owned() })
        };
        parse().context(
            "an OCI reference is REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@sha256:DIGEST",
        )
    }

    pub async fn pull(&self) -> Result<Vec<u8>> {
        let mut registry =
            Registry { client: download::client(&self.base)?, base: &self.base, token: None };
        let mut manifest = registry.manifest(&self.version).await?;
        if let Some(entry) =
            only(&manifest.manifests, |entry| entry.platform["architecture"] == "wasm")
        {
            manifest = registry.manifest(&format!("sha256:{}", hex_of(&entry.digest)?)).await?;
        }
        let layer = only(&manifest.layers, |layer| layer.media_type.ends_with("wasm"))
            .filter(|layer| !layer.media_type.contains("tar+"))
            .context("it does not hold exactly one WebAssembly layer; is it a container image?")?;
        let wanted = hex_of(&layer.digest)?;
        let wasm = registry.get(&format!("blobs/{}", layer.digest), MAX_COMPONENT_MIB).await?;
        check_sha256(&wasm, wanted).context("the registry sent another layer")?;
        Ok(wasm)
    }
}

/// An image's or an index's.
#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    layers: Vec<Descriptor>,
    #[serde(default)]
    manifests: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
    #[serde(default)]
    platform: serde_json::Value,
}

/// The one entry that is marked as WebAssembly, or else the only one there is.
fn only(entries: &[Descriptor], is_wasm: fn(&Descriptor) -> bool) -> Option<&Descriptor> {
    let marked: Vec<_> = entries.iter().filter(|entry| is_wasm(entry)).collect();
    match (&marked[..], entries) {
        (&[entry], _) | (_, [entry]) => Some(entry),
        _ => None,
    }
}

fn hex_of(digest: &str) -> Result<&str> {
    let hex = digest.strip_prefix("sha256:").context("only SHA-256 digests are supported")?;
    check_digest(hex).map(|()| hex)
}

struct Registry<'a> {
    client: Client,
    base: &'a Url,
    token: Option<String>,
}

impl Registry<'_> {
    async fn manifest(&mut self, version: &str) -> Result<Manifest> {
        let json = self.get(&format!("manifests/{version}"), MAX_MANIFEST_MIB).await?;
        if let Some(wanted) = version.strip_prefix("sha256:") {
            check_sha256(&json, wanted).context("the registry sent another manifest")?;
        }
        serde_json::from_slice(&json).context("the manifest is malformed")
    }

    async fn get(&mut self, path: &str, max_mib: u64) -> Result<Vec<u8>> {
        loop {
            let request = self.client.get(self.base.join(path)?).header(ACCEPT, MANIFEST_TYPES);
            let response =
                send(self.token.iter().fold(request, |request, token| request.bearer_auth(token)))
                    .await?;
            if response.status() != StatusCode::UNAUTHORIZED {
                return body(response, max_mib).await;
            }
            let challenge =
                response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
            let Some(url) = challenge.and_then(token_url).filter(|_| self.token.is_none()) else {
                bail!(
                    "the registry wants a login; pull the file with its own client, then add that"
                );
            };
            ensure!(
                download::may_follow(self.base, &url),
                "the registry's token service is not on https"
            );
            let answer = body(send(self.client.get(url)).await?, MAX_MANIFEST_MIB).await;
            let answer: serde_json::Value =
                serde_json::from_slice(&answer.context("the registry gives no anonymous access")?)?;
            let token = answer["token"].as_str().or(answer["access_token"].as_str());
            self.token = Some(token.context("the registry gave no token")?.to_owned());
        }
    }
}

/// Where a `Bearer realm="…",service="…",scope="…"` challenge says to ask.
fn token_url(challenge: &str) -> Option<Url> {
    let (_, parameters) =
        challenge.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
    let parts: Vec<_> = parameters.split('"').collect();
    let pairs = parts.chunks_exact(2).map(|pair| (pair[0].trim_matches([',', ' ', '=']), pair[1]));
    let (_, realm) = pairs.clone().find(|(key, _)| *key == "realm")?;
    Url::parse_with_params(realm, pairs.filter(|(key, _)| matches!(*key, "service" | "scope"))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_registry_on_this_machine_is_spoken_to_in_the_clear() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for (text, base, version) in [
            ("registry.example/a/b", "https://registry.example/v2/a/b/", "latest"),
            ("localhost.example:5000/b:1.0", "https://localhost.example:5000/v2/b/", "1.0"),
            ("localhost:5000/b:v1", "http://localhost:5000/v2/b/", "v1"),
            (&format!("[::1]:5000/b:v1@{digest}"), "http://[::1]:5000/v2/b/", &digest),
        ] {
            let expected = Reference {
                base: base.parse().unwrap(),
                name: "b".into(),
                version: version.into(),
            };
            assert_eq!(Reference::parse(text).unwrap(), expected);
        }
    }

    #[test]
    fn a_reference_cannot_carry_a_path_or_a_password() {
        for text in [
            "b",
            "/b",
            "r.example/",
            "r.example/../b",
            "r.example/b:../c",
            "me:pw@r.example/b",
            "r.example/b@sha256:1",
        ] {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
    }
}
