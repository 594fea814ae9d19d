//! Reads the log from its oldest line, and on across rotations.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use super::{Entry, KEPT_FILES, Log, file_path, has_room};

pub struct Reader {
    folder: PathBuf,
    files: VecDeque<BufReader<File>>,
    /// The start of a line whose end is not written yet.
    line: Vec<u8>,
    /// How many lines were not entries.
    pub damaged: usize,
}

impl Log {
    pub fn reader(&self) -> io::Result<Reader> {
        let mut reader = Reader {
            folder: self.folder.clone(),
            files: VecDeque::new(),
            line: Vec::new(),
            damaged: 0,
        };
        for age in (0..=KEPT_FILES).rev() {
            reader.files.extend(reader.open(age)?.map(BufReader::new));
        }
        Ok(reader)
    }
}

impl Reader {
    fn open(&self, age: u32) -> io::Result<Option<File>> {
        match File::open(file_path(&self.folder, age)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    /// `None` at the present end. A later call gives what was written since.
    pub fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        while let Some(file) = self.files.front_mut() {
            file.read_until(b'\n', &mut self.line)?;
            if self.line.ends_with(b"\n") {
                match serde_json::from_slice(&std::mem::take(&mut self.line)) {
                    Ok(entry) => return Ok(Some(entry)),
                    Err(_) => self.damaged += 1,
                }
            } else if has_room(&file.get_ref().metadata()?) && self.files.len() == 1 {
                return Ok(None);
            } else {
                self.files.pop_front();
                self.line.clear();
            }
        }
        // A full current file is the one just read, which the next writer will rotate.
        match self.open(0)? {
            Some(file) if has_room(&file.metadata()?) => {
                self.files.push_back(BufReader::new(file));
                self.next_entry()
            }
            _ => Ok(None),
        }
    }
}
