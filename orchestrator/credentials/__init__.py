"""A run's credentials: where they come in, and keeping them out of its folder."""
