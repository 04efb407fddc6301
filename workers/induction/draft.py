"""A layout under consideration, and what every author of layouts offers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from skills.recipe import Layout, Reading, Records
from workboard.job import Column
from workers.extract.document import Document
from workers.extract.records import Record, find_records
from workers.extract.replay import Entry
from workers.limits.deadline import checkpoint


class Sample(NamedTuple):
    """A page to learn from, with the entry that led to it."""

    document: Document
    entry: Entry = None


@dataclass(frozen=True)
class Draft:
    layout: Layout
    score: float  # about 1 when every column is plainly there, about 0 when none is
    rows: int
    columns: tuple[Column, ...] = ()  # proposed, for a job that names none
    examples: int = 0  # how many examples it was fitted to
    explained: float = 0.0  # the share of their cells that it gives
    has_known_key: bool | None = None  # whether it gives a key that the job spells out, if the job does


class Author(Protocol):
    @property
    def clues(self) -> list[str]:
        """Texts that the wanted pages probably hold."""

    def drafts(self, sample: Sample, to_beat: float = 0.0) -> list[Draft]:
        """The most promising readings of one page, best first. Those far below `to_beat` may be left out."""

    def refit(self, rule: Records, samples: Sequence[Sample]) -> Draft | None:
        """The best layout for these records, seen over several pages."""

    def fill_gaps(self, layout: Layout, samples: Sequence[Sample]) -> Layout:
        """The layout, with further readings for the columns that records on these pages lack."""


def records_of(rule: Records, samples: Sequence[Sample]) -> list[Record]:
    found = []
    for sample in samples:
        for record in find_records(sample.document, rule):
            record.entry = sample.entry
            found.append(record)
    return found


def rough_text(record: Record) -> str:
    """Quick, and good enough to tell whether a record mentions something."""
    checkpoint()
    return (
        " ".join("".join(node.text() for node in record.nodes).split()) if record.nodes else str(record.data)
    )


def narrowed(rule: Records, readings: Sequence[Reading], optional: Collection[str]) -> Records:
    """A table rule that asks only for the headers in use, so that it fits its sister tables too.

    A header that only some tables of a series have is not asked for, if its column is `optional`.
    """
    cells = (r for r in readings if r.place.kind == "cell" and r.place.scope == "record")
    used = tuple(
        dict.fromkeys(r.place.name for r in cells if r.place.name in rule.headers or r.column not in optional)
    )
    return rule.model_copy(update={"headers": used}) if rule.kind == "table" and len(used) > 1 else rule
