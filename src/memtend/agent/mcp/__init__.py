"""The MCP server. Only server.py knows the SDK."""
