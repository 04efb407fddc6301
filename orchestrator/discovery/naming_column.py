"""Which column names a row, in a job that has no key.

The reader takes the first, and so tends to give it the records' titles. Users may list another first.
"""

from collections.abc import Callable

from workboard.job import Job
from workers.induction.draft import Draft, Sample
from workers.induction.reader import Reader

RIVALS = 4
GOOD = 0.7  # a table's merit, from which no other is tried
LEAD = 1.1  # how many times the merit that another needs


def with_naming_column_first(job: Job, sample: Sample, reader_for: Callable[[Job], Reader]) -> Job:
    """The job itself, unless the page gives a clearly better table with another text column first."""

    def best_draft(asked: Job) -> Draft | None:
        return next(iter(reader_for(asked).drafts(sample)), None)

    rivals = [each for each in job.columns[1:] if each.type == "text" and not each.hidden][:RIVALS]
    if not rivals or _merit(own := best_draft(job)) > GOOD:
        return job
    best, needed = job, LEAD * _merit(own)
    for first in rivals:
        other = job.model_copy(update={"columns": [first, *(c for c in job.columns if c is not first)]})
        draft = best_draft(other)
        # Records that lack the first column give no row.
        loses_rows = own and draft and draft.layout.records == own.layout.records and draft.rows < own.rows
        if _merit(draft) > needed and not loses_rows:
            best, needed = other, _merit(draft)
    return best


def _merit(draft: Draft | None) -> float:
    return draft.score * draft.features["mean_chance"] * draft.features["distinct_keys"] if draft else 0.0
