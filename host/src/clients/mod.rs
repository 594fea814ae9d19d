//! Other programs' MCP servers: audit, fleet policy, install and launch.
