"""The parts of `verify`: the seal, quotes on their pages, the table's files, and the live sites."""
