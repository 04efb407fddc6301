"""From claims to one table: which claims are about the same row, and which one fills each cell."""
