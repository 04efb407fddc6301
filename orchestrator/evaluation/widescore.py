"""A table against a gold table, step for step as WideSearch's own scorer joins and counts them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from orchestrator.evaluation.meaning import as_text
from orchestrator.evaluation.rules import EMPTY, Rule, as_pandas_reads
from orchestrator.evaluation.score import Miss, Score, cell_miss, repeats_note


class WideCell(NamedTuple):
    shown: str  # as the table writes it
    read: str  # as the benchmark reads it

    @property
    def filled(self) -> str | None:
        return None if self.read == EMPTY else self.shown


WideRow = Mapping[str, WideCell]


@dataclass
class Rulings:
    """What a model has decided."""

    keys: dict[tuple[str, str], str] = field(default_factory=dict)  # column, spelling: the gold spelling
    cells: dict[tuple[str, str, str], bool] = field(default_factory=dict)  # column, got, wanted: is it right


def read_rows(rows: Sequence[Mapping[str, str]], names: Sequence[str]) -> list[WideRow]:
    read = {name: as_pandas_reads([row[name] for row in rows]) for name in names}
    return [
        {name: WideCell(as_text(row[name]), read[name][index]) for name in names}
        for index, row in enumerate(rows)
    ]


def score_wide(
    rows: Sequence[WideRow],
    gold: Sequence[WideRow],
    key: Sequence[str],
    rules: Mapping[str, Rule],
    rulings: Rulings,
) -> Score:
    """Repeats go before keys are normalised, and every pair that then shares a key counts."""

    def spelling(row: WideRow) -> tuple[str, ...]:
        return tuple(row[name].shown for name in key)

    def identity(row: WideRow, aligned: Mapping[tuple[str, str], str]) -> tuple[str, ...]:
        return tuple(rules[name].prepare(aligned.get((name, row[name].read), row[name].read)) for name in key)

    found, wanted = _without_repeats(rows, key), _without_repeats(gold, key)
    notes = repeats_note("table", len(rows) - len(found)) + repeats_note(
        "gold table", len(gold) - len(wanted)
    )
    partners = defaultdict(list)
    for row in found:
        partners[identity(row, rulings.keys)].append(row)

    misses: list[Miss] = []
    unjudged: list[Miss] = []
    right_rows = right_items = 0
    for truth in wanted:
        if not (joined := partners.get(identity(truth, {}), [])):
            misses.append(Miss("missing_row", spelling(truth)))
        for row in joined:
            verdicts = {
                name: [True] if name in key else _verdicts(name, rule, row[name], truth[name], rulings)
                for name, rule in rules.items()
            }
            right_items += sum(each.count(True) for each in verdicts.values())
            right_rows += all(map(all, verdicts.values()))
            for name, each in verdicts.items():
                if not all(each):
                    miss = cell_miss(spelling(truth), name, row[name].filled, truth[name].filled)
                    (unjudged if None in each else misses).append(miss)
    known = {identity(truth, {}) for truth in wanted}
    misses += [Miss("extra_row", spelling(row)) for row in found if identity(row, rulings.keys) not in known]
    notes += [
        f"{name}: equal cells count as wrong. The benchmark types each column as a whole, so one empty cell "
        "turns 2019 into 2019.0."
        for name in dict.fromkeys(miss.column for miss in misses if miss.got and miss.got == miss.wanted)
    ]
    is_perfect = 0 < right_rows == len(found) == len(wanted) and right_items == right_rows * len(rules)
    # The benchmark also accepts equal tables, but aligning a key adds a column to one of them.
    is_equal = not any(rules[name].aligns_keys for name in key) and (
        _prepared(found, rules) == _prepared(wanted, rules)
    )
    counts = len(found), len(wanted), len(rules), right_rows, right_items
    return Score(*counts, misses, unjudged, notes, ruled_success=is_perfect or is_equal)


def _prepared(rows: Sequence[WideRow], rules: Mapping[str, Rule]) -> Counter[tuple[str, ...]]:
    return Counter(tuple(rule.prepare(row[name].read) for name, rule in rules.items()) for row in rows)


def _without_repeats(rows: Sequence[WideRow], key: Sequence[str]) -> list[WideRow]:
    firsts: dict[tuple[str, ...], WideRow] = {}
    for row in rows:
        firsts.setdefault(tuple(row[name].read for name in key), row)
    return list(firsts.values())


def _verdicts(name: str, rule: Rule, got: WideCell, wanted: WideCell, rulings: Rulings) -> list[bool | None]:
    if got.filled is None and any(map(str.isalnum, wanted.filled or "")):
        ruling: bool | None = False  # no model is needed to see that a value is missing
    else:
        ruling = rulings.cells.get((name, got.filled or "", wanted.filled or ""))
    return [ruling if verdict is None else verdict for verdict in rule.verdicts(got.read, wanted.read)]
