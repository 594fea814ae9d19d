//! `rg --json`: ripgrep's printer writes each file's messages, and this adds the summary.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use grep_printer::{JSON, Stats};
use grep_searcher::Searcher;
use serde_json::json;
use utility::Output;

use crate::input::Input;
use crate::pattern::Pattern;

pub struct Json<'a> {
    printer: JSON<&'a mut Output>,
    total: Stats,
    started: Instant,
}

impl<'a> Json<'a> {
    pub fn new(out: &'a mut Output) -> Self {
        Self { printer: JSON::new(out), total: Stats::new(), started: Instant::now() }
    }

    /// Says whether anything matched.
    pub fn file(
        &mut self,
        name: &str,
        input: Input,
        searcher: &mut Searcher,
        pattern: &Pattern,
    ) -> io::Result<bool> {
        let mut sink = self.printer.sink_with_path(pattern, name);
        input.search(searcher, pattern, &mut sink)?;
        self.total += sink.stats();
        Ok(sink.has_match())
    }

    pub fn summarise(&mut self) -> io::Result<()> {
        let time = |time: Duration| {
            let human = format!("{:.6}s", time.as_secs_f64());
            json!({"human": human, "nanos": time.subsec_nanos(), "secs": time.as_secs()})
        };
        let data = json!({"elapsed_total": time(self.started.elapsed()), "stats": self.total});
        let mut summary = json!({"data": data, "type": "summary"});
        summary.sort_all_objects();
        writeln!(self.printer.get_mut(), "{summary}")
    }
}
