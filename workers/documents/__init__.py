"""PDF, spreadsheets and plain text as simple HTML: bytes in, markup out, no I/O."""
