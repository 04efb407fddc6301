"""Searching for a better profile, and testing it on sites that the search did not see."""
