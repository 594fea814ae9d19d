//! `toolcell install`: add toolcell to a host's configuration, or take it out.

use std::io::{self, Write as _};
use std::path::{self, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser as _};

use super::options::PolicyFlags;
use super::terminal;
use crate::clients::hosts::{self, HOSTS, Host};
use crate::clients::install::{self, Change, Target};
use crate::clients::machine::Machine;
use crate::mcp::client::Client;
use crate::places::Places;
use crate::text;

/// The tools that change files, all of whose changes are kept for undo. The shell is not one.
const FILE_TOOLS: [&str; 7] = [
    "write_file",
    "edit_file",
    "edit_files",
    "create_directory",
    "move_file",
    "delete_path",
    "undo_changes",
];

/// Add toolcell to a host's configuration, keeping everything else in the file
#[derive(clap::Args)]
pub struct Args {
    /// The host
    #[arg(value_name = "CLIENT", ignore_case = true,
        value_parser = PossibleValuesParser::new(HOSTS.iter().map(|host| host.id))
            .try_map(|id| hosts::by_id(&id.to_lowercase()).ok_or("no such host")))]
    host: &'static Host,
    /// The workspace: the folders that the agent may use
    #[arg(value_name = "DIR", required_unless_present = "remove")]
    folders: Vec<PathBuf>,
    /// Take the entry out again
    #[arg(long)]
    remove: bool,
    /// Who confirms edits [default: toolcell]
    #[arg(long, value_enum, value_name = "WHO", conflicts_with = "remove")]
    confirm: Option<Confirmer>,
    /// Change this file, such as a project's, in place of the user's own
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take the defaults, and ask nothing
    #[arg(long, short)]
    yes: bool,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Confirmer {
    /// toolcell shows each diff and asks
    Toolcell,
    /// The host's own prompt is enough for the file tools; undo still works
    Host,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let places = Places::find()?;
    let mut files = install::candidates(args.host, &Machine::here(&places.home));
    if let Some(path) = &args.config {
        let path = path::absolute(path)?;
        let kind = hosts::recognise(&path).map(|(_, file)| file);
        files = Vec::from_iter(kind.or(files.first().map(|(_, file)| *file)).map(|it| (path, it)));
    }
    let mut targets = files.into_iter().map(|(path, file)| Target::open(path, file, &places));
    let done = if args.remove {
        remove(&args, targets.collect::<Result<_>>()?)?
    } else {
        add(&args, &targets.next().context("this host has no file on this platform")??)?
    };
    Ok(if done || args.dry_run { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn add(args: &Args, target: &Target) -> Result<bool> {
    let utf8 =
        |path: PathBuf| path.into_os_string().into_string().ok().context("a path is not UTF-8");
    let program = utf8(std::env::current_exe()?)?;
    let mut arguments = vec!["serve".to_owned()];
    for folder in &args.folders {
        let found = dunce::canonicalize(folder)
            .with_context(|| format!("cannot open {}", folder.display()))?;
        ensure!(found.is_dir(), "{} is not a folder", folder.display());
        arguments.push(utf8(found)?);
    }
    if confirmer(args)? == Confirmer::Host {
        arguments.extend(FILE_TOOLS.iter().flat_map(|tool| ["--allow", tool]).map(String::from));
    }

    let change = target.adding(&program, &arguments)?;
    let agreed = change.as_ref().map_or(Ok(!args.dry_run), |change| agree(args, target, change))?;
    if !agreed {
        return Ok(false);
    }
    // Before the file is written, so that a host never holds an entry that does not start.
    let tools = prove(&program, &arguments).context("nothing was written")?;
    say(format_args!("The entry starts, and offers {}.", text::count(tools, "tool")))?;
    match change {
        Some(change) => {
            target.apply(&change)?;
            say(format_args!(
                "Added toolcell to {}. Restart it to load the entry.",
                args.host.name
            ))?;
        }
        None => say(format_args!("{} already has this entry.", target.path.display()))?,
    }
    Ok(true)
}

fn remove(args: &Args, targets: Vec<Target>) -> Result<bool> {
    let mut found = false;
    for target in targets {
        let Some(change) = target.removing()? else { continue };
        if !agree(args, &target, &change)? {
            return Ok(false);
        }
        target.apply(&change)?;
        found = true;
    }
    let outcome = if found { "Removed toolcell from" } else { "There is no toolcell entry in" };
    say(format_args!("{outcome} {}.", args.host.name))?;
    Ok(true)
}

/// Compiles the tools now, so that the host's first call does not wait, and shakes hands as it will.
fn prove(program: &str, arguments: &[String]) -> Result<usize> {
    say("Compiling the tools…")?;
    PolicyFlags::default().pipeline()?.warm()?;
    let mut command = Command::new(program);
    command.args(arguments);
    let client = Client::start(command)?;
    let tools = client.tools()?.len();
    client.close()?;
    Ok(tools)
}

fn confirmer(args: &Args) -> Result<Confirmer> {
    let host = args.host.name;
    if !args.host.shows_forms {
        say(format_args!(
            "{host} shows no approval forms. What toolcell confirms, you answer by running \
             `toolcell approve` in a terminal."
        ))?;
    }
    if args.confirm.is_some() || args.yes || args.dry_run {
        return Ok(args.confirm.unwrap_or(Confirmer::Toolcell));
    }
    say(format_args!(
        "Who confirms edits?\n  1  toolcell, which shows each diff\n  \
         2  {host}, with its own prompt; `toolcell undo` still works"
    ))?;
    loop {
        match &*ask("Choose [1]:")? {
            "" | "1" | "toolcell" => return Ok(Confirmer::Toolcell),
            "2" | "host" => return Ok(Confirmer::Host),
            _ => {}
        }
    }
}

/// Shows a change, and says whether to make it.
fn agree(args: &Args, target: &Target, change: &Change) -> Result<bool> {
    say(target.path.display())?;
    for line in change.shown.lines() {
        terminal::write_coloured(&mut anstream::stdout(), &text::escape_block(line))?;
    }
    let agreed =
        !args.dry_run && (args.yes || matches!(&*ask("Write this? [Y/n]")?, "" | "y" | "yes"));
    if !agreed {
        say("Nothing was written.")?;
    }
    Ok(agreed)
}

fn ask(question: &str) -> Result<String> {
    write!(io::stdout(), "{question} ")?;
    io::stdout().flush()?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        bail!("nobody answered, so nothing was written; --yes takes the defaults");
    }
    Ok(answer.trim().to_lowercase())
}

fn say(message: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", text::escape_block(&message.to_string()))
}
