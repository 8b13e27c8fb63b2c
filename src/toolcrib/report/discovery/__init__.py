"""The output of `list`, `search`, `show`, `who-can` and `access`."""
