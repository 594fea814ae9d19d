//! grep's basic, extended and fixed patterns.

use regex_automata::MatchKind;
use regex_automata::meta::Regex;
use toolcell_posix_regex::{Dialect, Syntax, translate};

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
        for pattern in patterns {
            let done = translate(pattern, dialect).map_err(|error| error.to_string())?;
            dialect.groups_before += done.groups;
            backtracks |= done.back_references;
            ambiguous |= done.ambiguous || done.pattern.contains(['?', '*', '{']);
            texts.push(done.pattern);
        }
        let longest = longest && ambiguous;
        if backtracks {
            return Self::backtracking(&either(&texts), settings, longest);
        }
        if settings.extent != Extent::Any {
            texts = vec![std::mem::take(&mut settings.extent).around(&either(&texts))];
        }
        let mut pattern = Self::rust(&texts, settings)?;
        if longest && let Some(hir) = outline(&either(&texts), settings) {
            let config = Regex::config().match_kind(MatchKind::All).utf8_empty(false);
            let config = config.auto_prefilter(false).nfa_size_limit(None).dfa(false);
            let built = Regex::builder().configure(config).build_from_hir(&hir);
            pattern.longest = Some(built.map_err(|error| error.to_string())?);
        }
        Ok(pattern)
    }
}

impl Extent {
    pub(super) fn around(self, pattern: &str) -> String {
        match self {
            Self::Any => pattern.into(),
            Self::Word => format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}"),
            Self::Line => format!("^(?:{pattern})$"),
        }
    }
}
