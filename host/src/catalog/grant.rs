//! What the user's or administrator's policy gives a component beyond what its tools declare.

use crate::policy::{Grant, GrantedAccess, Policy};
use crate::sandbox::{Access, HostRule, Network};
use crate::text;

/// A shorter value, such as `1` or `en`, is no secret, and masking it would garble the log.
const MIN_SECRET_BYTES: usize = 4;

/// One component's grant. Having none gives nothing and takes nothing away.
#[derive(Clone, Copy)]
pub struct Granted<'a> {
    component: &'a str,
    grant: Option<&'a Grant>,
}

impl<'a> Granted<'a> {
    pub fn to(component: &'a str, policy: &'a Policy) -> Self {
        Self { component, grant: policy.grant(component) }
    }

    pub fn hosts(self) -> &'a [String] {
        self.grant.map_or(&[], |grant| &grant.hosts)
    }

    pub fn variable_names(self) -> &'a [String] {
        self.grant.map_or(&[], |grant| &grant.env)
    }

    pub fn has_network(self) -> bool {
        !self.hosts().is_empty()
    }

    /// What can both read files and send them away must be given both.
    pub fn access(self, declared: Access) -> Access {
        declared.min(match self.grant.and_then(|grant| grant.workspace) {
            Some(GrantedAccess::None) => Access::None,
            Some(GrantedAccess::Read) => Access::Read,
            None if self.has_network() => Access::None,
            Some(GrantedAccess::Write) | None => Access::Write,
        })
    }

    pub fn network(self) -> Network {
        Network::new(
            self.component,
            self.hosts().iter().filter_map(|entry| entry.parse().ok()).collect(),
        )
    }

    pub fn variables(self) -> Vec<(String, String)> {
        self.variable_names()
            .iter()
            .filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)))
            .collect()
    }
}

fn all(policy: &Policy) -> impl Iterator<Item = Granted<'_>> {
    policy
        .files()
        .flat_map(|file| file.grants.keys())
        .map(|component| Granted::to(component, policy))
}

/// Says which grants will have no effect.
pub fn warn_of_slips(policy: &Policy, is_installed: impl Fn(&str) -> bool) {
    for granted @ Granted { component, .. } in all(policy) {
        if !is_installed(component) {
            text::warn(format_args!(
                "policy has grants.{component}, but no such component is installed"
            ));
        }
        for error in granted.hosts().iter().filter_map(|entry| entry.parse::<HostRule>().err()) {
            text::warn(format_args!("grants.{component}.hosts: {error}"));
        }
    }
}

/// The granted values, longest first, for the log to mask: a tool can put one in a file's name.
pub fn secrets(policy: &Policy) -> Vec<String> {
    let values = all(policy).flat_map(Granted::variables).map(|(_, value)| value);
    let mut secrets: Vec<_> = values.filter(|value| value.len() >= MIN_SECRET_BYTES).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}
