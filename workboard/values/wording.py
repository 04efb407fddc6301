"""The parts of a column's name and description that say how its values are wanted."""

import re

from workboard.values.column import Column

_CLAUSE = re.compile(r"[,;:()\[\]]|\. |(?=\b(?:not|rather than|instead of|from|nicht|statt|pas|non)\b)", re.I)
# "Not in thousands" and "the table gives pounds" name what is not wanted.
_UNWANTED = re.compile(
    r"\b(?:not?|never|rather|instead|without|nicht|statt|pas|non|sin|page|table|site|source|convert\w*|expand\w*"
    r"|multipl\w+|written out|in full|from|if|some|may)\b",
    re.I,
)
_CONVERTED_TO = re.compile(r"\bconvert\w* (?:\w+ ){0,3}?(?:in)?to\b", re.I)


def wishes(column: Column) -> list[str]:
    """The name first. Each is one clause."""
    clauses = (clause.strip() for clause in _CLAUSE.split(_CONVERTED_TO.sub("in", column.description)))
    return [column.name.replace("_", " "), *(c for c in clauses if c and not _UNWANTED.search(c))]
