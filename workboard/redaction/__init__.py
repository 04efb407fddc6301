"""Finding tokens in addresses, and taking secrets out of text."""
