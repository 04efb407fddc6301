"""The files that a run writes from its journal, and the care for what a user has edited in them."""
