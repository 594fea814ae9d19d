//! Finds and starts programs: the host's commands, and scripts in the workspace.

use std::cell::LazyCell;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;
use toolcell_command::{NATIVE_ADVICE, NOT_FOUND, Request, not_found, notice, reason, unsupported};
use toolcell_sdk::attributes::{self, Kind, Status};

use super::jobs::FORK;
use super::{Flow, Shell, Stop, caught};
use crate::state::Value;
use crate::syntax::Opening;
use crate::text::Bytes;

/// The status for a file that is there and cannot be run.
pub const NOT_RUNNABLE: u8 = 126;
/// Where scripts expect the host's commands to be.
const FOLDERS: [&str; 2] = ["/usr/bin", "/bin"];
/// Folders of programs that are empty here. They lie outside the workspace, so the host is not asked.
const EMPTY_FOLDERS: [&str; 4] = ["/usr/local/bin", "/usr/local/sbin", "/usr/sbin", "/sbin"];
/// Bytes of a `#!` line that Linux reads.
const FIRST_LINE_BYTES: u32 = 256;

/// The names of the host's commands, in order.
pub fn offered() -> Rc<[String]> {
    thread_local! {
        static NAMES: LazyCell<Rc<[String]>> = const { LazyCell::new(|| {
            toolcell_command::commands().into_iter().filter(|name| name != FORK).collect()
        }) };
    }
    NAMES.with(|names| Rc::clone(names))
}

fn is_offered(name: &str) -> bool {
    offered().iter().any(|offered| offered == name)
}

/// The name in a path such as `/usr/bin/env`, and whether the host's commands are in that folder.
fn in_program_folder(path: &str) -> Option<(&str, bool)> {
    let (folder, name) = path.rsplit_once('/')?;
    (FOLDERS.contains(&folder) || EMPTY_FOLDERS.contains(&folder))
        .then(|| (name, FOLDERS.contains(&folder)))
}

/// The function that an environment variable of this name carries.
pub(super) fn exported_function(variable: &str) -> Option<&str> {
    variable.strip_prefix("BASH_FUNC_")?.strip_suffix("%%")
}

/// A program's path, as `type` shows it.
pub type Program = String;

impl Shell {
    /// As the host describes it, but for what only the shell knows: programs and its own descriptors.
    pub fn status(&self, typed: &[u8], follow: bool) -> io::Result<Status> {
        let path = self.path(typed)?;
        let made_up =
            |kind, mode| Ok(Status { kind, mode, ..attributes::stat("/dev/null", false)? });
        match (in_program_folder(&path), Self::descriptor_named(&path)) {
            (Some((name, true)), _) if is_offered(name) => made_up(Kind::File, 0o755),
            (_, Some(descriptor)) if self.files.contains_key(&descriptor) => {
                made_up(Kind::Other, 0o600)
            }
            (Some(_), _) | (_, Some(_)) => Err(ErrorKind::NotFound.into()),
            _ if FOLDERS.contains(&path.trim_end_matches('/')) => made_up(Kind::Folder, 0o755),
            _ => attributes::stat(&path, follow),
        }
    }

    /// Each place where `name` can be run from, in the order of `$PATH`.
    pub fn find_programs(&self, name: &str) -> impl Iterator<Item = Program> {
        let folders =
            self.state.text("PATH").map_or(&b""[..], |path| path).to_str().unwrap_or_default();
        let in_folder =
            move |folder: &str| format!("{}/{name}", if folder.is_empty() { "." } else { folder });
        let paths = folders.split(':').map(in_folder).filter(move |_| !name.contains('/'));
        paths.chain(name.contains('/').then(|| name.to_owned())).filter(|path| self.can_run(path))
    }

    fn can_run(&self, path: &str) -> bool {
        if let Some((name, has_commands)) = in_program_folder(path) {
            return has_commands && is_offered(name);
        }
        // To look anywhere else would end the call, and a `$PATH` often lists such folders in passing.
        let mut inside = toolcell_sdk::roots();
        inside.extend(["/tmp".into(), self.state.pwd.clone()]);
        (!path.starts_with('/') || inside.iter().any(|root| Path::new(path).starts_with(root)))
            && self
                .status(path.as_bytes(), true)
                .is_ok_and(|it| it.kind == Kind::File && it.mode & 0o111 != 0)
    }

    pub fn run_program(&mut self, args: &[Bytes]) -> Flow {
        let replaces = std::mem::take(&mut self.is_replaceable);
        let job = match self.request(args) {
            Ok(request) => request.start(),
            Err(stop) => return caught(Err(stop)),
        };
        match job {
            Some(job) if replaces => Err(Stop::Replaced(job)),
            Some(job) => Ok(job.wait()),
            None => Ok(NOT_FOUND),
        }
    }

    fn request(&self, args: &[Bytes]) -> Flow<Request> {
        let name = args[0].to_str_lossy();
        toolcell_command::dispatch(&name);
        let args =
            args.iter().map(|arg| String::from_utf8(arg.clone()).ok()).collect::<Option<_>>();
        let (Some(mut args), Some(env)): (Option<Vec<_>>, _) = (args, self.environment()) else {
            return Err(Stop::Error(unsupported(format_args!(
                "{name}: an argument or exported variable is not UTF-8; pass such bytes in a file or a pipe"
            ))));
        };
        let found = if name.contains('/') {
            Some(name.to_string())
        } else {
            self.find_programs(&name).next()
        };
        let start = match found.as_deref().map(|path| (path, in_program_folder(path))) {
            Some((_, Some((name, _)))) => vec![name.to_owned()],
            Some((path, None)) => self.interpreter(path)?,
            None if is_offered(&name) => {
                return Err(
                    self.fail(NOT_FOUND, format_args!("{name}: command not found in $PATH"))
                );
            }
            None => {
                notice(&not_found(&name));
                return Err(Stop::Error(NOT_FOUND));
            }
        };
        args.splice(..1, start);
        let (cwd, channels) = (self.state.cwd.clone(), self.files.clone());
        Ok(Request { args, env, cwd, channels, time_limit: None })
    }

    /// The words that run the script at `path`.
    fn interpreter(&self, path: &str) -> Flow<Vec<String>> {
        let read = || match self.status(path.as_bytes(), true)?.mode & 0o111 {
            0 => Err(ErrorKind::PermissionDenied.into()),
            _ => {
                self.open(path.as_bytes(), Opening::Read)?.read_some(FIRST_LINE_BYTES, Some(b'\n'))
            }
        };
        let first = read().map_err(|error: io::Error| {
            let status = if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_RUNNABLE };
            self.fail(status, format_args!("{path}: {}", reason(&error)))
        })?;
        let withheld = |why: String| {
            notice(&format!("{path} was not run: it {why}"));
            Err(Stop::Error(NOT_RUNNABLE))
        };
        let line = match first.strip_prefix(b"#!") {
            Some(line) if line.ends_with(b"\r\n") => {
                return withheld("has CRLF line ends; dos2unix mends that".into());
            }
            Some(line) => line.to_str_lossy(),
            None if first.contains(&0) => {
                return withheld(format!("is a native program. {NATIVE_ADVICE}"));
            }
            None => "bash".into(),
        };
        let mut words =
            line.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
        let name = words.next().and_then(|word| word.rsplit('/').next()).unwrap_or("bash");
        if !is_offered(name) {
            return withheld(format!("needs {name}. {NATIVE_ADVICE}"));
        }
        Ok([name].into_iter().chain(words).chain([path]).map(str::to_owned).collect())
    }

    /// None if some of it is not UTF-8.
    fn environment(&self) -> Option<Vec<(String, String)>> {
        let mut env = Vec::new();
        for (name, variable) in
            self.state.variables.iter().filter(|(_, it)| it.attributes.has(b'x'))
        {
            if let Value::Text(value) = &variable.value {
                env.push((name.clone(), value.to_str().ok()?.to_owned()));
            }
        }
        for (name, defined) in self.state.functions.iter().filter(|(_, it)| it.exported) {
            let source = defined.function.source.as_ref()?.to_str().ok()?;
            env.push((format!("BASH_FUNC_{name}%%"), format!("() {source}")));
        }
        Some(env)
    }
}
