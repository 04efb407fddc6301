"""Cutting a value out of a place's text."""

from functools import lru_cache

import regex

from skills.recipe import Cut
from workboard.values import find_dates, find_numbers
from workers.limits.deadline import TooCostly

PATTERN_SECONDS = 0.25
MAX_REPLACED = 100_000  # characters: replacements that feed each other would grow without end
WHOLE = Cut()


class SlowPattern(TooCostly):
    """A recipe's pattern ran out of time."""


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


def search(pattern: str, text: str, timed: bool = True) -> regex.Match[str] | None:
    try:
        return _compiled(pattern).search(text, timeout=PATTERN_SECONDS if timed else None)
    except TimeoutError:
        raise SlowPattern(f"the pattern {pattern!r} took more than {PATTERN_SECONDS} s") from None


def apply_cut(text: str, cut: Cut, timed: bool = True) -> str:
    """A stretch of `text` unless the cut replaces some, on one line; "" when the cut finds nothing.

    Watching the clock costs more than a match, so rowcall's own patterns go untimed on short texts.
    """
    if cut.line is not None:
        lines = text.split("\n")
        text = lines[cut.line] if -len(lines) <= cut.line < len(lines) else ""
    if cut.line_with:
        text = next((line for line in text.split("\n") if cut.line_with in line), "")
    text = text.replace("\n", " ")
    if cut.after:
        text = text.partition(cut.after)[2]
    if cut.before:
        text = text.partition(cut.before)[0]
    if cut.split:
        pieces = text.split(cut.split)
        text = pieces[cut.piece] if -len(pieces) <= cut.piece < len(pieces) else ""
    if cut.pattern:
        match = search(cut.pattern, text.strip(), timed or len(text) > 1000)
        text = next((group for group in match.groups() if group is not None), match[0]) if match else ""
    if cut.span:
        spans = find_numbers(text) if cut.span == "number" else find_dates(text)
        if not -len(spans) <= cut.nth < len(spans):
            return ""
        start, end = spans[cut.nth]
        text = text[start:end]
    text = text.strip()
    for replacement in cut.replace:
        text = text.replace(replacement.old, replacement.new).strip()[:MAX_REPLACED]
    return text
