//! The clients that make guests' connections, each only to an address that it has itself checked.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, redirect};

use super::hosts::is_public;
use crate::net;

/// By the private addresses that each may reach, so no kept connection serves a grant that lacks its address.
#[derive(Default)]
pub struct Clients(Mutex<HashMap<Vec<IpAddr>, Client>>);

impl Clients {
    /// The first call reads the platform's root certificates.
    pub(super) fn reaching(&self, named: Vec<IpAddr>) -> reqwest::Result<Client> {
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&named) {
            return Ok(client.clone());
        }
        let client = net::client_builder()
            // A proxy would resolve the name itself, unchecked.
            .no_proxy()
            // The guest gets the redirect. To follow it is a new request, checked like the first.
            .redirect(redirect::Policy::none())
            .dns_resolver(Checked { named: named.clone() })
            .build()?;
        Ok(clients.entry(named).or_insert(client).clone())
    }
}

/// A name led only to addresses such as this one.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not a public address")]
pub(super) struct NotPublic(pub IpAddr);

/// The connection is made to what this gives, so no second look-up can change the answer.
struct Checked {
    named: Vec<IpAddr>,
}

impl Resolve for Checked {
    fn resolve(&self, name: Name) -> Resolving {
        let named = self.named.clone();
        Box::pin(async move {
            let (permitted, refused): (Vec<SocketAddr>, _) =
                tokio::net::lookup_host((name.as_str(), 0))
                    .await?
                    .partition(|found| is_public(found.ip()) || named.contains(&found.ip()));
            match refused.iter().map(SocketAddr::ip).min() {
                Some(address) if permitted.is_empty() => Err(NotPublic(address).into()),
                _ => Ok(Box::new(permitted.into_iter()) as Addrs),
            }
        })
    }
}
