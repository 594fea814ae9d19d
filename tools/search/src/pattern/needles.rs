//! Finds strings that every match must contain, so that other files and lines can be passed over.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

/// A class with more members than this is no use as text.
const MAX_CLASS: usize = 4;
/// Spelling out a run of classes stops at this many strings; the host's fastest search takes 64.
const MAX_SPELLINGS: usize = 32;
/// With [`MAX_SETS`], this keeps within the number of needles that the host takes.
const MAX_ALTERNATIVES: usize = 600;
/// In bytes. The host takes no longer needle, which would rule out no more files.
const MAX_LENGTH: usize = 64;
/// Each set costs a pass over the files that the sets before it let through.
const MAX_SETS: usize = 3;

type Set = BTreeSet<Vec<u8>>;

enum Known {
    /// A match is one of these.
    Exactly(Set),
    /// A match contains a member of each of these.
    Contains(Vec<Set>),
}

/// What every match holds: a needle of each set.
#[derive(Default)]
pub struct Required {
    /// The most telling first.
    pub sets: Vec<Vec<Vec<u8>>>,
    /// The needles are in lower case, and ASCII letters match in either.
    pub fold_case: bool,
}

pub fn required(hir: &Hir) -> Required {
    let fold_case = has_both_cases(hir);
    let sets = ranked(analyse(hir, fold_case)).into_iter().take(MAX_SETS);
    let clip = |mut needle: Vec<u8>| {
        needle.truncate(MAX_LENGTH);
        needle
    };
    Required { sets: sets.map(|set| set.into_iter().map(clip).collect()).collect(), fold_case }
}

fn has_both_cases(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Class(class) => {
            members(class, true).map(|set| set.len()) < members(class, false).map(|set| set.len())
        }
        kind => kind.subs().iter().any(has_both_cases),
    }
}

fn members(class: &Class, fold: bool) -> Option<Set> {
    let members: Vec<Vec<u8>> = match class {
        Class::Unicode(class) => {
            let chars = class.iter().flat_map(|range| range.start()..=range.end());
            chars.take(MAX_CLASS + 1).map(|c| c.to_string().into_bytes()).collect()
        }
        Class::Bytes(class) => {
            let bytes = class.iter().flat_map(|range| range.start()..=range.end());
            bytes.take(MAX_CLASS + 1).map(|byte| vec![byte]).collect()
        }
    };
    (members.len() <= MAX_CLASS).then(|| members.iter().map(|text| spell(text, fold)).collect())
}

fn spell(text: &[u8], fold: bool) -> Vec<u8> {
    if fold { text.to_ascii_lowercase() } else { text.to_vec() }
}

fn empty_string() -> Set {
    Set::from([Vec::new()])
}

fn analyse(hir: &Hir, fold: bool) -> Known {
    let unknown = || Known::Contains(Vec::new());
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Known::Exactly(empty_string()),
        HirKind::Literal(literal) => Known::Exactly(Set::from([spell(&literal.0, fold)])),
        HirKind::Class(class) => members(class, fold).map_or_else(unknown, Known::Exactly),
        HirKind::Capture(group) => analyse(&group.sub, fold),
        HirKind::Repetition(repeat) => match (analyse(&repeat.sub, fold), repeat.min, repeat.max) {
            (Known::Exactly(set), 0, Some(1)) => Known::Exactly(&set | &empty_string()),
            (_, 0, _) => unknown(),
            (once, ..) => Known::Contains(ranked(once)),
        },
        HirKind::Concat(parts) => sequence(parts.iter().map(|part| analyse(part, fold))),
        HirKind::Alternation(choices) => {
            let (mut all, mut exact) = (Set::new(), true);
            for choice in choices {
                all.extend(match analyse(choice, fold) {
                    Known::Exactly(set) => set,
                    inexact => {
                        exact = false;
                        ranked(inexact).into_iter().next().unwrap_or_else(empty_string)
                    }
                });
                if all.len() > MAX_ALTERNATIVES {
                    return unknown();
                }
            }
            if exact { Known::Exactly(all) } else { Known::Contains(vec![all]) }
        }
    }
}

fn sequence(parts: impl Iterator<Item = Known>) -> Known {
    let (mut closed, mut run) = (Vec::new(), empty_string());
    for part in parts {
        match part {
            Known::Exactly(next) if joinable(&run, &next) => {
                let joined =
                    run.iter().flat_map(|a| next.iter().map(move |b| [&a[..], b].concat()));
                run = joined.collect();
            }
            Known::Exactly(next) => closed.push(std::mem::replace(&mut run, next)),
            Known::Contains(sets) => {
                closed.push(std::mem::replace(&mut run, empty_string()));
                closed.extend(sets);
            }
        }
    }
    if closed.is_empty() {
        return Known::Exactly(run);
    }
    closed.push(run);
    Known::Contains(closed)
}

fn joinable(run: &Set, next: &Set) -> bool {
    let few = run.len() == 1 || next.len() == 1 || run.len() * next.len() <= MAX_SPELLINGS;
    few && shortest(run) < MAX_LENGTH
}

fn shortest(set: &Set) -> usize {
    set.iter().map(Vec::len).min().unwrap_or(0)
}

/// The sets that rule something out, with the long and the few first.
fn ranked(known: Known) -> Vec<Set> {
    let mut sets = match known {
        Known::Exactly(set) => vec![set],
        Known::Contains(sets) => sets,
    };
    sets.retain(|set| shortest(set) > 0);
    sets.sort_by_key(|set| (std::cmp::Reverse(shortest(set)), set.len()));
    sets
}
