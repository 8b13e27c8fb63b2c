"""`toolcrib serve`: an MCP server that enforces a catalog, in front of the servers that the catalog names."""
