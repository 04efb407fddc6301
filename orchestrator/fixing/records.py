"""Hints that a page which is read must be cut into other records, or into more."""

from orchestrator.fixing.columns import make_sparse, teach_column
from orchestrator.fixing.context import Context
from orchestrator.fixing.crawls import Located, layout_for
from orchestrator.fixing.marks import Mark, anchor_of, record_at
from orchestrator.fixing.unwanted import choose_rows
from skills.recipe import Layout
from workers.extract.filters import belongs
from workers.extract.nodes import Node
from workers.extract.records import Record
from workers.extract.replay import read_layout, read_record
from workers.induction.candidates.record_sets import PAGE
from workers.induction.draft import Draft, Sample, records_of
from workers.induction.naming.names import records_name
from workers.induction.subsets import best_subset
from workers.induction.widening import widened, with_old_readings

PAGES_REFITTED = 5
KEPT = 0.6  # of the rows, at least, when only their bounds are to change


async def regrouped(context: Context, located: Located, record: Record, mark: Mark) -> str:
    """The row's value lies outside its record, so the page was cut at the wrong places."""
    claims = read_record(record, located.layout.readings)
    keys = [Mark(anchor=mark.anchor, column=n, text=claims[n].text) for n in context.job.key if n in claims]
    reader = context.reader([*keys, mark])
    reader.lists_only = len(read_layout(record.document, located.layout, record.entry).rows) > 2
    before = _keys(located.layout, located.sample)
    drafts = (each for each in reader.drafts(located.sample) if each.explained > 0.99)
    draft = _likeliest(
        [each for each in drafts if len(before & _keys(each.layout, located.sample)) >= KEPT * len(before)]
    )
    return await _use(context, located, draft, mark) if draft else ""


async def with_missed_record(
    context: Context, located: Located, mark: Mark, node: Node, instead: bool
) -> str:
    """The mark is in a record that belongs in the table: beside the page's rows, or `instead` of them."""
    layout, sample = located.layout, located.sample
    records = records_of(layout.records, [sample])
    record = record_at(records, node, mark.text)
    if (
        record is None
        and not instead
        and layout.records.kind != "json"
        and (wider := widened(context.reader([mark]), layout, sample, node))
    ):
        return await _widen(context, located, wider, mark)
    is_idle = record is not None and not context.gives_row(located, record)
    if record and is_idle and (said := await _revive(context, located, record, mark, node, instead)):
        return said
    rows = len(read_layout(sample.document, layout, sample.entry).rows)
    reader = context.reader([*context.wanted, mark])
    reader.page_each = context.crawls.are_a_row_each and not rows
    reader.lists_only = bool(rows) and not instead
    drafts = (each for each in reader.drafts(sample) if each.explained)
    best = _likeliest(list(drafts))
    if record and (best is None or len(records_of(best.layout.records, [sample])) == len(records)):
        return await _revive(context, located, record, mark, node, instead)
    if best is None or (
        instead and (best.layout.records == PAGE or context.changes.recipe(located.crawl).route)
    ):
        return ""
    if instead or not rows or (record and best.rows >= rows):
        return await _use(context, located, best, mark)
    for crawl in await context.crawls.alike(located):
        context.changes.add(
            crawl, context.changes.recipe(crawl).model_copy(update={"layouts": (best.layout,)})
        )
    context.marks.append(mark)
    return f"The rows are also {records_name(best.layout.records)}."


def _keys(layout: Layout, sample: Sample) -> set[tuple[str, ...]]:
    rows = read_layout(sample.document, layout, sample.entry).rows
    return {tuple(sorted(claim.text for claim in row if claim.column in layout.required)) for row in rows}


def _likeliest(drafts: list[Draft]) -> Draft | None:
    """A lone record is better read as its page, where all of its values are in reach."""
    best = max(drafts, key=lambda each: (each.examples * each.explained, each.score), default=None)
    pages = (
        each for each in drafts if each.layout.records == PAGE and best and each.explained >= best.explained
    )
    return next(pages, best) if best and best.rows == 1 else best


async def _widen(context: Context, located: Located, wider: Layout, mark: Mark) -> str:
    context.changes.change_layouts(
        await context.crawls.alike(located), located.layout.records, lambda _: wider
    )
    context.marks.append(mark)
    return f"The rows are {records_name(wider.records)}."


async def _revive(
    context: Context, located: Located, record: Record, mark: Mark, node: Node, instead: bool
) -> str:
    """The record is among those that are read, but lacks the value or fails a test."""
    rule, said = located.layout.records, []
    mark = mark.model_copy(update={"anchor": anchor_of(record, rule, node)})
    if context.gives_value(located.layout, record, mark):
        context.marks.append(mark)
        if record.is_page and not read_layout(record.document, located.layout, record.entry).fitted:
            make_sparse(context, located, await context.crawls.alike(located))
            said.append("A page is a row even if it lacks most of the columns.")
    elif taught := await teach_column(context, located, mark):
        said.append(taught)
        if instead:  # the row that was objected to only had the wrong key, as this one had
            context.marks = context.wanted
    else:
        return ""
    has_unwanted = any(not each.column and each.anchor.rule == rule for each in context.marks)
    if has_unwanted or not belongs(record, located.layout):
        layout = layout_for(located.sample, context.changes.recipe(located.crawl).layouts)
        said.append(await choose_rows(context, located._replace(layout=layout)))
    return " ".join(filter(None, said)) or "That record is in the table already."


async def _use(context: Context, located: Located, draft: Draft, mark: Mark) -> str:
    """Other records of the same pages."""
    context.marks.append(mark)
    crawls, samples = await context.crawls.family(located, context.marked_pages, PAGES_REFITTED)
    reader, rule = context.reader(context.wanted), draft.layout.records
    layout = ((len(samples) > 1 and reader.refit(rule, samples)) or draft).layout
    layout = with_old_readings(layout, located.layout, located.sample, mark.column)
    records = records_of(layout.records, samples)
    known = list(filter(None, (each.anchor.record_among(records, layout.records) for each in context.wanted)))
    as_before = layout.model_copy(update={"only": located.layout.only})
    if not (as_before.only and all(belongs(record, as_before) for record in known)):
        as_before = layout.model_copy(update={"only": best_subset(records, layout, known, reader)[0]})
    context.changes.change_layouts(crawls, located.layout.records, lambda _: as_before)
    return f"The rows are {records_name(layout.records)}."
