//! End to end: added components.
