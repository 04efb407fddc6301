"""Running a recipe on a few pages, to show a model what it would give."""

import json
from collections import Counter
from collections.abc import Mapping

from skills.recipe import Recipe
from workboard.claims import Claim, context_of
from workboard.job import Job
from workboard.values import Value, read_column
from workers.agent.misses import paging, why_empty
from workers.agent.wording import clip
from workers.agent.workspace import Result
from workers.crawl.listing import Lister, Target
from workers.extract.replay import read_page
from workers.fetch.pages import Pages
from workers.page import FetchFailed

TRIAL_PAGES = 8
TRIAL_LISTS = 4
ROWS_SHOWN = 10


def fault_in(recipe: Recipe, job: Job, pages: Pages) -> str:
    """Why the recipe cannot be run at all; "" if it can."""
    names = [column.name for column in job.columns]
    used = [*recipe.columns, *(name for layout in recipe.layouts for name in layout.required)]
    if not recipe.start or not recipe.columns:
        return "A recipe needs start pages and readings."
    if unknown := [name for name in used if name not in names]:
        return f"There is no column {unknown[0]!r}. The columns are {names}."
    for url in recipe.start:
        if refusal := pages.refusal(url):
            return f"{url} is not opened: {refusal}."
    if any(name not in recipe.columns for name in job.key):
        return f"A recipe must fill the key, {job.key}."
    return ""


async def trial(recipe: Recipe, job: Job, pages: Pages) -> Result:
    pages = pages.for_recipe(recipe)
    problems: list[str] = []
    targets: list[Target] = []
    lists = 0
    async for listed in Lister(pages, recipe, lambda failure: problems.append(str(failure))).walk():
        targets += listed.targets
        if (lists := lists + 1) >= TRIAL_LISTS:
            break
    chosen = targets[:: max(len(targets) // TRIAL_PAGES, 1)][:TRIAL_PAGES] if len(targets) > 12 else targets
    rows: list[list[Claim]] = []
    for target in chosen:
        try:
            document = await pages.open(target.url)
        except FetchFailed as failure:
            problems.append(str(failure))
            continue
        reading = read_page(document, recipe.layouts, target.entry)
        rows += reading.rows
        causes = " ".join(why_empty(document, recipe.layouts[0], target.entry))
        if not reading.rows:
            problems.append(f"No rows on {target.url}. {causes}")
        elif causes and target is chosen[0]:
            problems.append(f"On {target.url}: {causes}")
        if reading.incomplete:
            first = _row({claim.column: claim.text for claim in reading.incomplete[0]})
            problems.append(f"{len(reading.incomplete)} records lack a required column: {first}")
        if target is chosen[0] and recipe.layouts[0].records.kind != "page":
            problems.append(f"{target.url}: {paging(document, recipe)}")
    if not targets and recipe.route:
        problems.append(f"The route's links, {[hop.links for hop in recipe.route]}, lead to no page.")
    reach = f"{'at least ' if lists >= TRIAL_LISTS else ''}{len(targets)} pages"
    lines = [
        f"The recipe reaches {reach}. {len(chosen)} were tried.",
        *problems[:8],
        describe_rows(rows, job),
    ]
    return Result("\n".join(lines), failed=not rows)


def describe_rows(rows: list[list[Claim]], job: Job) -> str:
    """Counts, and sample rows as they are stored. The odd ones are among them: they show what is wrong."""
    typed: list[dict[str, Value]] = [{} for _ in rows]
    lines, odd = [], []
    for column in job.columns:
        own = [
            (index, claim) for index, row in enumerate(rows) for claim in row if claim.column == column.name
        ]
        contexts = [context_of(claim.quote * (claim.quote != claim.text), claim.place) for _, claim in own]
        readings = read_column([claim.text for _, claim in own], column, contexts=contexts)
        pairs = [((index, claim.text), each) for (index, claim), each in zip(own, readings, strict=True)]
        for (index, _), reading in pairs:
            if reading.value is not None:
                typed[index][column.name] = reading.value
        if rejected := [
            f"{clip(text, 60)!r}: {reading.problem}" for (_, text), reading in pairs if reading.problem
        ]:
            lines.append(f"{len(rejected)} values of {column.name} are rejected, such as {rejected[0]}")
        if unsure := [
            f"{clip(text, 60)!r}: {reading.doubt}" for (_, text), reading in pairs if reading.doubt
        ]:
            lines.append(f"{len(unsure)} values of {column.name} are in doubt, such as {unsure[0]}")
        odd += [max(own, key=lambda pair: len(pair[1]))[0]] if own else []
    odd += sorted(range(len(rows)), key=lambda index: len(typed[index]))[:1]
    shown = sorted(
        {*range(0, len(rows), max(len(rows) // (ROWS_SHOWN - 4), 1)), *odd[:6], len(rows) - 1} - {-1}
    )
    keys = Counter(tuple(claim.text for claim in row if claim.column in job.key) for row in rows)
    if repeated := [key for key, count in keys.items() if count > 1 and job.key]:
        lines.append(f"{len(repeated)} keys repeat, such as {repeated[0]}")
    filled = Counter(name for row in typed for name in row)
    samples = (_row(typed[index]) for index in (range(len(rows)) if len(rows) <= 16 else shown))
    return "\n".join([f"{len(rows)} rows. Filled: {dict(filled)}", *lines, *samples])


def _row(cells: Mapping[str, Value]) -> str:
    short = {name: clip(value, 100) if isinstance(value, str) else value for name, value in cells.items()}
    return json.dumps(short, ensure_ascii=False, default=str)
