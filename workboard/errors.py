"""Failures that a user can act on. The command line prints them as one line, with no traceback."""

from workboard.tokens import without_tokens


class RowcallError(Exception):
    """The run cannot go on. The message names the cause and the way out."""

    def __init__(self, message: str = "") -> None:
        # Many messages repeat what the user typed.
        super().__init__(without_tokens(message))


class BadInput(RowcallError):
    """Something that the user supplied is wrong."""
