"""The parts of a refresh: reading again, keeping what could not be checked, the diff and the swap."""
