"""One call, from its decision to its line in the call log."""
