//! End to end: files.
