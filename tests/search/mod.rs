//! End to end: search.
