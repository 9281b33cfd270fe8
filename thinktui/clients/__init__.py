"""MCP clients: adding the server and the hooks to their configuration, and checking that they would work."""
