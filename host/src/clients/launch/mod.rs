//! Starts a server that a policy defines, so that a host's configuration holds only its id.

mod refusal;
mod register;

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use serde_json::json;
use sha2::{Digest as _, Sha256};

use super::command::{Run, program_name};
use super::shown::Shown;
use super::{command_line, secrets};
use crate::log::{Entry, Event, Log};
use crate::places::{self, Places};
use crate::policy::{Policy, Server};
pub use refusal::Refusal;

/// All that the caller passes on. Windows cannot start a program, or open a socket, without the rest.
const INHERITED: &[&str] = if cfg!(windows) {
    &["HOME", "LANG", "TZ", "USERPROFILE", "SYSTEMROOT"]
} else {
    &["HOME", "LANG", "TZ"]
};

const PATH: &str = if cfg!(windows) {
    r"C:\Windows\System32;C:\Windows"
} else if cfg!(target_os = "macos") {
    "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin"
} else {
    "/usr/local/bin:/usr/bin:/bin"
};

/// Of the note that remembers an entry.
const NOTE_VERSION: u32 = 1;

pub struct Launcher<'a> {
    pub places: &'a Places,
    pub log: &'a Log,
}

impl Launcher<'_> {
    /// On Unix this returns only an error: the server takes this process's place, so that signals
    /// and its exit status need no passing on.
    pub fn launch(&self, policy: &Policy, id: &str, extra: &[String]) -> Result<ExitCode> {
        if !extra.is_empty() {
            return Err(Refusal::ExtraArgument.into());
        }
        let Some(&(layer, server)) = policy.servers().get(id) else {
            let overruled = policy.user().servers.contains_key(id);
            let refusal =
                if overruled { only_own_servers() } else { Refusal::UnknownId(id.into()) };
            return Err(refusal.into());
        };
        if self.remember(id, server)? {
            self.record(Event::Launch, id, "changed", format!("now {}", describe(server)))?;
        }
        let program = server.argv.first().filter(|it| Path::new(it).is_absolute());
        let program = program.ok_or(Refusal::NotAbsolute)?;
        vet(&server.argv)?;
        find(program)?;
        if let Some(expected) = &server.sha256 {
            let found = digest(Path::new(program))?;
            if !found.eq_ignore_ascii_case(expected) {
                return Err(Refusal::WrongDigest { program: program.clone(), found }.into());
            }
        }

        let mut command = Command::new(program);
        command.args(&server.argv[1..]).env_clear().env("PATH", PATH);
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(&server.env);
        self.record(
            Event::Launch,
            id,
            "ok",
            format!("{}, from the {layer}'s policy", describe(server)),
        )?;
        become_server(command).with_context(|| format!("cannot start {program}"))
    }

    /// Logs why a launch or a registration did not happen.
    pub fn record_failure(&self, event: Event, id: &str, error: &anyhow::Error) {
        let text = secrets::mask_text(&format!("{error:#}"));
        let refusal = text.split_once(": ").filter(|_| error.is::<Refusal>());
        let (word, reason) = refusal.unwrap_or(("failed", &text));
        self.log.record(&Entry::new(event, secrets::mask_text(id), word).with_detail(reason));
    }

    /// What cannot be logged does not go ahead.
    fn record(&self, event: Event, id: &str, outcome: &str, detail: String) -> Result<()> {
        let entry = Entry::new(event, id, outcome).with_detail(detail);
        self.log.append(&entry).context("cannot write the log")
    }

    /// Notes the entry's fingerprint, and says whether another was noted before.
    fn remember(&self, id: &str, server: &Server) -> Result<bool> {
        let hash = |text: &str| blake3::hash(text.as_bytes()).to_hex().to_string();
        let entry = hash(&json!([server.argv, server.sha256, server.env]).to_string());
        let note = json!({"version": NOTE_VERSION, "entry": entry}).to_string();
        let folder = self.places.state.join("servers");
        let path = folder.join(hash(id));
        let noted = fs::read_to_string(&path).ok();
        if noted.as_ref() != Some(&note) {
            // Hosts launch a server in several windows at once, and none may see half a note.
            places::write_whole(&path, note.as_bytes())
                .with_context(|| format!("cannot write in {}", folder.display()))?;
        }
        Ok(noted.is_some_and(|noted| noted != note))
    }
}

fn only_own_servers() -> Refusal {
    Refusal::Administrator("only the administrator's own servers may be launched")
}

/// Refuses a command whose program does not decide what runs.
fn vet(argv: &[String]) -> Result<(), Refusal> {
    let run = Run::of(argv);
    if let Some(package) = run.packages().find(|package| !package.pinned) {
        return Err(Refusal::Unpinned(secrets::mask_text(&package.spec)));
    }
    for request in run.requests.iter().filter(|request| !request.stays_local) {
        if let Some(package) = request.packages.first() {
            return Err(Refusal::Downloads(secrets::mask_text(&package.spec)));
        }
        if request.syncs {
            return Err(Refusal::Downloads("the project's dependencies".into()));
        }
    }
    // Windows hands a batch file, and its arguments, to cmd.
    let program = argv.first().map(|it| it.to_lowercase()).unwrap_or_default();
    let batch = cfg!(windows) && (program.ends_with(".cmd") || program.ends_with(".bat"));
    let cmd = (batch || program_name(&program) == "cmd").then(|| "cmd".to_owned());
    let wrapper = run.obscure.then(|| "a wrapper".to_owned());
    run.shell.or(cmd).or(wrapper).map_or(Ok(()), |shell| Err(Refusal::Shell(shell)))
}

/// The absolute path of an executable file. A link stays a link: a virtual environment's is one.
fn find(program: &str) -> Result<PathBuf, Refusal> {
    let found = which::which(program).ok().and_then(|path| std::path::absolute(path).ok());
    found.ok_or_else(|| Refusal::MissingProgram(secrets::mask_text(program)))
}

fn digest(program: &Path) -> Result<String> {
    let read = || {
        let (mut file, mut hasher, mut block) =
            (File::open(program)?, Sha256::new(), vec![0; 1 << 16]);
        loop {
            match file.read(&mut block)? {
                0 => return io::Result::Ok(hex::encode(hasher.finalize())),
                length => hasher.update(&block[..length]),
            }
        }
    };
    read().with_context(|| format!("cannot read {}", program.display()))
}

/// An entry for the log, without its secrets.
fn describe(server: &Server) -> String {
    let names = server.env.keys().map(|name| format!("{name}=*** "));
    names.chain([command_line(&Shown::Harmless.command(&server.argv))]).collect()
}

#[cfg(unix)]
fn become_server(mut command: Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

/// The server shares this console and these pipes, so Ctrl-C and the end of input reach it.
#[cfg(not(unix))]
fn become_server(mut command: Command) -> io::Result<ExitCode> {
    // An `ExitCode` holds only eight of the status's 32 bits.
    std::process::exit(command.status()?.code().unwrap_or(1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::{self, Layer};

    /// The administrator's file has one place, which no test may write to.
    #[test]
    fn the_administrator_can_allow_only_their_own_entries() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        let places = Places { home: at("h"), config: at("c"), state: at("s"), cache: at("k") };
        let launcher = Launcher { places: &places, log: &Log::new(&places) };
        let policy = |only: bool| {
            let user = policy::File::parse(Layer::User, "u", "servers.mine.argv = ['relative']");
            let text =
                format!("admin.only_own_servers = {only}\nservers.theirs.argv = ['relative']");
            Policy::new(
                user.unwrap(),
                policy::File::parse(Layer::Administrator, "a", &text).unwrap(),
            )
        };
        let word = |error: anyhow::Error| error.to_string().split(':').next().unwrap().to_owned();
        let launch = |only, id| word(launcher.launch(&policy(only), id, &[]).unwrap_err());
        // `not-absolute` is the check that follows this one.
        assert_eq!(launch(false, "mine"), "not-absolute");
        assert_eq!(launch(true, "theirs"), "not-absolute");
        assert_eq!(launch(true, "mine"), "administrator");

        let argv = [std::env::current_exe().unwrap().display().to_string()];
        let register = |only, id| launcher.register(&policy(only), id, &argv, Vec::new());
        assert_eq!(word(register(true, "new").unwrap_err()), "administrator");
        assert_eq!(word(register(false, "theirs").unwrap_err()), "administrator");
        assert!(!places.user_policy().exists());
        register(false, "new").unwrap();
    }
}
