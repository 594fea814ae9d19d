//! End to end: shell.
