"""What a job's column says about the values that it wants."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from workboard.job import Column, Job
from workers.extract.words import words

_EXAMPLES = re.compile(
    r"(?:\be\.\s?g\.|\bsuch as\b|\blike\b|\bfor (?:example|instance)\b|\bpar exemple\b"
    r"|\bp\.\s?ex\.|\bz\.\s?B\.|\bpor e[jx]emplo\b|\bad esempio\b|例如|例えば|比如)[\s,:：，]*([^;；]+)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""(?<!\w)['"“‘«](.+?)['"”’»](?!\w)""")
# The comma in "Oct. 9, 2010" parts no examples.
_LISTED = re.compile(r"(?<!\d),\s+|,\s+(?!\d{4}\b)|\s+(?:or|ou|oder)\s+|[、，]")
_EMPTY = re.compile(r"\b(?:empty|blank|if any|optional|vide|leer|vac[ií][oa]|vuot[oa])\b|空", re.IGNORECASE)
_WANTED_END = re.compile(
    r"[.?!]\s(?![a-z])|[;。]|\b(?i:without|not?|except|excluding|but"
    r"|other than|ohne|außer|nicht|sans|sauf|hors|sin)\b"
)
_FILLER = frozenset(
    "a an and any are as at be by each for from has if in is it its of on or that the this to was which with "  # noqa: SIM905
    "de des du la le les et un une der die das und el los del".split()
)


@dataclass(frozen=True)
class Want:
    column: Column
    name: str
    meaning: str  # the description's first clause, where it says what the column is
    clauses: tuple[str, ...]
    examples: tuple[str, ...]
    is_key: bool
    is_whole_key: bool
    order: float  # from 0 for the job's first column to 1 for its last
    may_be_empty: bool

    @property
    def is_first(self) -> bool:
        return self.order == 0

    def __hash__(self) -> int:
        return hash(self.column.name)


def wants_of(job: Job) -> list[Want]:
    return [
        _want(column, job, index / max(len(job.columns) - 1, 1)) for index, column in enumerate(job.columns)
    ]


def key_words(wants: list[Want]) -> list[str]:
    """What the job calls the things that its rows are about."""
    return [word for want in wants if want.is_key for word in stems(want.name) if len(word) > 3]


def key_examples(wants: list[Want]) -> list[str]:
    return [example for want in wants if want.is_key for example in want.examples]


def _want(column: Column, job: Job, order: float) -> Want:
    name = " ".join(words(column.name)) if column.name.isascii() else column.name.replace("_", " ")
    examples: list[str] = []
    for listed in _EXAMPLES.findall(column.description):
        pieces = _QUOTED.findall(listed) or _LISTED.split(listed.rstrip(".。 "))
        examples += [piece.rstrip(")") if "(" not in piece else piece for piece in map(str.strip, pieces)]
        if len(pieces) == 2 and pieces[0] + ", " + pieces[1] == listed.rstrip(". "):
            examples.append(listed.rstrip(". "))  # it may be one value
    plain = _EXAMPLES.sub("", column.description)
    clauses = tuple(filter(None, (part.strip(" .(") for part in re.split(r"[;；,，:]", plain))))
    meaning = wanted_part(re.split(r"[;；]", plain)[0]).strip(" ,.(") or name
    is_key = column.name in job.key
    examples = [example for example in examples if example and example != "etc"]
    return Want(
        column,
        name,
        meaning,
        clauses,
        tuple(examples),
        is_key,
        is_key and len(job.key) == 1,
        order,
        bool(_EMPTY.search(plain)),
    )


@lru_cache(maxsize=20_000)
def stems(text: str) -> tuple[str, ...]:
    """The words that carry meaning, without accents or plural endings."""
    found = words(text)
    kept = [word for word in found if word not in _FILLER] or found
    plain = (
        "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
        for word in kept
    )
    return tuple(
        dict.fromkeys(w[:-1] if len(w) > 3 and w[-1] == "s" and w[-2] != "s" else w for w in plain if w)
    )


def wanted_part(query: str) -> str:
    """The first clause. What follows it tends to name what is to be left out."""
    return _WANTED_END.split(query)[0]


def opening_words(query: str) -> tuple[str, ...]:
    """Those of the first clause, without its asides."""
    return stems(wanted_part(re.sub(r"\([^()]*\)|（[^（）]*）", " ", query)))


def share_in(some: tuple[str, ...], others: tuple[str, ...]) -> float:
    """The share of `some` that is among `others`, abbreviations and other endings included."""
    return sum(word in others or any(_akin(word, other) for other in others) for word in some) / (
        len(some) or 1
    )


def _akin(word: str, other: str) -> bool:
    if word[0] != other[0] or word[0].isdigit():
        return False
    short, long = sorted((word, other), key=len)
    return (len(short) >= 3 and long.startswith(short)) or (len(short) >= 6 and long.startswith(short[:-2]))


def likeness(known: Iterable[str], text: str) -> float:
    """From 0 to 1: how much the text looks like the nearest of the known values."""
    form = _shape(text)
    return max((len(form & each) / len(form | each) for each in map(_shape, known)), default=0.0)


@lru_cache(maxsize=20_000)
def _shape(text: str) -> frozenset[str]:
    """How a value looks, whatever it says: pairs of character kinds, and roughly how many words."""
    kinds = "".join(
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text[:80]
    )
    runs = "^" + re.sub(r"(.)\1+", r"\1", kinds) + "$"
    size = f"words {min(text.count(' '), 8).bit_length()}"
    return frozenset([size, *runs[1:-1], *(runs[i : i + 2] for i in range(len(runs) - 1))])
