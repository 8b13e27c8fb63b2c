"""The commands that write the registry."""
