"""Does one task."""
