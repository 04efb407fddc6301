"""Wide search: Gather finds the rows that no one page lists, and Lookup fills each row from its own pages."""
