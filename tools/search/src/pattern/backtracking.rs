//! Look-around and back-references. A linear regex picks the lines that are worth the slow engine.

use fancy_regex::{BytesMode, Expr, LookAround, Regex, RegexBuilder};
use grep_matcher::{LineMatchKind, Match, Matcher};
use grep_regex::RegexMatcher;
use regex_syntax::hir::Hir;

use super::{Case, Extent, Settings, linear, outline};

pub struct Backtracking {
    pub regex: Regex,
    /// Matches at least the lines that `regex` does.
    pub candidates: Option<RegexMatcher>,
}

impl Backtracking {
    /// Also gives the pattern's outline.
    pub fn new(
        pattern: &str,
        settings: Settings,
        longest: bool,
    ) -> Result<(Self, Option<Hir>), String> {
        let insensitive = match settings.case {
            Case::Smart => !has_capital(pattern),
            case => case == Case::Insensitive,
        };
        let flags = [
            (insensitive, "(?i)"),
            (!settings.anchors_at_ends_only, "(?m)"),
            (settings.dot_matches_newline, "(?s)"),
        ];
        let flags: String = flags.iter().filter(|(on, _)| *on).map(|(_, flag)| *flag).collect();
        let regex = RegexBuilder::new(&(flags.clone() + &settings.extent.around(pattern)))
            .bytes_mode(if settings.ascii { BytesMode::Ascii } else { BytesMode::UnicodeBytes })
            .crlf(settings.terminator.is_crlf())
            .leftmost_longest(longest)
            // The call's time limit ends a search that runs away.
            .backtrack_limit(usize::MAX)
            .build()
            .map_err(|error| error.to_string())?;

        // The relaxed text carries its own flags.
        let plain = Settings { case: Case::Sensitive, extent: Extent::Any, ..settings };
        let tree = Expr::parse_tree(&(flags + pattern)).ok().filter(|_| !settings.ascii);
        let relaxed = tree.and_then(|tree| relax(&tree.expr, true, true));
        let outline = relaxed.as_ref().and_then(|relaxed| outline(relaxed, plain));
        let candidates = relaxed.and_then(|relaxed| linear(&[relaxed], plain).ok());
        Ok((Self { regex, candidates }, outline))
    }

    pub fn find_at(&self, haystack: &[u8], at: usize) -> Result<Option<Match>, String> {
        let found = self.regex.find_from_pos(haystack, at).map_err(|error| error.to_string())?;
        Ok(found.map(|found| span(found.start(), found.end())))
    }

    /// Empty if nothing matches.
    pub fn groups_at(&self, haystack: &[u8], at: usize) -> Result<Vec<Option<Match>>, String> {
        let found =
            self.regex.captures_from_pos(haystack, at).map_err(|error| error.to_string())?;
        let groups = found.iter().flat_map(|found| found.iter());
        Ok(groups.map(|group| group.map(|group| span(group.start(), group.end()))).collect())
    }

    /// A place in the first line that could match.
    pub fn candidate(&self, haystack: &[u8]) -> Option<usize> {
        let Some(candidates) = &self.candidates else { return Some(0) };
        let (LineMatchKind::Candidate(at) | LineMatchKind::Confirmed(at)) =
            candidates.find_candidate_line(haystack).unwrap_or_default()?;
        // An empty match after the last line break is in no line.
        Some(at.min(haystack.len().saturating_sub(1)))
    }
}

/// A `\K` inside a look-ahead can put a match's start past its end.
fn span(start: usize, end: usize) -> Match {
    Match::new(start.min(end), end)
}

fn has_capital(pattern: &str) -> bool {
    let mut escaped = false;
    pattern.chars().any(|c| {
        let quoted = escaped;
        escaped = c == '\\' && !quoted;
        !quoted && c.is_uppercase()
    })
}

/// A linear regex that matches somewhere in every text in which `expr` does. A look-around at the
/// very start or end is kept as text: nothing else there has to match the same characters.
fn relax(expr: &Expr, first: bool, last: bool) -> Option<String> {
    let mut text = String::new();
    match expr {
        Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. } => {
            expr.to_str(&mut text, 0)
        }
        Expr::Concat(parts) => {
            for (index, part) in parts.iter().enumerate() {
                text += &relax(part, first && index == 0, last && index == parts.len() - 1)?;
            }
        }
        Expr::Alt(choices) => {
            let choices = choices.iter().map(|choice| relax(choice, first, last));
            text = format!("(?:{})", choices.collect::<Option<Vec<_>>>()?.join("|"));
        }
        Expr::Repeat { child, lo, hi, .. } => {
            let hi = if *hi == usize::MAX { String::new() } else { hi.to_string() };
            text = format!("(?:{}){{{lo},{hi}}}", relax(child, false, false)?);
        }
        Expr::Group(inner) => return relax(inner, first, last),
        Expr::AtomicGroup(inner) => return relax(inner, first, last),
        Expr::LookAround(inner, LookAround::LookBehind) if first => {
            return relax(inner, true, false);
        }
        Expr::LookAround(inner, LookAround::LookAhead) if last => return relax(inner, false, true),
        Expr::Empty | Expr::Assertion(_) | Expr::LookAround(..) | Expr::KeepOut => {}
        Expr::Backref { .. } => text += "(?s-u:.)*",
        _ => return None,
    }
    Some(text)
}
