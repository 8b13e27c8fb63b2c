"""One module for each command, grouped as `--help` lists them."""
