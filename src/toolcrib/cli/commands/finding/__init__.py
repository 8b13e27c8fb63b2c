"""The commands that find tools and answer questions about them."""
