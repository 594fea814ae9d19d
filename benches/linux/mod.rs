//! The groups of measurements.

mod calls;
mod commits;
mod http;
mod memory;
mod report;
mod rig;
mod searches;
mod server;
mod trees;
mod wide;

use std::time::{Duration, Instant};

use report::Report;
use rig::Rig;

type Group = fn(&Rig, &mut Report);

const GROUPS: &[(&str, Group)] = &[
    ("start", calls::start),
    ("read", calls::read),
    ("search", searches::tools),
    ("pipelines", calls::pipelines),
    ("shell-search", searches::shell),
    ("commit", commits::run),
    ("added", calls::added),
    ("memory", memory::large_files),
    ("soak", memory::soak),
    ("audit", memory::audit),
    ("http", http::run),
    ("wide", wide::run),
];

pub fn run(chosen: &[String]) {
    let names: Vec<_> = GROUPS.iter().map(|(name, _)| *name).collect();
    assert!(chosen.iter().all(|name| names.contains(&name.as_str())), "the groups are {names:?}");
    let (rig, mut report) = (Rig::new(), Report::default());
    for (_, group) in GROUPS
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name))
    {
        // Making the inputs must not still be writing while the next thing is timed.
        rustix::fs::sync();
        group(&rig, &mut report);
    }
    report.write(&rig.folder);
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let done = work();
    (start.elapsed(), done)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Each contender's median. They take turns, `block` runs at a time, so that all meet the same machine.
fn race<const N: usize>(
    turns: usize,
    block: usize,
    mut contenders: [&mut dyn FnMut(usize) -> Duration; N],
) -> [Duration; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for turn in 0..turns {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            times.extend((turn * block..(turn + 1) * block).map(contender));
        }
    }
    times.map(median)
}
