"""Failures that a user can act on. The command line prints them as one line, with no traceback."""


class RowcallError(Exception):
    """The run cannot go on. The message names the cause and the way out."""


class BadInput(RowcallError):
    """Something that the user supplied is wrong."""
