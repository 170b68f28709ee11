"""Inside the agent: the MCP server and the Hermes plugin."""
