//! `toolcell token`: the identities that may call over HTTP.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::identity::{PolicyText, Token, Tokens};
use crate::log::{Entry, Event, Log};
use crate::places::Places;
use crate::text;

/// Manage the identities that may call `serve --http`
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Create(Create),
    /// Show every token and its limits
    List,
    /// End a token. Running servers refuse its next request
    Revoke {
        name: String,
    },
}

/// Make a token and print it, once. Only a hash of it is stored
///
/// A token's limits are a floor: they can tighten the server's policy, and nothing widens them.
#[derive(clap::Args)]
struct Create {
    /// The identity, as the log, approvals and history will name it
    name: String,
    /// When it stops working: a span such as 90m, 12h or 30d, or a time such as 2030-01-31T12:00Z
    #[arg(long, value_name = "WHEN", value_parser = expiry)]
    expires: Option<Timestamp>,
    /// Offer it no tool that must write or can reach the network
    #[arg(long)]
    read_only: bool,
    /// Offer it only this tool; may be repeated
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    /// A policy file to hold it to. The token keeps a copy
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let places = Places::find()?;
    let tokens = Tokens::new(&places);
    let log = |name: &str, what: &str| {
        Log::new(&places).record(&Entry::new(Event::Token, name, "ok").with_detail(what));
    };
    match args.action {
        Action::Create(wanted) => {
            let token = wanted.token()?;
            let secret = tokens.create(token.clone())?;
            log(&token.name, &describe(&token));
            writeln!(stdout(), "{secret}")?;
        }
        Action::Revoke { name } => {
            tokens.revoke(&name)?;
            log(&name, "revoked");
        }
        Action::List => return list(&tokens),
    }
    Ok(ExitCode::SUCCESS)
}

impl Create {
    fn token(self) -> Result<Token> {
        let Self { name, expires, read_only, tools, policy } = self;
        let policy = policy.map(|file| {
            let path = file.display().to_string();
            let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {path}"));
            text.map(|text| PolicyText { path, text })
        });
        let policy = policy.transpose()?;
        let token = Token { name, created: Timestamp::now(), expires, read_only, tools, policy };
        let floor = token.floor()?;
        floor.check_patterns()?;
        floor.warnings().iter().for_each(text::warn);
        Ok(token)
    }
}

fn expiry(text: &str) -> Result<Timestamp> {
    let when = match text.parse::<Span>() {
        Ok(span) => ZonedDateTime::now().checked_add(span)?.timestamp(),
        Err(_) => text.parse().ok().context("write it like 90m, 12h, 30d or 2030-01-31T12:00Z")?,
    };
    ensure!(when > Timestamp::now(), "that is not in the future");
    Ok(when)
}

fn list(tokens: &Tokens) -> Result<ExitCode> {
    let tokens = tokens.list()?;
    if tokens.is_empty() {
        text::warn("there are no tokens; `toolcell token create NAME` makes one");
    }
    let width = tokens.iter().flatten().map(|token| token.name.len()).max().unwrap_or(0);
    let mut status = ExitCode::SUCCESS;
    for token in tokens {
        match token {
            Ok(it) => writeln!(stdout(), "{:width$}  {}", it.name, text::escape(&describe(&it)))?,
            Err(error) => {
                text::warn(format_args!("{error:#}"));
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

fn describe(token: &Token) -> String {
    let verb = if token.has_expired() { "expired" } else { "expires" };
    let parts = [
        Some(format!("created {:.0}", token.created)),
        token.expires.map(|when| format!("{verb} {when:.0}")),
        token.read_only.then(|| "read-only".to_owned()),
        (!token.tools.is_empty()).then(|| format!("tools {}", token.tools.join(","))),
        token.policy.as_ref().map(|policy| format!("policy {}", policy.path)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}
