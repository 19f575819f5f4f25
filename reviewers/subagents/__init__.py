"""Running an agent with skills and MCP tools, and letting a lead dispatch others."""
