//! Bearer tokens: one file each, holding a hash of the secret and the token's limits.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::call::Caller;
use crate::places::{self, Places};
use crate::policy::Floor;

const FORMAT: u32 = 1;

/// Starts every secret, so that a scanner can find one that has leaked.
const PREFIX: &str = "toolcell_";

/// Random bytes in a secret. So many cannot be guessed, which is why a fast hash will do.
const SECRET_BYTES: usize = 32;

/// The longest name, in characters: it is part of a file name, a header and every log line.
const NAME_LENGTH: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub name: String,
    pub created: Timestamp,
    pub expires: Option<Timestamp>,
    pub read_only: bool,
    /// Empty for every tool.
    pub tools: Vec<String>,
    pub policy: Option<PolicyText>,
}

/// A copy of a policy file, so that a later change to the file cannot widen the token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PolicyText {
    pub path: String,
    pub text: String,
}

impl Token {
    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }

    pub fn floor(&self) -> Result<Floor> {
        let policy = self.policy.as_ref().map(|policy| (&*policy.path, &*policy.text));
        Floor::for_token(self.read_only, &self.tools, policy)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    sha256: String,
    token: Token,
}

pub struct Tokens {
    folder: PathBuf,
}

impl Tokens {
    pub fn new(places: &Places) -> Self {
        Self { folder: places.state.join("tokens") }
    }

    /// Stores `token`, and gives its secret.
    pub fn create(&self, token: Token) -> Result<String> {
        let (name, path) = (token.name.clone(), self.path(&token.name)?);
        let is_reserved = name.eq_ignore_ascii_case(&Caller::local().identity);
        ensure!(
            !is_reserved,
            "{name} is the identity of the user at this machine; take another name"
        );
        let secret = format!("{PREFIX}{name}_{}", crate::random_id::<SECRET_BYTES>());
        let stored = Stored { format: FORMAT, sha256: digest(&secret), token };

        let store = || {
            let file = places::draft_of(&path, &serde_json::to_vec_pretty(&stored)?)?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path).map_err(|failure| failure.error)?;
            self.sync()
        };
        match store() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.exists() => {
                bail!("a token named {name} exists; `toolcell token revoke {name}` frees the name")
            }
            stored => stored.with_context(|| format!("cannot write {}", path.display()))?,
        }
        Ok(secret)
    }

    pub fn revoke(&self, name: &str) -> Result<()> {
        let path = self.path(name)?;
        match fs::remove_file(&path).and_then(|()| self.sync()) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("no token is named {name}; `toolcell token list` shows them")
            }
            removed => removed.with_context(|| format!("cannot remove {}", path.display())),
        }
    }

    /// Every token by name, or why its file cannot be read.
    pub fn list(&self) -> Result<Vec<Result<Token>>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", self.folder.display()))?,
        };
        let mut names = Vec::new();
        for entry in entries {
            let file = entry?.file_name();
            let name =
                file.to_str().and_then(|it| it.strip_prefix("token-")?.strip_suffix(".json"));
            names.extend(name.map(str::to_owned));
        }
        names.sort();
        let token = |name: &String| self.read(name).map(|it| it.map(|it| it.token)).transpose();
        Ok(names.iter().filter_map(token).collect())
    }

    /// The token that `secret` belongs to. It is read anew each time, so a revocation holds at once.
    pub fn verify(&self, secret: &str) -> Option<Token> {
        let (name, _) = secret.strip_prefix(PREFIX)?.rsplit_once('_')?;
        let stored = self.read(name).ok()??;
        // How far two hashes agree says nothing about the secret, so timing is of no use.
        (stored.sha256 == digest(secret) && !stored.token.has_expired()).then_some(stored.token)
    }

    /// Whether a token that was once verified has since been revoked, replaced or outlived.
    pub fn has_lapsed(&self, token: &Token) -> bool {
        let unchanged = |stored: Option<Stored>| stored.is_some_and(|it| it.token == *token);
        // A passing fault, such as too many open files, should not end every session.
        token.has_expired() || self.read(&token.name).is_ok_and(|stored| !unchanged(stored))
    }

    fn read(&self, name: &str) -> Result<Option<Stored>> {
        let path = self.path(name)?;
        let read = || match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => {
                let stored: Stored = serde_json::from_slice(&bytes?)?;
                ensure!(stored.format == FORMAT, "it is from another version of toolcell");
                Ok(Some(stored))
            }
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        ensure!(
            name.len() <= NAME_LENGTH
                && name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(is_plain),
            "a token's name is 1 to {NAME_LENGTH} letters, digits, `-`, `_` and `.`, \
             and starts with a letter or digit"
        );
        // With the prefix, no name is one of Windows's devices.
        Ok(self.folder.join(format!("token-{name}.json")))
    }

    /// A power cut must not bring a revoked token back. Windows has no way to sync a folder.
    fn sync(&self) -> std::io::Result<()> {
        if cfg!(unix) { fs::File::open(&self.folder)?.sync_all() } else { Ok(()) }
    }
}

fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
