"""All I/O with sites and files."""
