"""What is in force: the catalog and the deny list, and what they give each endpoint."""
