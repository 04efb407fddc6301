"""Failures that a user can act on. The command line prints them as one line, with no traceback."""

from difflib import get_close_matches

from workboard.redaction.tokens import without_tokens


class RowcallError(Exception):
    """The run cannot go on. The message names the cause and the way out."""

    def __init__(self, message: str = "") -> None:
        # Many messages repeat what the user typed.
        super().__init__(without_tokens(message))


class BadInput(RowcallError):
    """Something that the user supplied is wrong."""


def suggest(wrong: str, choices: list[str]) -> str:
    """The end of an error message: the nearest choice, or else all of them."""
    by_case = {choice.casefold(): choice for choice in choices}
    word = wrong.casefold()[:100]
    opening_alike = [choice for choice in by_case if choice[:3] == word[:3]]
    near = get_close_matches(word, opening_alike, 1, 0.45) or get_close_matches(word, by_case, 1, 0.55)
    return f"Did you mean {by_case[near[0]]!r}?" if near else f"Use one of: {', '.join(map(repr, choices))}."
