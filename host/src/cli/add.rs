//! `toolcell add`: fetch a component, show what it asks for, and install it.

use std::fmt::Write as _;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::options::read_policy;
use super::terminal::{self, Keyboard};
use crate::catalog::grant::Granted;
use crate::catalog::{Candidate, Catalog, Store, source};
use crate::log::{Entry, Event, Log};
use crate::places::Places;
use crate::policy::Policy;
use crate::sandbox::{Access, Program, Role, Sandbox};
use crate::text::escape;

const BUILD_QUESTION: &str = "Cargo must build this first, and runs its build scripts and macros as you, outside the sandbox.\n";

/// Install a component as tools, or a program as a shell command
///
/// Shows what it asks for, stores it, pins its digest and compiles it. Running servers pick it up.
#[derive(clap::Args)]
pub struct Args {
    /// A crate's folder, a .wasm file, an https:// URL, or oci://REGISTRY/REPOSITORY:TAG
    source: String,
    /// What to call the component [default: from the source]
    #[arg(long, value_name = "N")]
    name: Option<String>,
    /// Install a wasm32-wasip2 program as this shell command
    #[arg(long, value_name = "NAME", conflicts_with = "name")]
    command: Option<String>,
    /// The digest that the .wasm must have; a URL needs it
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let places = Places::find()?;
    let (policy, store) = (read_policy(&places, None)?, Store::new(&places));
    let role = if args.command.is_some() { Role::Command } else { Role::Tools };
    let keyboard = (!args.yes && terminal::is_interactive()).then(Keyboard::listen);
    let agrees = |question: &str| {
        if let Some(keyboard) = &keyboard {
            keyboard.forget()?;
            return Ok(keyboard.decide(question.as_bytes(), || true)? == Some(true));
        }
        write!(anstream::stdout(), "{question}")?;
        ensure!(args.yes, "there is no terminal to ask at, so nothing was installed; pass --yes");
        Ok(true)
    };
    if source::needs_building(&args.source) && !agrees(BUILD_QUESTION)? {
        return declined();
    }
    let source::Fetched { wasm, name, origin } =
        source::fetch(&args.source, args.sha256.as_deref())?;
    let chosen = args.command.or(args.name);
    let (is_chosen, name) = (chosen.is_some(), chosen.unwrap_or(name));
    let cannot = || format!("cannot add {origin}");

    let catalog = Catalog::built_in().with_sound(&store);
    let rename = || if is_chosen { cannot() } else { format!("{} without --name", cannot()) };
    catalog.check_component_name(&name).with_context(rename)?;
    let (sandbox, program) = (Sandbox::new(places.compiled_code(), 1), Program::of(&name, wasm));
    let digests = [store.digest(&name), Some(program.digest.clone())];
    let _tidy = Tidy { sandbox: &sandbox, store: &store, name: &name, digests };
    let candidate = showing_progress(&format!("Compiling {name}"), || {
        Candidate::examine(&sandbox, program, role)
    });
    let candidate = candidate.with_context(cannot)?;
    catalog.check_room(&name, &candidate.manifest).with_context(cannot)?;
    if !is_chosen {
        candidate.check_succession(&store, &origin).with_context(rename)?;
    }

    if !agrees(&summary(&candidate, &origin, &store, &policy)?)? {
        return declined();
    }

    let detail = format!("sha256 {} from {origin}", candidate.program.digest);
    candidate.install(&store, origin.clone()).with_context(cannot)?;
    Log::new(&places).record(&Entry::new(Event::Add, &name, "ok").with_detail(detail));
    writeln!(anstream::stdout(), "Added {name}.")?;
    Ok(ExitCode::SUCCESS)
}

fn declined() -> Result<ExitCode> {
    writeln!(anstream::stderr(), "Nothing was installed.")?;
    Ok(ExitCode::FAILURE)
}

/// However `add` ends, keeps compiled code only for the build that is then installed.
struct Tidy<'a> {
    sandbox: &'a Sandbox,
    store: &'a Store,
    name: &'a str,
    /// The old build and the new.
    digests: [Option<String>; 2],
}

impl Drop for Tidy<'_> {
    fn drop(&mut self) {
        let installed = self.store.digest(self.name);
        for digest in self.digests.iter().filter(|digest| **digest != installed).flatten() {
            self.sandbox.forget(self.name, digest);
        }
    }
}

fn summary(candidate: &Candidate, origin: &str, store: &Store, policy: &Policy) -> Result<String> {
    let Candidate { program, manifest, uses_http } = candidate;
    let mut text =
        format!("{}\n  from     {}\n  sha256   {}\n", program.name, escape(origin), program.digest);
    if let Ok(old) = store.record(&program.name) {
        writeln!(text, "  replaces {}, from {}", old.sha256, escape(&old.origin))?;
    }
    let granted = Granted::to(&program.name, policy);
    if !manifest.tools.is_empty() {
        let list = |names: &[String]| {
            if names.is_empty() {
                "none".to_owned()
            } else {
                escape(&names.join(", ")).into_owned()
            }
        };
        let (hosts, variables) = (list(granted.hosts()), list(granted.variable_names()));
        writeln!(text, "  granted  hosts: {hosts}; variables: {variables}")?;
    }
    if *uses_http && !granted.has_network() {
        writeln!(
            text,
            "  It can make HTTP requests, once policy names hosts under [grants.{}].",
            program.name
        )?;
    }
    let words = |access| match access {
        Access::None => "no files",
        Access::Read => "reading the workspace",
        Access::Write => "reading and changing the workspace",
    };
    for tool in &manifest.tools {
        write!(text, "\nTool {} asks for {}", tool.name, words(tool.access))?;
        match granted.access(tool.access) {
            given if given == tool.access => writeln!(text)?,
            given => writeln!(text, "; policy allows {}", words(given))?,
        }
        // The model will read every word of this, so the user gets to.
        tool.description.lines().try_for_each(|line| writeln!(text, "  {}", escape(line)))?;
    }
    for command in &manifest.commands {
        writeln!(text, "\nCommand {command} will have the shell's view of the workspace")?;
        if let Err(denied) = policy.check_command(command) {
            writeln!(text, "  It will not run until policy permits it ({}).", denied.rule)?;
        }
    }
    Ok(text)
}

/// Counts the seconds on standard error, once `work` has taken one.
fn showing_progress<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let (mut out, start) = (std::io::stderr(), Instant::now());
    let (_working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            // A terminal rewrites one line. A build log gets a new one now and then.
            let (end, pause) = if out.is_terminal() { ('\r', 1) } else { ('\n', 10) };
            let mut wait = 1;
            while finished.recv_timeout(Duration::from_secs(wait)) == Err(RecvTimeoutError::Timeout)
            {
                // Progress that cannot be shown is no reason to stop.
                let _ = write!(out, "{label}: {} s{end}", start.elapsed().as_secs());
                wait = pause;
            }
            if end == '\r' && start.elapsed().as_secs() > 0 {
                let _ = writeln!(out);
            }
        });
        let _working = _working;
        work()
    })
}
