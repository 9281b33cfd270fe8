"""MCP clients: adding the server to their configuration, and checking that it starts."""
