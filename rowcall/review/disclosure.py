"""What of a run may go into its report, which is made to be handed on."""

import re
from collections.abc import Sequence
from typing import TypeVar

import polars as pl

from orchestrator.credentials.use import credentials_used
from workboard.board import Board
from workboard.job.conditions import Shaping
from workboard.job.paths import FolderHider, without_folders
from workboard.merge.cells import merge
from workboard.redaction.secrets import Redactor, Secret, map_texts
from workboard.redaction.tokens import without_tokens
from workboard.transform.result import shaping_of
from workers.extract.nodes import squash

_Data = TypeVar("_Data")
_GAP = "…"
_CLAIM = ["url", "quote", "text"]


class Disclosure:
    """`evidence` is what may be shown. `withheld_inputs` counts, by cell, the claims taken from it."""

    def __init__(
        self, board: Board, table: pl.DataFrame, evidence: pl.DataFrame, *, for_owner: bool = False
    ) -> None:
        """The owner, at the review page, sees hidden columns and removed rows, and cells as they are."""
        job, shaping = board.job, shaping_of(board)
        self._used = credentials_used(board)
        # An older folder has its tokens in it.
        self._tokens = Redactor(map(Secret.of, job.redacted()[1]))
        self._folders = FolderHider(job.sources)
        self._is_plain = for_owner or not (
            self._tokens or self._folders or evidence["url"].str.starts_with("file:").any()
        )
        self.columns = set(table.columns)
        self.removes_rows = not for_owner and bool(shaping.where or shaping.found_on or shaping.limit)
        self.withholds = self.removes_rows or (not for_owner and any(column.hidden for column in job.columns))
        self.evidence, self.withheld_inputs = evidence, evidence.select("row", "column", len=0).clear()
        self._names: list[str] = []
        self._trimmed: dict[tuple[str, str], str] = {}
        if self.withholds:
            self._withhold(board, shaping)

    @property
    def shows_model_remarks(self) -> bool:
        """A model may repeat anything that it was shown."""
        local = bool(self._folders)
        return self._used.is_complete and not (self.withholds or self._used.origins or local)

    def shows_surroundings(self, url: str) -> bool:
        return not (self.withholds or self._used.may_be_private(url))

    def address(self, url: str) -> str:
        return without_tokens(url) if self._used.may_be_private(url) else url

    def quote(self, quote: str, text: str) -> str:
        """The quote of the value `text`, without the withheld values that it also spans."""
        return self._trimmed.get((quote, text), quote)

    def data(self, data: _Data) -> _Data:
        """Cells and claims, without tokens and folders."""
        return data if self._is_plain else map_texts(data, self._value)

    def remarks(self, texts: Sequence[str]) -> list[str]:
        """Notes, titles and reasons, which may name anything that the run came across."""
        hidden = []
        for text, names in zip(texts, _found_in(texts, self._names), strict=True):
            for name in sorted(set(names), key=len, reverse=True):
                text = re.sub(rf"(?<![\w/]){re.escape(name)}(?![\w/])", _GAP, text)
            hidden.append(without_folders(without_tokens(self._folders.hide(self._tokens.text(text)))))
        return hidden

    def _value(self, text: str) -> str:
        # A path that a page states is data.
        return self._folders.hide(text) if text.startswith("file://") else self._tokens.text(text)

    def _withhold(self, board: Board, shaping: Shaping) -> None:
        job, read = board.job, merge(board, shaping.prefer).evidence
        computed = [each.name for each in shaping.compute]
        is_input = pl.col("column").is_in(computed)
        shown = self.evidence.filter(~is_input)
        # A computed cell cites its inputs, whichever column or row they are from.
        is_shown = pl.struct(_CLAIM).is_in(shown.select(pl.struct(_CLAIM)).to_series().implode())
        self.withheld_inputs = self.evidence.filter(~is_shown).group_by("row", "column").len()
        self.evidence = self.evidence.filter(is_shown)
        withheld = read.join(shown, ["column", *_CLAIM], "anti")
        self._trimmed = _trimmed(self.evidence, withheld["text"].unique().to_list())

        # A condition explains the table, unless it names a removed row.
        asked, conditions = " ".join([job.query, *job.sources]), " ".join(shaping.describe())
        keys = set(withheld["text"].filter(withheld["column"].is_in(job.key)))
        names = {*withheld["text"], *withheld["url"]} - {*shown["text"], *shown["url"], *self.columns}
        self._names = [
            name
            for name in names
            if len(name) > 2 and any(map(str.isalpha, name)) and name not in asked
            if name in keys or name not in conditions
        ]


def _trimmed(evidence: pl.DataFrame, values: list[str]) -> dict[tuple[str, str], str]:
    # A link's quote is a part of its value.
    cited = [(squash(quote), text) for quote, text in evidence.select("quote", "text").unique().iter_rows()]
    parts = {(quote, text): quote.partition(text) for quote, text in cited if text and quote not in text}
    sides = list({side for before, _, after in parts.values() for side in (before, after)})
    hidden = {}
    for side, found in zip(sides, _found_in(sides, [squash(value) for value in values]), strict=True):
        pattern = "|".join(map(re.escape, sorted(set(found), key=len, reverse=True)))
        hidden[side] = re.sub(pattern, _GAP, side) if found else side
    return {pair: hidden[before] + text + hidden[after] for pair, (before, text, after) in parts.items()}


def _found_in(texts: Sequence[str], values: list[str]) -> list[list[str]]:
    """The values that each text holds. There can be a million of either."""
    values = list(filter(None, values))
    if not (texts and values):
        return [[] for _ in texts]
    whole = pl.Series([text.encode(errors="replace").decode() for text in texts])
    return whole.str.extract_many(values, overlapping=True).to_list()
