"""The fast YAML reader."""
