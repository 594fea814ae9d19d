//! Finds the line of a file that an `oldText` which does not occur was most likely aimed at.

use memchr::memmem;

/// How many lines of `oldText` are looked for. Each takes a pass over the file.
const MAX_LINES: usize = 64;

/// The offset at which that line starts.
pub fn line(view: &str, old: &str) -> Option<usize> {
    let find = |text: &str| memmem::find(view.as_bytes(), text.as_bytes());
    let lines = || old.lines().map(str::trim).filter(|line| !line.is_empty()).take(MAX_LINES);
    if let Some(missing) = lines().find(|line| find(line).is_none()) {
        return most_like(view, missing);
    }
    // Every line is there, but not in this run: show where the file goes another way.
    let runs = old.match_indices('\n').take(MAX_LINES).map(|(end, _)| &old[..=end]);
    let parting = runs.map_while(|run| Some((run, find(run)? + run.len()))).last();
    match parting {
        Some((run, end)) if end < view.len() && !run.trim().is_empty() => Some(end),
        _ => most_like(view, lines().next()?),
    }
}

/// By the share of pairs of adjacent bytes in common, which takes one pass over the file.
fn most_like(view: &str, wanted: &str) -> Option<usize> {
    fn pairs(text: &str) -> impl Iterator<Item = usize> {
        text.as_bytes().windows(2).map(|pair| usize::from(pair[0]) << 8 | usize::from(pair[1]))
    }
    // For each pair in `wanted`, the end of the last line that had it, so that it counts once.
    let mut seen = vec![None; 1 << 16];
    pairs(wanted).for_each(|pair| seen[pair] = Some(0));

    let (mut best, mut end) = ((0.0, None), 0);
    for line in view.split_inclusive('\n') {
        end += line.len();
        let is_new = |&pair: &usize| seen[pair].is_some() && seen[pair].replace(end) != Some(end);
        let shared = pairs(line.trim()).filter(is_new).count();
        let likeness = shared as f64 / (wanted.len() + line.trim().len()) as f64;
        if likeness > best.0 {
            best = (likeness, Some(end - line.len()));
        }
    }
    best.1
}
