"""The operator's settings, and the models and MCP servers that they name."""
