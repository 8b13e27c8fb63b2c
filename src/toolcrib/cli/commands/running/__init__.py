"""The commands that talk to running servers."""
