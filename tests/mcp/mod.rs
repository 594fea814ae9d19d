//! End to end: mcp.
