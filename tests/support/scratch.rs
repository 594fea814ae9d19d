//! A home folder and a workspace that vanish with the test.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::Client;

pub struct Scratch {
    _folder: tempfile::TempDir,
    /// Holds `home` and `ws`. Anything else in it is outside the workspace.
    pub outside: PathBuf,
    pub home: PathBuf,
    pub ws: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let outside = dunce::canonicalize(folder.path()).unwrap();
        let (home, ws) = (outside.join("home"), outside.join("ws"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&ws).unwrap();
        Self { _folder: folder, outside, home, ws }
    }

    /// Writes a file, given relative to the workspace, and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.ws.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.ws.join(path)).unwrap()
    }

    pub fn text(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    #[cfg(unix)]
    pub fn link(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.ws.join(path)).unwrap();
        self
    }

    /// Writes the user's policy file.
    pub fn policy(&self, toml: &str) -> &Self {
        self.write(self.home.join(".config/toolcell/policy.toml"), toml)
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(".local/state/toolcell")
    }

    pub fn tree(&self) -> Tree {
        tree(&self.ws)
    }

    /// The binary, in the workspace, with nothing of this machine's user.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolcell"));
        // Compiling the components takes seconds, so all tests share one cache.
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        command.args(args).current_dir(&self.ws).env_clear();
        for name in ["PATH", "SYSTEMROOT"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command.env("HOME", &self.home).env("USERPROFILE", &self.home);
        command.env("APPDATA", self.home.join(".config"));
        command.env("XDG_CACHE_HOME", &cache).env("LOCALAPPDATA", &cache);
        command.env("XDG_STATE_HOME", self.home.join(".local/state"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// `toolcell serve WORKSPACE FLAGS`, not yet started.
    pub fn server(&self, flags: &[&str]) -> Command {
        let mut command = self.command(&["serve"]);
        command.arg(&self.ws).args(flags);
        command
    }

    /// A server past its handshake, whose client shows no forms.
    pub fn serve(&self, flags: &[&str]) -> Client {
        Client::start(self.server(flags)).initialized()
    }

    /// The same, under a limit as `ulimit` takes it.
    pub fn serve_under(&self, limit: &str, flags: &[&str]) -> Client {
        let (server, mut limited) = (self.server(flags), Command::new("sh"));
        limited.args(["-c", &format!(r#"ulimit {limit} && exec "$0" "$@""#)]);
        limited.arg(server.get_program()).args(server.get_args()).current_dir(&self.ws).env_clear();
        limited.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Client::start(limited).initialized()
    }

    /// With 2 GiB of memory, where the platform can say so. A limit that gave way then ends the
    /// server, and spares the machine. Compiling fits too.
    pub fn serve_capped(&self, flags: &[&str]) -> Client {
        if cfg!(target_os = "linux") {
            self.serve_under("-d 2097152", flags)
        } else {
            self.serve(flags)
        }
    }

    /// A server whose policy allows everything, so that only the sandbox stands in the way.
    pub fn serve_allowing(&self) -> Client {
        self.serve(&["--allow", "*"])
    }
}

/// Every path below a folder, with its kind, mode and bytes.
pub type Tree = BTreeMap<PathBuf, (String, bstr::BString)>;

pub fn tree(root: &Path) -> Tree {
    let mut found = Tree::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let metadata = path.symlink_metadata().unwrap();
            let (kind, bytes) = if metadata.is_dir() {
                folders.push(path.clone());
                ("folder", Vec::new())
            } else if metadata.is_symlink() {
                ("link", path.read_link().unwrap().into_os_string().into_encoded_bytes())
            } else if metadata.is_file() {
                ("file", fs::read(&path).unwrap())
            } else {
                ("special", Vec::new())
            };
            #[cfg(unix)]
            let mode = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o7777;
            #[cfg(not(unix))]
            let mode = u32::from(metadata.permissions().readonly());
            let name = path.strip_prefix(root).unwrap().to_owned();
            found.insert(name, (format!("{kind} {mode:o}"), bytes.into()));
        }
    }
    found
}
