"""What Gather and Lookup keep in the journal, beside their claims."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from orchestrator.tasks.kinds import LookupTask
from workboard.board import Board
from workboard.merge.rows import Key
from workboard.records import Record
from workboard.wording import counted
from workers.wide.templates import Template

# no_page: none was about the row. unstated: its pages were read. empty: it is rightly so.
# absent: a recipe says so, and has been right in that.
# refused: the model's value did not pass. failed: a search, a page or the model did, and a rerun tries again.
GapKind = Literal["no_page", "unstated", "empty", "absent", "refused", "failed"]


class Gap(NamedTuple):
    key: Key
    column: str
    kind: GapKind
    reason: str


class Wave(Record):
    """What a wave of a Lookup's rows came to, by the Lookup's id. It is written after the wave's claims."""

    kind = "lookup wave"
    has_model: bool = True
    gaps: Sequence[Gap] = ()
    templates: Sequence[Template] = ()  # those that changed
    labels: dict[str, list[str]] = Field(default_factory=dict)  # the words before each column's values
    sites: dict[str, int] = Field(default_factory=dict)  # how many rows each has filled
    explored: bool = False


class Gathered(Record):
    """How a Gather ended, by its id."""

    kind = "gathered"
    rows: int
    searches: int
    missing: float | None  # an estimate; None if there is none
    is_whole: bool  # one page is the complete list
    ran_dry: bool  # as opposed to out of rounds

    @property
    def words(self) -> str:
        found = f"Gathered {counted(self.rows, 'row')} in {self.searches} search{'es' * (self.searches != 1)}"
        if self.is_whole:
            return f"{found}, from a page that lists them all."
        if not self.ran_dry:
            return f"{found}, and stopped while new rows were still turning up."
        if self.missing is None:
            return f"{found}."
        return f"{found}. By the overlap between the searches, about {self.missing:.0f} more may be missing."


class Authority(Record):
    """The sites of the source that the query names, by that name."""

    kind = "authority"
    sites: tuple[str, ...]


def gaps_left(board: Board, task: LookupTask) -> dict[tuple[Key, str], Gap]:
    """The latest word on each cell that a wave left empty."""
    return {(gap.key, gap.column): gap for wave in board.all(Wave, task.id) for gap in wave.gaps}


def templates_of(board: Board, task: LookupTask) -> dict[str, Template]:
    return {each.shape: each for wave in board.all(Wave, task.id) for each in wave.templates}
