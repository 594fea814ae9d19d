//! End to end: sed, awk, diff, cmp, patch, jq, tar and gzip, through `run_command`.

mod differences;
mod limits;
mod refusals;
mod round_trips;
