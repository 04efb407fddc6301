"""What kind of thing some values look like, in words that a column's description can be compared with."""

import re
from collections import Counter
from collections.abc import Sequence

_KINDS = [
    (
        "price or amount of money",
        r"\D{0,12}[$€£¥₹₽]\s?\d[\d.,\s]*\D{0,12}|[\d.,\s]+(?:[$€£¥₹₽]|USD|EUR|GBP|kr|zł)",
    ),
    ("year", r"(?:1[5-9]|20)\d\d"),
    ("identifying number, code or id", r"\d{5,}|(?=.*\d.*\d)(?![\d.,]+$)[A-Z\d][A-Z\d./-]{3,24}"),
    ("version number", r"v?\d+(?:\.\d+){2,}\S*"),
    ("count or number of things", r"\(?\d{1,4}(?:[, ]\d{3})*\)?"),
    ("measured value, rate or rating", r"[-−+]?\d[\d,]*[.,]\d+\s?\S{0,5}|[-−+]?\d+\s?[^\W\d]{0,3}%?"),
    ("date", r"\d{1,4}[-./]\d\d?[-./]\d{1,4}|(?=.*\d{4})(?:\w+[ ,.]+){1,3}\d{2,4}"),
    ("web address or link", r"(?:https?|file)://\S+"),
    (
        "name of a variable, function, option or field",
        r"[^\W\d]\w*(?:[_.:-]+\w+)+(?:\(\))?|[a-z]+[A-Z]\w*|--?\w[\w-]*",
    ),
    ("type, category or keyword", r"[^\W\d_]+"),
    ("name of a person, place or company", r"(?:\b[^\W\da-z_][\w.'’-]*[ ,&]*){2,3}"),
    ("title or product name", r"[^a-z].{3,140}"),
]
_PATTERNS = [(name, re.compile(pattern)) for name, pattern in _KINDS]
PROSE = "description or explanation"
KINDS = [*(name for name, _ in _KINDS), PROSE]


def kind_shares(values: Sequence[str]) -> dict[str, float]:
    sample = values[:12]
    return {kind: count / len(sample) for kind, count in Counter(map(_kind, sample)).items()}


def _kind(value: str) -> str:
    words = value.split()
    if len(words) > 2 and sum(word.islower() for word in words) > 0.55 * len(words):
        return PROSE
    return next((name for name, pattern in _PATTERNS if pattern.fullmatch(value[:200])), PROSE)
