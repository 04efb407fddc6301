"""Rows that sum other rows up. A word alone does not make one: a company may be called Total."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from workers.extract.grid import Line
from workers.extract.nodes import Node
from workers.limits.deadline import checkpoint

MAX_UNNAMED_ROWS = 300  # in longer tables, a total must say that it is one
_WORDS = (
    r"totals?|totale?s?|totaux|totali|totaal|totalt|totais|sum|summe|summa|suma|somme|soma|gesamt|insgesamt"
    r"|zusammen|ensemble|overall|razem|ogółem|celkem|spolu|összesen|yhteensä|i alt|toplam|jumlah|ukupno"
    r"|итого|всего|усього|разом|общо|σύνολο|المجموع|الإجمالي|סה[\"״]כ|कुल|รวม|tổng|计|計|계"
)
# Nothing else is called these.
_PLAIN = re.compile(
    r"\W*(?:(?:sub|grand|sous|sotto)[- ]?total\w{0,2}|total g[eé]n[eé]ral|(?:zwischen|gesamt|end)summe"
    r"|insgesamt|итого|ogółem|összesen|yhteensä|genel toplam|tổng cộng)\b"
    r"|.{0,12}(?:[合总總小総][计計]|[합소총]계)$",
    re.I,
)
_BARE = re.compile(rf"\W*(?:{_WORDS})(?:\s*\(.*\))?\W*", re.I)
_OPENS = re.compile(rf"\W*(?:{_WORDS}|all|alle)\b", re.I)
_CLOSES = re.compile(rf"\W*(?:{_WORDS}|sub-?total)\W*", re.I)
_CLASS = re.compile(r"(?<![a-z])(?:(?:sub|grand)?totals?|sum|summe)(?![a-z])", re.I)
_FIGURE = re.compile(r"[^\w(−-]{0,3}([(−-])?[^\w]{0,2}(\d[\d.,' \xa0\u202f]{0,20})[^\d]{0,6}")
_DECIMALS = re.compile(r"[.,](\d\d?|\d{4,})$")
_LETTER = re.compile(r"[^\W\d_]")


class _Column(NamedTuple):
    values: list[float | None]
    sums: list[float]  # of the rows before each row
    step: float  # what the figures are rounded to

    def adds_up(self, row: int, start: int, end: int) -> bool:
        value = self.values[row]
        if not value:
            return False
        slack = min(self.step * (end - start) / 2, abs(value) / 500)
        return abs(self.sums[end] - self.sums[start] - value) <= slack + 1e-6

    def summed_runs(self) -> Iterator[tuple[int, int, int]]:
        """Each row, with the start and end of a run next to it that it is the sum of.

        The search takes the sums to rise, so among losses it finds only the sum of all the other rows.
        """
        sums, count = self.sums, len(self.values)
        for row, value in enumerate(self.values):
            if not value:
                continue
            start = bisect_left(sums, sums[row] - value * 1.002, 0, row)
            end = bisect_left(sums, sums[row + 1] + value * 0.998, row + 1, count)
            runs = [(start, row), (row + 1, end)]
            if row in (0, count - 1):
                runs.append((0, row) if row else (1, count))
            for start, end in runs:
                if end - start > 1 and self.adds_up(row, start, end):
                    yield row, start, end
                    # Small figures at its far end are within the rounding, so its length is not certain.
                    for more in (1, 2):
                        other = (start + more, end) if end == row else (start, end + more)
                        if other[1] <= count and other[1] - other[0] > 1 and self.adds_up(row, *other):
                            yield row, *other


def total_rows(lines: Sequence[Line], anchors: Sequence[Node]) -> set[int]:
    """The numbers of the rows that are totals or subtotals."""
    if len(lines) < 3:
        return set()
    labels = list(map(_label, lines))
    named = [at for at, label in enumerate(labels) if _is_named(label)]
    # In a table of totals, such as a list of statistics, each is a record.
    if 2 * len(named) > len(lines) or not (named or 3 < len(lines) <= MAX_UNNAMED_ROWS):
        return set()
    columns = list(_figure_columns(lines))
    if not columns:
        return set()
    totals = {at for at in named if _is_named_total(at, labels[at], lines, anchors, columns)}
    if len(lines) <= MAX_UNNAMED_ROWS:
        totals |= _unnamed(lines, anchors, columns)
    # A grand total adds up only once the subtotals are out of the way.
    if totals:
        kept = [at for at in range(len(lines)) if at not in totals]
        rest = total_rows([lines[at] for at in kept], [anchors[at] for at in kept])
        totals |= {kept[at] for at in rest}
    return totals


def may_be_total(line: Sequence[Node | None]) -> bool:
    """In a long table."""
    return _is_named(_label(line))


def _is_named(label: str) -> bool:
    """By its first word or its last."""
    return bool(_OPENS.match(label) or _CLOSES.fullmatch(label.rpartition(" ")[2]) or _PLAIN.match(label))


def _text(cell: Node | None) -> str:
    return "" if cell is None else cell.text().strip()


def _label(line: Sequence[Node | None]) -> str:
    for cell in line[:3]:
        if _LETTER.search(text := _text(cell)):
            return " ".join(text[:80].split())
    return ""


def _figure(text: str) -> tuple[float, int] | None:
    """Roughly read, with its decimals: only sums depend on it."""
    if text.isdecimal() and len(text) < 20:
        return float(text), 0
    figure = _FIGURE.fullmatch(text)
    if figure is None:
        return None
    decimals = _DECIMALS.search(figure[2].strip())
    places = len(decimals[1]) if decimals else 0
    return int(re.sub(r"\D", "", figure[2])) / 10**places * (-1 if figure[1] else 1), places


def _figure_columns(lines: Sequence[Line]) -> Iterator[_Column]:
    probes = lines[:: max(len(lines) // 3, 1)]
    for index in range(len(lines[0])):
        checkpoint()
        if not any(_figure(_text(line[index])) for line in probes):
            continue
        figures = [_figure(_text(line[index])) for line in lines]
        read = [figure for figure in figures if figure]
        if 2 * len(read) > len(lines):
            values = [figure[0] if figure else None for figure in figures]
            step = next((size for size in (1000, 100, 10) if all(value % size == 0 for value, _ in read)), 0)
            sums = list(accumulate((value or 0.0 for value in values), initial=0.0))
            yield _Column(values, sums, step or 10.0 ** -max(places for _, places in read))


def _runs(row: int, count: int, least: int) -> Iterator[tuple[int, int]]:
    """The stretches of rows that end just above the row, or begin just below it."""
    yield from ((start, row) for start in range(row - least, -1, -1))
    yield from ((row + 1, end) for end in range(row + 1 + least, count + 1))


def _is_named_total(
    row: int, label: str, lines: Sequence[Line], anchors: Sequence[Node], columns: list[_Column]
) -> bool:
    checkpoint()
    own = [column for column in columns if column.values[row] is not None]
    if not own:
        return False
    is_bare = bool(_BARE.fullmatch(label))
    if _PLAIN.match(label) or (is_bare and label.endswith((":", "："))):
        return True
    is_edge = row in (0, len(lines) - 1)
    if _is_set_apart(row, lines, anchors) and (is_bare or is_edge):
        return True
    if is_bare and is_edge and _lacks_words(row, lines):
        return True
    # A record has words and a rank where the others do. Small figures add up by chance.
    is_record = _has_more_words(lines[row]) and not _lacks_words(row, lines)
    for start, end in _runs(row, len(lines), 2):
        matches = [column.values[row] or 0 for column in own if column.adds_up(row, start, end)]
        is_all = end - start == len(lines) - 1
        if matches and (is_all or (2 * len(matches) >= len(own) and not (is_record and max(matches) < 100))):
            return True
    # The rows that it sums may be on other pages too, or some may be left out.
    exceeds = (2 * (column.values[row] or 0) >= column.sums[-1] > 0 for column in own)
    return is_bare and is_edge and not is_record and len(lines) > 3 and all(exceeds)


def _unnamed(lines: Sequence[Line], anchors: Sequence[Node], columns: list[_Column]) -> set[int]:
    """As a region among its states. It must add up in most columns, and in more ways than chance allows."""
    matches: dict[tuple[int, int, int], set[float]] = defaultdict(set)
    for column in columns:
        checkpoint()
        for row, start, end in column.summed_runs():
            matches[row, start, end].add(column.values[row] or 0)
    found = set()
    for (row, start, end), sums in matches.items():
        if len(sums) < 2 and end - start < len(lines) - 1:
            continue
        if 2 * len(sums) < sum(bool(column.values[row]) for column in columns):
            continue
        digits = sum(len(f"{abs(value):.0f}".rstrip("0")) for value in sums)
        is_beyond_chance = len(sums) > 1 and digits >= 7 and end - start > 2
        if is_beyond_chance or (
            digits >= 3 and (not _label(lines[row]) or _is_set_apart(row, lines, anchors))
        ):
            found.add(row)
    return found


def _is_set_apart(row: int, lines: Sequence[Line], anchors: Sequence[Node]) -> bool:
    """By markup that most other rows lack."""
    others = [at for at in range(0, len(lines), max(len(lines) // 8, 1)) if at != row]
    for mark in _marks(lines[row], anchors[row]):
        if 2 * sum(mark in _marks(lines[at], anchors[at]) for at in others) < len(others):
            return True
    return False


def _marks(line: Line, anchor: Node) -> set[str]:
    cells = [cell for cell in line if cell is not None and _text(cell)]
    styles = " ".join(node.attributes.get("style") or "" for node in (anchor, *cells))
    marks = {
        "class": any(_CLASS.search(node.attributes.get("class") or "") for node in (anchor, *cells[:1])),
        "bold": "bold" in styles or all(cell.tag == "th" or cell.css_first("b, strong") for cell in cells),
        "span": any(a.mem_id == b.mem_id for a, b in pairwise(cells[:3])),
    }
    return {mark for mark, is_there in marks.items() if is_there}


def _has_more_words(line: Line) -> bool:
    return len({cell.mem_id for cell in line if cell and _text(cell) and not _figure(_text(cell))}) > 1


def _lacks_words(row: int, lines: Sequence[Line]) -> bool:
    """Whether it leaves a cell empty that all the other rows fill."""
    empty = (index for index, cell in enumerate(lines[row]) if not _text(cell))
    return any(all(_text(line[index]) for at, line in enumerate(lines) if at != row) for index in empty)
