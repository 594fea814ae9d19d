//! `-exec` and `-execdir`.

use std::cell::RefCell;
use std::io::{self, Write};

use toolcell_command::{NOT_FOUND, Request, commands};

use super::Run;
use super::file::File;

/// In bytes: GNU's limit for the paths that one run of a command gets.
const MAX_GATHERED: usize = 128 * 1024;

pub struct Exec {
    words: Vec<String>,
    /// It ends in `{} +`, which `words` leaves out.
    pub gathers: bool,
    in_folder: bool,
    gathered: RefCell<Gathered>,
}

#[derive(Default)]
struct Gathered {
    folder: Option<String>,
    paths: Vec<String>,
    bytes: usize,
}

impl Exec {
    pub fn parse(flag: &str, args: &mut impl Iterator<Item = String>) -> Result<Self, String> {
        let mut words = Vec::<String>::new();
        let missing = || format!("missing argument to `{flag}'");
        let gathers = loop {
            match args.next().ok_or_else(missing)? {
                word if word == ";" => break false,
                word if word == "+" && words.pop_if(|last| last == "{}").is_some() => break true,
                word => words.push(word),
            }
        };
        if words.is_empty() {
            return Err(missing());
        }
        if gathers && words.iter().any(|word| word.contains("{}")) {
            return Err(format!("only one instance of {{}} is supported with {flag} ... +"));
        }
        Ok(Self { words, gathers, in_folder: flag == "-execdir", gathered: RefCell::default() })
    }

    pub fn take(&self, file: &File, run: &mut Run) -> io::Result<bool> {
        let (folder, path) = match file.split() {
            _ if !self.in_folder => (None, file.path.to_string()),
            (folder, name) => (Some(folder.to_owned()), format!("./{name}")),
        };
        if !self.gathers {
            let words = self.words.iter().map(|word| word.replace("{}", &path));
            return execute(words.collect(), folder, run);
        }
        let (elsewhere, bytes) = {
            let gathered = self.gathered.borrow();
            (gathered.folder != folder, gathered.bytes + path.len() + 1)
        };
        if elsewhere || bytes > MAX_GATHERED {
            self.flush(run)?;
        }
        let mut gathered = self.gathered.borrow_mut();
        gathered.folder = folder;
        gathered.bytes += path.len() + 1;
        gathered.paths.push(path);
        Ok(true)
    }

    /// Runs the command on the paths gathered so far.
    pub fn flush(&self, run: &mut Run) -> io::Result<()> {
        let Gathered { folder, paths, .. } = self.gathered.take();
        if !paths.is_empty() && !execute([self.words.clone(), paths].concat(), folder, run)? {
            run.complaints.any = true;
        }
        Ok(())
    }
}

fn execute(words: Vec<String>, folder: Option<String>, run: &mut Run) -> io::Result<bool> {
    let name = words[0].clone();
    let mut request = Request::new(words);
    if let Some(folder) = folder.filter(|folder| !folder.is_empty()) {
        let folder: std::path::PathBuf = std::path::absolute(folder)?.components().collect();
        request.cwd = folder.to_string_lossy().into_owned();
    }
    run.out.flush()?;
    let status = request.run();
    // It would be missing for every other file too, and the search would seem to have worked.
    if status == NOT_FOUND && !commands().contains(&name) {
        (run.complaints.any, run.quit) = (true, true);
    }
    Ok(status == 0)
}
