"""Running a recipe on a few pages, to show a model what it would give."""

import json
from collections import Counter

from skills.recipe import Recipe
from workboard.claims import Claim
from workboard.job import Job
from workboard.values import is_blank, rejection
from workers.agent.outline import clip
from workers.agent.workspace import Result
from workers.crawl.listing import Lister, Target
from workers.extract.paging import next_pages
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
        if not reading.rows:
            problems.append(f"No rows on {target.url}")
        if reading.incomplete:
            problems.append(
                f"{len(reading.incomplete)} records lack a required column: {_row(reading.incomplete[0])}"
            )
        if target is chosen[0] and recipe.paged and any(page.same_list for page in next_pages(document)):
            problems.append("(The list has later pages, which apply will read too.)")
    reach = f"{'at least ' if lists >= TRIAL_LISTS else ''}{len(targets)} pages"
    lines = [
        f"The recipe reaches {reach}. {len(chosen)} were tried.",
        *problems[:8],
        describe_rows(rows, job),
    ]
    return Result("\n".join(lines), failed=not rows)


def describe_rows(rows: list[list[Claim]], job: Job) -> str:
    """Counts, and a sample that includes the odd rows, since those show what is wrong."""
    filled: Counter[str] = Counter()
    rejected: dict[str, list[str]] = {}
    longest: dict[str, tuple[int, int]] = {}
    for index, row in enumerate(rows):
        for claim in row:
            column = job.column(claim.column)
            if is_blank(claim.text, column):
                continue
            filled[claim.column] += 1
            longest[claim.column] = max(longest.get(claim.column, (0, 0)), (len(claim.text), index))
            if reason := rejection(claim.text, column):
                rejected.setdefault(claim.column, []).append(f"{clip(claim.text, 60)!r}: {reason}")
    odd = [index for _, index in longest.values()] + sorted(range(len(rows)), key=lambda i: len(rows[i]))[:1]
    shown = sorted(
        {*range(0, len(rows), max(len(rows) // (ROWS_SHOWN - 4), 1)), *odd[:6], len(rows) - 1} - {-1}
    )
    shown = list(range(len(rows))) if len(rows) <= 16 else shown
    keys = Counter(tuple(claim.text for claim in row if claim.column in job.key) for row in rows)
    repeated = [key for key, count in keys.items() if count > 1 and job.key]
    return "\n".join(
        [
            f"{len(rows)} rows. Filled: {dict(filled)}",
            *(
                f"{len(texts)} values of {name} are rejected, such as {texts[0]}"
                for name, texts in rejected.items()
            ),
            *([f"{len(repeated)} keys repeat, such as {repeated[0]}"] if repeated else []),
            *(_row(rows[index]) for index in shown),
        ]
    )


def _row(row: list[Claim]) -> str:
    return json.dumps({claim.column: clip(claim.text, 100) for claim in row}, ensure_ascii=False)
