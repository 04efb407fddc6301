"""Whether a table can be trusted, and what speaks against it."""
