"""The commands that check and build."""
