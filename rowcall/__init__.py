"""Ask a question, get a table from the web, with a checked source for every cell."""
