"""What a change does, for its reviewer: who gets what, and every value that differs."""
