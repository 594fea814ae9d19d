//! grep's basic, extended and fixed patterns.

use std::io;

use grep_matcher::{Match, Matcher};
use regex_automata::MatchKind;
use regex_automata::meta::Regex;
use toolcell_posix_regex::{Dialect, STRAY_EDGE, Syntax, touches_stray_letter, translate};

use super::{Case, Extent, Pattern, Settings, either, outline};

impl Pattern {
    /// With `longest`, a match's extent is POSIX's; without, only its line is.
    pub fn posix(
        patterns: &[Vec<u8>],
        syntax: Syntax,
        mut settings: Settings,
        longest: bool,
    ) -> Result<Self, String> {
        let ignore_case = settings.case == Case::Insensitive;
        let mut dialect =
            Dialect { syntax, bytes: settings.ascii, ignore_case, ..Dialect::default() };
        let (mut texts, mut backtracks, mut ambiguous) = (Vec::new(), false, patterns.len() > 1);
        let mut word_edges = false;
        for pattern in patterns {
            let done = translate(pattern, dialect).map_err(|error| error.to_string())?;
            dialect.groups_before += done.groups;
            word_edges |= done.word_edges && !settings.ascii;
            backtracks |= done.back_references;
            ambiguous |= done.ambiguous || done.pattern.contains(['?', '*', '{']);
            texts.push(done.pattern);
        }
        let longest = longest && ambiguous;
        if backtracks {
            return Ok(Self {
                word_edges,
                ..Self::backtracking(&either(&texts), settings, longest)?
            });
        }
        if settings.extent != Extent::Any {
            texts = vec![std::mem::take(&mut settings.extent).around(&either(&texts))];
        }
        let mut pattern = Self { word_edges, ..Self::rust(&texts, settings)? };
        if longest && let Some(hir) = outline(&either(&texts), settings) {
            let config = Regex::config().match_kind(MatchKind::All).utf8_empty(false);
            let config = config.auto_prefilter(false).nfa_size_limit(None).dfa(false);
            let built = Regex::builder().configure(config).build_from_hir(&hir);
            pattern.longest = Some(built.map_err(|error| error.to_string())?);
        }
        Ok(pattern)
    }

    /// Refuses a line on which GNU's grep may see other words than we do.
    pub fn check_edges(&self, line: &[u8]) -> io::Result<()> {
        let mut stray = false;
        if self.word_edges && str::from_utf8(line).is_err() {
            let look = |found: Match| {
                stray = touches_stray_letter(line, found.start()..found.end());
                !stray
            };
            self.find_iter(line, look).map_err(io::Error::other)?;
        }
        if stray { Err(io::Error::other(format!("{STRAY_EDGE} is not supported"))) } else { Ok(()) }
    }
}

impl Extent {
    pub(super) fn around(self, pattern: &str) -> String {
        match self {
            Self::Any => pattern.into(),
            // The half edges never match beside a byte that is not UTF-8.
            Self::Word => [r"(?:\b{start-half}|\<)(?:", pattern, r")(?:\b{end-half}|\>)"].concat(),
            Self::Line => format!("^(?:{pattern})$"),
        }
    }
}
