"""A layout under consideration, and the pages that it is learned from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skills.recipe import Layout, Reading, Records
from workboard.job import Column
from workers.extract.document import Document
from workers.extract.records import Record, find_records
from workers.extract.replay import Entry
from workers.induction.decisions import Decision
from workers.limits.deadline import checkpoint


class Sample(NamedTuple):
    """A page to learn from, with the entry that led to it."""

    document: Document
    entry: Entry = None


@dataclass(frozen=True)
class Draft:
    layout: Layout
    score: float  # the share of its cells that are expected to be right, from 0 to 1
    rows: int
    columns: tuple[Column, ...] = ()  # proposed, for a job that names none
    examples: int = 0  # how many examples it was fitted to
    explained: float = 0.0  # the share of their cells that it gives
    features: Mapping[str, float] = field(default_factory=dict, compare=False)
    decisions: Callable[[], list[Decision]] = field(default=list, compare=False)  # worked out when asked for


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


def narrowed(rule: Records, readings: Sequence[Reading]) -> Records:
    """A table rule that asks only for the headers in use, so that it fits its sister tables too."""
    cells = (r.place.name for r in readings if r.place.kind == "cell" and r.place.scope == "record")
    used = tuple(name for name in dict.fromkeys(cells) if name in rule.headers)
    return rule.model_copy(update={"headers": used}) if rule.kind == "table" and len(used) > 1 else rule
