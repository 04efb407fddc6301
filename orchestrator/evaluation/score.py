"""A table against a gold table: Success, Row F1 and Item F1 as WideSearch (arXiv:2508.07999) defines them."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from orchestrator.evaluation.meaning import Cell, as_answer, as_text, read_cells, writes_decimal_comma
from workboard.errors import BadInput, suggest
from workboard.job import Column
from workboard.values import Value

VERSION = 1
FIGURES = ("success", "row_precision", "row_recall", "row_f1", "item_precision", "item_recall", "item_f1")

Row = Mapping[str, Value | None]
Cells = Mapping[str, Cell]
MissKind = Literal["missing_row", "extra_row", "missing_cell", "extra_cell", "wrong_cell"]


class Miss(NamedTuple):
    kind: MissKind
    key: tuple[str, ...]  # as the gold table writes it; for an extra row, as the table does
    column: str | None = None
    got: str | None = None
    wanted: str | None = None


@dataclass(frozen=True)
class Score:
    """With no arguments, the score of a run that made no table."""

    rows: int = 0
    gold_rows: int = 0
    columns: int = 0
    right_rows: int = 0
    right_items: int = 0
    misses: list[Miss] = field(default_factory=list)
    unjudged: list[Miss] = field(default_factory=list)  # they earn nothing, so the figures are a floor
    notes: list[str] = field(default_factory=list)
    ruled_success: bool | None = None  # where a benchmark has its own rule

    @property
    def success(self) -> bool:
        if self.ruled_success is not None:
            return self.ruled_success
        return 0 < self.right_rows == self.rows == self.gold_rows

    @property
    def exact_match(self) -> bool | None:
        """None unless the gold table is one cell."""
        return self.success if self.gold_rows == self.columns == 1 else None

    @property
    def row_precision(self) -> float:
        return _share(self.right_rows, self.rows)

    @property
    def row_recall(self) -> float:
        return _share(self.right_rows, self.gold_rows)

    @property
    def row_f1(self) -> float:
        return _share(2 * self.right_rows, self.rows + self.gold_rows)

    @property
    def item_precision(self) -> float:
        return _share(self.right_items, self.rows * self.columns)

    @property
    def item_recall(self) -> float:
        return _share(self.right_items, self.gold_rows * self.columns)

    @property
    def item_f1(self) -> float:
        return _share(2 * self.right_items, (self.rows + self.gold_rows) * self.columns)

    def summary(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            **{name: getattr(self, name) for name in (*FIGURES, "exact_match", "rows", "gold_rows", "notes")},
            "misses": [miss._asdict() for miss in self.misses],
            "unjudged": [miss._asdict() for miss in self.unjudged],
        }


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def score_rows(
    rows: Sequence[Row], gold: Sequence[Row], key: Sequence[str], columns: Sequence[Column] = ()
) -> Score:
    """Scores the gold table's columns. `columns` only state types. With no key, whole rows are matched."""
    if not gold:
        raise BadInput("The gold table has no rows. Give it at least one.")
    names = list(dict.fromkeys(name for row in gold for name in row))
    for name in key:
        if name not in names:
            raise BadInput(f"The key {name!r} is not a column of the gold table. {suggest(name, names)}")
    types = {column.name: column for column in columns}
    found: list[dict[str, Cell]] = [{} for _ in rows]
    wanted: list[dict[str, Cell]] = [{} for _ in gold]
    guesses: dict[str, str] = {}
    commas = [
        writes_decimal_comma(value for row in table for value in row.values()) for table in (rows, gold)
    ]
    for name in names:
        texts, gold_texts = ([as_text(row.get(name)) for row in table] for table in (rows, gold))
        # The same text means the same in both, whatever the rest of each column suggests.
        cells = read_cells(texts, types.get(name), commas[0]) | read_cells(
            gold_texts, types.get(name), commas[1]
        )
        if len(gold) == len(names) == 1:
            cells = {text: as_answer(cell) for text, cell in cells.items()}
        for row, text in zip(found + wanted, texts + gold_texts, strict=True):
            row[name] = cells[text]
            if cells[text].guessed:
                guesses[text] = name
    score = _compare(found, wanted, key or names)
    notes = column_notes(rows, names) + score.notes + _guess_notes(score.misses, guesses)
    joined = score.gold_rows - sum(miss.kind == "missing_row" for miss in score.misses)
    notes += [
        f"{name}: every cell differs. If only a unit or a format does, such as dates saved as numbers, "
        "write both alike or state the column's type."
        for name, count in Counter(miss.column for miss in score.misses if miss.kind == "wrong_cell").items()
        if count == joined > 2 and name not in types
    ]
    if not key and len(names) > 1:
        notes.append("There is no key, so a row with one wrong cell earns nothing.")
    return replace(score, notes=notes)


def column_notes(rows: Sequence[Row], names: Sequence[str]) -> list[str]:
    present = dict.fromkeys(name for row in rows for name in row)
    notes = [f"The table has no column {name!r}." for name in names if rows and name not in present]
    return notes + [
        f"{name!r} is not in the gold table: not scored." for name in present if name not in names
    ]


def _guess_notes(misses: Sequence[Miss], guesses: Mapping[str, str]) -> list[str]:
    texts = (text for miss in misses for text in ((miss.got, miss.wanted) if miss.column else miss.key))
    examples = {guesses[text]: text for text in texts if text and text in guesses}
    return [
        f"{name}: {text!r} can be read in two ways. If it was misread, write it as 1200.5 or YYYY-MM-DD."
        for name, text in examples.items()
    ]


def _compare(rows: Sequence[Cells], gold: Sequence[Cells], key: Sequence[str]) -> Score:
    """Joins the tables on the key, keeping the first row of each repeated key. Key cells are items too."""

    def spelling(row: Cells) -> tuple[str, ...]:
        return tuple(row[name].text for name in key)

    def meaning(row: Cells) -> tuple[Hashable, ...]:
        return tuple(row[name].meaning for name in key)

    spellings = Counter({spelling(row): meaning(row) for row in gold}.values())
    found: dict[Hashable, Cells] = {}
    wanted: dict[Hashable, Cells] = {}
    notes = []
    for title, table, by_key in (("table", rows, found), ("gold table", gold, wanted)):
        for row in table:
            # A gold table that lists both -d and -D, or 3.1 and 3.10, knows two things.
            by_key.setdefault((meaning(row), spellings[meaning(row)] > 1 and spelling(row)), row)
        notes += repeats_note(title, len(table) - len(by_key))

    misses: list[Miss] = []
    right_rows = right_items = 0
    for identity, truth in wanted.items():
        if identity not in found:
            misses.append(Miss("missing_row", spelling(truth)))
            continue
        row = found[identity]
        wrong = [name for name in truth if name not in key and row[name].meaning != truth[name].meaning]
        right_items += len(truth) - len(wrong)
        right_rows += not wrong
        misses += [
            cell_miss(spelling(truth), name, _filled(row[name]), _filled(truth[name])) for name in wrong
        ]
    misses += [Miss("extra_row", spelling(row)) for identity, row in found.items() if identity not in wanted]
    return Score(len(found), len(wanted), len(gold[0]), right_rows, right_items, misses, notes=notes)


def _filled(cell: Cell) -> str | None:
    return None if cell.meaning is None else cell.text


def repeats_note(title: str, count: int) -> list[str]:
    return [f"Rows of the {title} that repeat an earlier key, and were left out: {count}."] if count else []


def cell_miss(key: tuple[str, ...], column: str, got: str | None, wanted: str | None) -> Miss:
    if got is None:
        return Miss("missing_cell", key, column, None, wanted)
    return Miss("extra_cell" if wanted is None else "wrong_cell", key, column, got, wanted)
