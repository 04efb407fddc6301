"""The caps on the time, memory and size of one page."""
