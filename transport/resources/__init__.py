"""What an MCP client can read besides tools: resources, prompts and completions."""
