"""Proposing: the ways in which a page could be cut into records, fields and values."""
