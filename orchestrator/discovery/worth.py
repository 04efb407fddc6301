"""How likely a family of pages is to be the one that the job means."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from orchestrator.discovery.family import Family
from skills.recipe import Place
from workboard.job import Job
from workers.extract.paging import next_pages
from workers.extract.places import read_place
from workers.extract.records import Record
from workers.extract.replay import read_layout
from workers.induction.draft import records_of
from workers.induction.wants import key_examples, wants_of

CLOSE = 0.1
WEIGHTS = {
    "fit": 1.0,
    "columns": 0.25,
    "size": 0.015,
    "topic": 0.3,
    "lone_row": -0.25,
    "on_source": 0.1,
    "page_each": 0.08,
    "known_key": 0.18,
    "lacks_known_key": -0.14,
    "named": 0.04,
    "repeats": -0.15,
    "borrowed": -0.18,
    "picky": -0.04,
    "aside": -0.25,
}


class Appraisal(NamedTuple):
    family: Family
    signs: dict[str, float]
    keys: tuple[tuple[str, ...], ...]  # of the rows on its first pages

    @property
    def worth(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.signs.items())


def appraise(family: Family, job: Job, relevance: Callable[[str], float], on_source: bool) -> Appraisal:
    seed, layout = family.samples[0], family.draft.layout
    rows = [row for each in family.samples[:2] for row in read_layout(each.document, layout, each.entry).rows]
    names = job.key or family.recipe.columns[:1]
    keys = tuple(tuple(claim.text for claim in row if claim.column in names) for row in rows)
    titles = (seed.document.title, family.listed.hub.title if family.listed else "")
    page_topic = max(map(relevance, filter(None, titles)), default=0.0)
    section_topic = max(map(relevance, _headings(family)), default=0.0)
    known = _has_known_key(family, job)
    columns = len(family.recipe.columns) / len(job.columns) if job.columns else 1.0
    signs = {
        "fit": family.draft.score,
        "size": math.log(max(min(family.rows, 1000), 1)),
        "topic": max(page_topic, section_topic),
        "lone_row": float(family.rows < 2),
        # The user's own choice of page counts for something, and so does not having to fetch many.
        "on_source": (on_source and columns >= 1) * min(family.rows / 15, 1),
        "page_each": float(layout.records.kind == "page"),
        "aside": float(family.is_aside),
        "known_key": float(known is True),
        "lacks_known_key": float(known is False),
        "columns": columns,
        "named": float(bool(family.note or layout.only)),
        "repeats": 1 - len(set(keys)) / len(keys) if keys else 0.0,
        # Records that take most values from their page may be the trimmings of a page that is one record.
        "borrowed": sum(r.place.scope != "record" for r in layout.readings)
        / len(layout.readings)
        * (layout.records.kind != "page"),
        # Chosen by how many parts they have, the records may be just the fullest of their kind.
        "picky": float(":nth-child" in layout.records.css),
    }
    return Appraisal(family, signs, keys)


def fullest(best: Appraisal, others: Sequence[Appraisal]) -> Appraisal:
    """Lost rows do more harm than spare ones, so a close family that has these rows and more wins."""
    wider = [
        other
        for other in others
        if other.worth > best.worth - CLOSE / 2
        and other.family.start == best.family.start
        and len(set(other.keys)) > 1.3 * len(best.keys) > 0
        and {key[:1] for key in other.keys} >= {key[:1] for key in best.keys}
    ]
    return max(wider, key=lambda other: other.worth) if wider and not best.family.draft.layout.only else best


def close_rival(best: Appraisal, others: Sequence[Appraisal]) -> Family | None:
    """A family with other rows that is worth about as much."""

    def differs(other: Appraisal) -> bool:
        ours, theirs = best.family, other.family
        same_list = (ours.start, ours.route) == (theirs.start, theirs.route) and 0.8 < theirs.rows / max(
            ours.rows, 1
        ) < 1.25
        if ours.draft.layout.records == theirs.draft.layout.records:
            # Like records beside a paged list are most likely its later pages.
            same_list = same_list or any(link.same_list for link in next_pages(ours.samples[0].document))
        return not same_list and set(best.keys).isdisjoint(other.keys)

    close = [
        other for other in others if other.worth > best.worth - CLOSE and other is not best and differs(other)
    ]
    return max(close, key=lambda other: other.worth).family if close else None


def _headings(family: Family) -> list[str]:
    """What stands over a record or, if that is a page, over its entry."""
    records = records_of(family.draft.layout.records, family.samples[:1])
    record = records[len(records) // 2] if records else None
    if record and record.is_page:
        record = record.entry if isinstance(record.entry, Record) else None
    places = (Place(kind="heading", css=css) for css in ("caption", "h1, h2, h3, h4", "h2"))
    return [found.text for place in places if record and (found := read_place(record, place)) and found.text]


def _has_known_key(family: Family, job: Job) -> bool | None:
    """Whether the family gives a key that the job spells out; None while that is open."""
    if family.draft.has_known_key is not False:
        return family.draft.has_known_key
    if family.listed and family.draft.layout.records.kind == "page":
        examples = key_examples(wants_of(job))
        if any(example in link.text.split() for link in family.listed.links for example in examples):
            return True
    return False if family.pages <= len(family.samples) else None
