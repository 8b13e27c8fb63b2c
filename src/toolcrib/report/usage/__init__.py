"""Real usage as text and JSON: by itself, and beside a change."""
