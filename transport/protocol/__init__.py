"""MCP itself, whatever carries it: HTTP, stdio or the bridge."""
