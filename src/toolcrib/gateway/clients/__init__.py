"""The side that faces clients: HTTP and stdio, tokens, and the MCP methods."""
