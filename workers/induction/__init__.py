"""Writes recipes: which place on a page feeds which column."""
