"""The MCP protocol, which HTTP, stdio and the bridge share."""
