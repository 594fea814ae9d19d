//! End to end: utilities.
