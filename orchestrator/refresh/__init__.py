"""A run again on today's pages: the new run, what changed, and the swap of folders."""
