//! End to end: clients.
