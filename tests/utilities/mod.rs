//! End to end: sed, awk, diff, cmp, patch, jq, tar and gzip, through `run_command`.

mod differences;
mod limits;
mod links;
mod refusals;
mod round_trips;

// The recordings hold Unix modes.
#[cfg(unix)]
#[test]
fn each_recorded_line_is_answered_as_the_real_commands_answer_it() {
    let misses = crate::shell::cases::replay(include_str!("cases.json"));
    assert!(misses.is_empty(), "{} lines differ: {misses:#?}", misses.len());
}
