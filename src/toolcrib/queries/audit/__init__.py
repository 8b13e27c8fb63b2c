"""Questions about the past: what happened, and who held what when."""
