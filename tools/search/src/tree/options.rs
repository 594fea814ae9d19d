//! tree's flags.

use lexopt::Arg::{Long, Short, Value};
use utility::Error;
use wildcard::Wildcard;

use crate::shell::{number, unsupported, value};

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Bytes,
    Short,
}

#[derive(Default)]
pub struct Options {
    pub starts: Vec<String>,
    pub all: bool,
    pub folders_only: bool,
    pub levels: Option<u32>,
    pub listed: Vec<String>,
    pub ignored: Vec<String>,
    pub ignore_case: bool,
    pub gitignore: bool,
    pub prune: bool,
    pub folders_first: Option<bool>,
    pub reverse: bool,
    pub full_paths: bool,
    pub no_lines: bool,
    pub ascii: bool,
    pub classify: bool,
    pub size: Option<Size>,
    pub no_report: bool,
    pub version: bool,
}

impl Options {
    pub fn parse(args: Vec<String>) -> Result<Self, Error> {
        let mut o = Self { ascii: toolcell_posix_regex::in_c_locale(), ..Self::default() };
        let mut parser = lexopt::Parser::from_iter(args);
        while let Some(arg) = parser.next()? {
            match arg {
                Short('a') => o.all = true,
                Short('d') => o.folders_only = true,
                Short('L') => match number(&value(&mut parser)?)? {
                    0 => return Err("Invalid level, must be greater than 0.".into()),
                    levels => o.levels = Some(levels),
                },
                Short('P') => o.listed.push(value(&mut parser)?),
                Short('I') => o.ignored.push(value(&mut parser)?),
                Long("ignore-case") => o.ignore_case = true,
                Long("gitignore") => o.gitignore = true,
                Long("prune") => o.prune = true,
                Long("dirsfirst") => o.folders_first = Some(true),
                Long("filesfirst") => o.folders_first = Some(false),
                Short('r') => o.reverse = true,
                Short('f') => o.full_paths = true,
                Short('i') => o.no_lines = true,
                Short('F') => o.classify = true,
                Short('s') => o.size = o.size.or(Some(Size::Bytes)),
                Short('h') => o.size = Some(Size::Short),
                Long("charset") => match &*value(&mut parser)?.to_lowercase() {
                    "ascii" | "us-ascii" => o.ascii = true,
                    "utf-8" | "utf8" => o.ascii = false,
                    other => return Err(unsupported(format!("--charset={other}"))),
                },
                Long("noreport") => o.no_report = true,
                // There is never any colour.
                Short('n') => {}
                Long("version") => o.version = true,
                Value(start) => o.starts.push(start.to_string_lossy().into_owned()),
                _ => return Err(arg.unexpected().into()),
            }
        }
        if o.starts.is_empty() {
            o.starts.push(".".into());
        }
        Ok(o)
    }
}

/// The globs of `-P` or `-I`, each with whether it is only for folders.
pub struct Globs(Vec<(Wildcard, bool)>);

impl Globs {
    pub fn new(lists: &[String], ignore_case: bool) -> Result<Self, Error> {
        let globs = lists.iter().flat_map(|list| list.split('|')).map(|text| {
            let glob = text.strip_suffix('/').unwrap_or(text);
            if glob.contains('/') {
                return Err(unsupported(format!("the slash in '{text}' (globs fit names)")));
            }
            Ok((Wildcard::new(glob, ignore_case), glob != text))
        });
        globs.collect::<Result<_, _>>().map(Self)
    }

    pub fn fit(&self, name: &str, folder: bool) -> bool {
        self.0.iter().any(|(glob, only_folders)| (folder || !only_folders) && glob.matches(name))
    }
}
