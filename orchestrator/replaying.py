"""One recipe from start to end: run it, follow up on what it left, and say what is missing."""

from dataclasses import dataclass, field

from orchestrator.dispatch import Dispatcher
from orchestrator.followup import FollowUp
from skills.recipe import Recipe
from workboard.claims import Claim
from workers.context import Context
from workers.matching.draft import Author
from workers.matching.field import place_name

PREVIEW_PAGES = 5
NO_ROW = "no row could be read from it"


@dataclass
class Replayed:
    recipe: Recipe  # with what the follow-ups added
    prefix: str  # of its subtasks' names
    rows: int = 0
    stated_total: int | None = None
    missing: int = 0  # of the stated total
    notes: list[str] = field(default_factory=list)


async def replay(context: Context, recipe: Recipe, owner: str, author: Author | None) -> Replayed:
    """With no `author`, the recipe is run as it is. Rows of other recipes under `owner` are withdrawn."""
    follow_up = FollowUp(context)
    dispatcher = await _dispatch(context, recipe, owner)
    one_record_each = recipe.layouts[0].records.kind == "page"
    many_templates = one_record_each and len(dispatcher.findings.misfits) >= 0.2 * dispatcher.targets
    if author and not many_templates:
        mended = await follow_up.with_gaps_filled(recipe, dispatcher.findings, author)
        if mended != recipe:
            recipe, dispatcher = mended, await _dispatch(context, mended, owner)
    findings = dispatcher.findings
    if author:
        recipe = await follow_up.with_more_templates(recipe, findings.misfits, author, many_templates)
        if context.board.recall(name := f"recipe {recipe.digest}") is None:
            context.board.remember(name, recipe.model_dump(mode="json", exclude_defaults=True))
    await follow_up.read_again(_limited(context, recipe), findings, findings.misfits + findings.unreached)

    board = context.board
    done = Replayed(recipe, dispatcher.prefix)
    done.rows = sum(subtask.rows for subtask in board.subtasks() if subtask.id.startswith(done.prefix))
    empty = sorted(
        (task, target.url) for task, target in findings.misfits if not board.rows_read(task, target.url)
    )
    if one_record_each:
        for task, url in empty:
            context.lose("orchestrator", task, url, NO_ROW)
    elif empty:
        shown = ", ".join(url for _, url in empty[:3])
        done.notes.append(
            f"{len(empty)} of {dispatcher.targets} listed pages hold no such records, such as {shown}."
        )
    for test in recipe.layouts[0].only:
        verb = "does not match" if test.negate else "matches"
        done.notes.append(f"Only records whose {place_name(test.place)} {verb} /{test.matches}/ were kept.")
    if findings.near_misses:
        url, headers = min(findings.near_misses)
        done.notes.append(
            f"Tables with most but not all of the headers were not read, such as '{headers}' on {url}."
        )
    if outside := sorted(dispatcher.lister.out_of_scope):
        done.notes.append(
            f"{len(outside)} listed links lead out of scope and were not read, such as {outside[0]}."
        )
    totals = findings.stated_totals or (dispatcher.lister.stated_totals if one_record_each else [])
    if totals and all(totals) and not any(layout.only for layout in recipe.layouts):
        done.stated_total = sum(filter(None, totals))
        found = done.rows
        if len(totals) == 1 and board.job.key and not one_record_each:
            # A list that shifts between its pages repeats some rows and skips as many.
            found = len({tuple(claim.text for claim in row) for row in rows_under(context, done.prefix)})
        done.missing = 0 if context.preview else max(done.stated_total - found, 0)
        if done.missing:
            done.notes.append(
                f"{recipe.start[0]} states {done.stated_total} rows, and gave {found} that differ."
            )
    return done


async def _dispatch(context: Context, recipe: Recipe, owner: str) -> Dispatcher:
    prefix = f"{owner}-{recipe.digest}"
    context.withdraw(f"{owner}-", keep=prefix)
    stored = recipe.model_dump(mode="json", exclude_defaults=True)
    context.trace.step("orchestrator", "use recipe", owner, id=recipe.digest, recipe=stored)
    context.board.remember(f"recipe {recipe.digest}", stored)
    dispatcher = Dispatcher(context, _limited(context, recipe), prefix)
    await dispatcher.run(PREVIEW_PAGES if context.preview else None)
    return dispatcher


def _limited(context: Context, recipe: Recipe) -> Recipe:
    return recipe.model_copy(update={"paged": False}) if context.preview else recipe


def rows_under(context: Context, prefix: str, pages: int | None = None) -> list[list[Claim]]:
    """The rows that some subtasks wrote: all, or those of so many pages from first to last."""
    stored = [page for page in context.board.pages() if page.subtask.startswith(prefix) and page.rows]
    if pages:
        stored = stored[:: max(len(stored) // pages, 1)][:pages]
    rows: dict[tuple[int, int], list[Claim]] = {}
    for index, (page, claims) in enumerate(zip(stored, context.board.claims(stored), strict=True)):
        for row, column, text, quote, url, doubt, _ in claims:
            rows.setdefault((index, row), []).append(
                Claim(column, text, quote or text, url or page.url, doubt or "")
            )
    return list(rows.values())
