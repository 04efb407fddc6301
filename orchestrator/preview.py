"""A look at a job's first pages: what would be read, and what else could be. Nothing is saved."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from orchestrator.fixing.choices import FieldOption, RecordsOption
from orchestrator.fixing.fixer import open_fixer
from orchestrator.outcome import Outcome
from orchestrator.progress import Progress
from orchestrator.run import run_job
from orchestrator.settings import Settings, sharing
from workboard.errors import BadInput, suggest
from workboard.job import Job

_UNPINNED = dict.fromkeys(("field", "selector", "attribute", "pattern", "constant"))


class Preview(NamedTuple):
    outcome: Outcome
    records: list[RecordsOption]
    fields: dict[str, list[FieldOption]]  # by column


async def preview(
    job: Job, settings: Settings, on_progress: Callable[[Progress], None] = lambda _: None
) -> Preview:
    settings = replace(settings, preview=True, is_passing=True)
    with TemporaryDirectory() as scratch:
        async with sharing(settings) as shared:
            outcome = await run_job(job, Path(scratch), settings, on_progress, shared)
            async with open_fixer(Path(scratch), settings) as fixer:
                fields = {name: await fixer.fields(name) for name in fixer.columns}
                return Preview(outcome, await fixer.record_sets(), fields)


async def with_pins(job: Job, settings: Settings, records: str | None, fields: Mapping[str, str]) -> Job:
    """Each is a name, or its number in the preview. A pin takes the place of the column's own."""
    names = [column.name for column in job.columns]
    for name in fields.keys() - names:
        hint = suggest(name, names) if names else "Name the columns with --column."
        raise BadInput(f"--pin: {name!r} is not a column. {hint}")
    if records and records.isdecimal():
        records = _numbered(records, (await preview(job, settings)).records, "--records")
    job = job.model_copy(update={"records": records or job.records})
    job = _pinned(job, {name: field for name, field in fields.items() if not field.isdecimal()})
    if numbers := {name: field for name, field in fields.items() if field.isdecimal()}:
        offered = (await preview(job, settings)).fields
        job = _pinned(job, {n: _numbered(at, offered.get(n, []), f"--pin {n}") for n, at in numbers.items()})
    return job


def _numbered(number: str, options: list[FieldOption] | list[RecordsOption], flag: str) -> str:
    if not 1 <= int(number) <= len(options):
        raise BadInput(
            f"{flag}: the preview has no number {number}. Run with --preview to see those that it has."
        )
    return options[int(number) - 1].name


def _pinned(job: Job, fields: Mapping[str, str]) -> Job:
    columns = (
        c.model_copy(update=_UNPINNED | {"field": fields[c.name]}) if c.name in fields else c
        for c in job.columns
    )
    return job.model_copy(update={"columns": list(columns)})
