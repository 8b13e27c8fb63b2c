"""The side that faces servers: connections to them, and what they are running."""
