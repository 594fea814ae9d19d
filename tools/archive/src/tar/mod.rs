//! `tar`.

mod create;
mod listing;
mod read;

use utility::{Error, Options, Result, bail, unsupported};
use wildcard::Wildcard;

/// The exit status when some member could not be handled.
const TROUBLE: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Create,
    Append,
    List,
    Extract,
}

#[derive(Default)]
struct Settings {
    archive: Option<String>,
    /// Each with the folder that `-C` had led to by then.
    members: Vec<(String, String)>,
    /// Where the last `-C` led: empty, or ending in a slash.
    folder: String,
    excluded: Vec<Wildcard>,
    gzip: bool,
    verbosity: u8,
    strip: usize,
    to_stdout: bool,
    wildcards: bool,
    follow_links: bool,
    /// A folder is stored without its entries.
    flat: bool,
    /// The user and the group to store in place of each file's own.
    owner: [Option<u32>; 2],
    numeric_owner: bool,
    exact_modes: bool,
    touch: bool,
    keep_old: bool,
    skip_old: bool,
}

pub fn main(options: Options) -> Result<u8> {
    let mut options = Options::new(with_dashes(options.arguments));
    let (mut s, mut modes, mut by_suffix) = (Settings::default(), Vec::new(), false);
    let mut separator = '\n';
    loop {
        let flag = options.flag()?;
        s.members.extend(options.operands.drain(..).map(|name| (s.folder.clone(), name)));
        let Some(flag) = flag else { break };
        match &*flag {
            "-c" | "--create" => modes.push(Mode::Create),
            "-r" | "--append" => modes.push(Mode::Append),
            "-t" | "--list" => modes.push(Mode::List),
            "-x" | "--extract" | "--get" => modes.push(Mode::Extract),
            "-f" | "--file" => s.archive = Some(options.value()?).filter(|name| name != "-"),
            "-C" | "--directory" => s.folder = within(&s.folder, &options.value()?) + "/",
            "--null" => separator = '\0',
            "-T" | "--files-from" => {
                s.members.extend(
                    names(&options.value()?, separator)?
                        .into_iter()
                        .map(|name| (s.folder.clone(), name)),
                );
            }
            // GNU's applies an exclusion only to the names after it, and fails if there are none.
            "--exclude" | "-X" | "--exclude-from" | "--exclude-vcs" | "--no-recursion"
                if !s.members.is_empty() =>
            {
                unsupported!("{flag} after a file's name (put it first)")
            }
            "--exclude" => s.exclude([options.value()?]),
            "-X" | "--exclude-from" => s.exclude(names(&options.value()?, '\n')?),
            "--exclude-vcs" => s.exclude(VERSION_CONTROL.split(' ')),
            "-z" | "--gzip" | "--gunzip" => s.gzip = true,
            "-a" | "--auto-compress" => by_suffix = true,
            "-v" | "--verbose" => s.verbosity = s.verbosity.saturating_add(1),
            "--strip-components" | "--strip" => s.strip = options.number()?,
            "-O" | "--to-stdout" => s.to_stdout = true,
            "--no-recursion" => s.flat = true,
            "--numeric-owner" => s.numeric_owner = true,
            "--owner" | "--group" => match options.value()?.parse() {
                Ok(number) => s.owner[usize::from(flag == "--group")] = Some(number),
                Err(_) => unsupported!("{flag} with a name (give a number)"),
            },
            "--wildcards" => s.wildcards = true,
            "-h" | "--dereference" => s.follow_links = true,
            "-p" | "--preserve-permissions" | "--same-permissions" => s.exact_modes = true,
            "-m" | "--touch" => s.touch = true,
            "-k" | "--keep-old-files" => s.keep_old = true,
            "--skip-old-files" => s.skip_old = true,
            "--sort" if options.value()? == "name" => {}
            "--no-same-owner" | "--no-same-permissions" | "--overwrite" => {}
            _ => unsupported!("{flag}"),
        }
    }
    match s.archive.as_ref().and_then(|name| name.rsplit_once('.')).filter(|_| by_suffix) {
        Some((_, "gz" | "tgz")) => s.gzip = true,
        None | Some((_, "tar")) => {}
        Some((_, suffix)) => unsupported!("-a with `.{suffix}`"),
    }
    modes.dedup();
    match modes[..] {
        [mode @ (Mode::Create | Mode::Append)] => create::run(&s, mode == Mode::Append),
        [_] if s.flat => unsupported!("--no-recursion with -t or -x"),
        [mode] => read::run(&s, mode == Mode::Extract),
        _ => bail!("You must specify exactly one of the '-c', '-r', '-t' and '-x' options"),
    }
}

const VERSION_CONTROL: &str = ".git .gitignore .gitattributes .gitmodules .hg .hgignore .hgtags .svn \
    .bzr .bzrignore .bzrtags CVS .cvsignore RCS SCCS _darcs";

/// `tar czf a.tgz` is `tar -c -z -f a.tgz`.
fn with_dashes(arguments: Vec<String>) -> Vec<String> {
    let mut rest = arguments.into_iter().peekable();
    let mut arguments = Vec::new();
    for letter in rest.next_if(|first| !first.starts_with('-')).unwrap_or_default().chars() {
        arguments.push(format!("-{letter}"));
        arguments.extend(rest.next_if(|_| "fCTX".contains(letter)));
    }
    arguments.into_iter().chain(rest).collect()
}

fn names(file: &str, separator: char) -> Result<Vec<String>> {
    let text = utility::read(file)?;
    Ok(utility::utf8(&text)?
        .split(separator)
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect())
}

fn within(folder: &str, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { format!("{folder}{name}") }
}

/// The name itself, and each folder on the way to it.
fn ancestry(name: &str) -> impl Iterator<Item = &str> {
    let name = name.trim_end_matches('/');
    name.match_indices('/').map(|(at, _)| &name[..at]).chain([name])
}

/// Reports that one member failed, so that the rest can go on.
fn carry_on(outcome: Result, status: &mut u8) -> Result {
    match outcome {
        Ok(()) | Err(Error::Closed) => return outcome,
        Err(error) => *status = error.report("tar", TROUBLE),
    }
    Ok(())
}

impl Settings {
    fn exclude(&mut self, patterns: impl IntoIterator<Item = impl AsRef<str>>) {
        self.excluded.extend(patterns.into_iter().map(|pattern| Wildcard::from(pattern.as_ref())));
    }

    /// A pattern may match any run of whole components.
    fn excludes(&self, name: &str) -> bool {
        self.excluded.iter().any(|pattern| ancestry(name).any(|path| pattern.matches_a_tail(path)))
    }
}
