"""Describing: each kind of candidate as named numbers, for the scorer."""
