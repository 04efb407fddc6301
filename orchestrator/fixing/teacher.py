"""What a hint means for the run's recipes. It changes nothing: the result is an `Update`."""

import polars as pl

from orchestrator.discovery.discovery import Discovery
from orchestrator.fixing import actions
from orchestrator.fixing.columns import teach_column, use_field
from orchestrator.fixing.context import Context
from orchestrator.fixing.crawls import Located
from orchestrator.fixing.edits import Editor
from orchestrator.fixing.history import NOT_ACCEPTED, Update
from orchestrator.fixing.linked import from_linked_page
from orchestrator.fixing.marks import Mark, Marks, anchor_of, record_at, text_at, value_of
from orchestrator.fixing.records import regrouped, with_missed_record
from orchestrator.fixing.routes import with_other_pages
from orchestrator.fixing.unwanted import without_rows
from workboard.board import Board
from workboard.errors import BadInput
from workboard.job import Column
from workboard.job.amendments import Amendments
from workboard.transform.editing import plain
from workers.extract.nodes import Node
from workers.extract.records import Record
from workers.fetch.pages import Pages
from workers.induction.anchors import Anchor, Spot, holds, innermost
from workers.induction.candidates.pointed import look_alikes
from workers.induction.draft import records_of

TICKS_KEPT = 8


class Teacher:
    """For one hint."""

    def __init__(self, board: Board, pages: Pages, discovery: Discovery, editor: Editor) -> None:
        self._context = Context(board, pages, discovery)
        self._editor = editor
        self._amendments = board.get(Amendments) or Amendments()
        self._instead: actions.Edit | None = None  # what is done if no recipe can be taught

    async def update_for(self, hint: actions.Hint) -> tuple[Update, str]:
        """With a sentence that says what changes."""
        context = self._context
        match hint:
            case actions.Point():
                said = await self._point(hint)
            case actions.NoValue(row=row, column=name):
                self._editor.column(name, row)
                self._instead = actions.Correct(row=row, column=name)
                await self._mark_ticks(name, row)
                found = await self._records_of(row, name)
                mark = Mark(anchor=_anchor(*found[0]), column=name) if found else None
                said = await teach_column(context, found[0][0], mark) if mark else ""
            case actions.UseField(column=name, field=field):
                said = await use_field(context, self._editor.column(name).name, field)
            case actions.Unwanted(rows=rows):
                self._instead = actions.DropRows(rows=rows)
                records = [each for row in rows for each in await self._records_of(row)]
                said = await without_rows(context, records) if records else ""
            case actions.ChangeColumn():
                said = self._change_column(hint)
        update = Update(amendments=self._amendments, accepted=NOT_ACCEPTED)
        if said:
            marks, crawls = Marks(marks=tuple(context.marks)), tuple(context.changes.made.values())
            return update.model_copy(update={"marks": marks, "crawls": crawls}), said
        if self._instead is None:
            raise BadInput("No way was found to read such values. Point at another, or add the row by hand.")
        edits, did = self._editor.with_action(self._instead)
        return Update(edits=edits), f"No rule fits the other rows too, so only this changes: {did.lower()}."

    async def _point(self, hint: actions.Point) -> str:
        context = self._context
        document = await context.open(hint.url)
        if hint.element >= len(document.order):
            raise BadInput(f"{hint.url} has no element {hint.element}. Reload the page.")
        spot = Spot(url=document.url, element=hint.element)
        node = spot.node_on(document)
        assert node is not None
        is_new = hint.column.casefold() not in (
            name.casefold() for name in self._editor.stages.final.table.columns
        )
        column = self._add_column(hint) if is_new else self._editor.column(hint.column, hint.row)
        mark = Mark(
            anchor=Anchor(url=spot.url, element=spot.element),
            column=column.name,
            text=text_at(document, node, hint.text, column),
            spot=spot,
        )
        if hint.row is not None:
            await self._mark_ticks(column.name, hint.row)
            if not is_new:
                text = plain(value_of(mark.text, column))
                self._instead = actions.Correct(row=hint.row, column=column.name, text=text)
            return await self._point_for_row(mark, node, await self._records_of(hint.row, column.name))
        for located in await context.crawls.reading(document) if is_new else ():
            if record := record_at(records_of(located.layout.records, [located.sample]), node, mark.text):
                return await self._point_for_row(mark, node, [(located, record)])
        if is_new and self._editor.stages.final.table.height:
            raise BadInput("That is in none of the rows. Choose a row first, and then point at its value.")
        return await self._missed(mark, node)

    async def _point_for_row(self, mark: Mark, node: Node, found: list[tuple[Located, Record]]) -> str:
        """`found` are the row's records."""
        context, is_key = self._context, mark.column in self._context.job.key
        here = [pair for pair in found if mark.anchor.url in _pages_of(pair[1])]
        for located, record in here:
            records = records_of(located.layout.records, [located.sample])
            entry = record.entry if isinstance(record.entry, Record) else record
            is_outside = bool(record.nodes) and not (holds(record, node) or holds(entry, node))
            # A key outside the record names another thing, unless it is the part that heads the record.
            if is_key and is_outside and (len(context.job.key) < 2 or innermost(records, node)):
                continue
            is_beside = is_outside and record.document.url == mark.anchor.url and not is_key
            is_beside = is_beside and look_alikes(record.document, node) > 0.4 * len(records)
            if is_beside and (said := await regrouped(context, located, record, mark)):
                return said
            anchor = anchor_of(record, located.layout.records, node)
            if said := await teach_column(context, located, mark.model_copy(update={"anchor": anchor})):
                return said
            if (
                is_outside
                and not (is_key or is_beside)
                and (said := await regrouped(context, located, record, mark))
            ):
                return said
        if found and is_key:
            context.marks = [Mark(anchor=_anchor(*found[0]))]  # the others were about the wrong list
            return await self._missed(mark, node, instead=found[0][0])
        return await from_linked_page(context, *found[0], mark) if found and not here else ""

    async def _missed(self, mark: Mark, node: Node, instead: Located | None = None) -> str:
        context = self._context
        document = await context.open(mark.anchor.url)
        for located in await context.crawls.reading(document):
            if said := await with_missed_record(context, located, mark, node, instead is not None):
                return said
        return await with_other_pages(context, document, mark, instead)

    async def _mark_ticks(self, column: str, but: int) -> None:
        """What the person has ticked in other rows must stay as it is."""
        cells = self._editor.stages.final.evidence.filter(pl.col("column") == column, pl.col("row") != but)
        ticked = cells.filter((pl.col("status") == "corrected").any().over("row"), status="agrees")
        for row, text in ticked.unique("row", maintain_order=True).select("row", "text").rows()[:TICKS_KEPT]:
            for found in (await self._records_of(row, column))[:1]:
                if (
                    mark := Mark(anchor=_anchor(*found), column=column, text=text)
                ) not in self._context.marks:
                    self._context.marks.append(mark)

    async def _records_of(self, row: int, column: str = "") -> list[tuple[Located, Record]]:
        """Those that read the column come first."""
        self._editor.check(row)
        claims = self._editor.stages.final.evidence.filter(row=row)
        found = await self._context.crawls.record_of(claims.filter(pl.col("status") != "computed"))
        return sorted(found, key=lambda pair: all(each.column != column for each in pair[0].layout.readings))

    def _add_column(self, hint: actions.Point) -> Column:
        context, column = self._context, Column(name=hint.column, type=hint.type)
        if any(each.name.casefold() == column.name.casefold() for each in context.job.columns):
            raise BadInput(f"The job has a hidden column {column.name!r}. Choose another name.")
        self._amendments = self._amendments.model_copy(
            update={"columns": (*self._amendments.columns, column)}
        )
        context.job = context.job.model_copy(update={"columns": [*context.job.columns, column]})
        return column

    def _change_column(self, hint: actions.ChangeColumn) -> str:
        name, old = self._editor.column(hint.column).name, self._amendments
        types = tuple((dict(old.types) | ({name: hint.type} if hint.type else {})).items())
        self._amendments = old.model_copy(update={"types": types, "key": (*old.key, *[name] * hint.in_key)})
        said = [*[f"of the type {hint.type}"] * bool(hint.type), *["in the key"] * hint.in_key]
        if not said:
            raise BadInput(f"Give {name} a type, or put it in the key.")
        return f"{name} is {' and '.join(said)}."


def _anchor(located: Located, record: Record) -> Anchor:
    return anchor_of(record, located.layout.records)


def _pages_of(record: Record) -> list[str]:
    return [each.document.url for each in (record, record.entry) if isinstance(each, Record)]
