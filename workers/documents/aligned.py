"""Tables that only the alignment of their text shows."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise

from workers.documents.lines import Line, Rule, Word, overlap
from workers.documents.markup import Cell, Cells, Grid, Span, is_amount, is_figure
from workers.documents.side_by_side import split_lines

_MAX_HEADER_LINES = 6
_MAX_LONE_LINES = 4


def find_aligned(lines: list[Line], rules: list[Rule], at: str) -> Iterator[Line | Grid]:
    """The lines in reading order, with tables in the place of those that form one."""
    done = index = 0
    while index < len(lines):
        if len(lines[index].phrases) < 2:
            index += 1
            continue
        end = _end_of_run(lines, index)
        run = lines[index:end]
        if _opens_with_sentence(run, first_on_page=index == 0):
            index += 1
            continue
        if _is_prose(run):
            yield from lines[done:index]
            yield from _column_by_column(run)
        elif sides := split_lines(run, _columns(run), rules):
            yield from lines[done:index]
            for side in sides:
                yield from find_aligned(side, rules, at)
        else:
            start = index
            while start > done and _is_upper_header(lines[start - 1], lines[start], run, rules):
                start -= 1
            yield from lines[done:start]
            yield _grid(lines[start:end], index - start, rules, at)
        done = index = end
    yield from lines[done:]


def _end_of_run(lines: list[Line], start: int) -> int:
    end, model = start + 1, lines[start]
    for index in range(start + 1, len(lines)):
        line, above = lines[index], lines[index - 1]
        gap = (line.top - above.bottom) / max(line.size, 1)
        if gap > 2.2 or index - end > _MAX_LONE_LINES:
            break
        if len(line.phrases) > 1:
            if index > start + 1 and gap > 0.9 and _opens_table(line, model):
                break
            end, model = index + 1, line if len(line.phrases) >= len(model.phrases) else model
        elif line.size > 1.15 * model.size or (
            line.left < model.phrases[0].right and line.right > model.phrases[1].left + line.size
        ):
            # A heading or a sentence, unless it is a row of the table that runs across its columns.
            if line.size > 1.15 * model.size or len(line.text) > 45 or gap > 0.9:
                break
        elif index == end and gap < 0.6:
            wraps = gap < 0 or line.left > model.phrases[0].right or line.text[0].islower()
            end += wraps
    return end


def _opens_table(line: Line, model: Line) -> bool:
    return _has_amount(model) and not any(is_figure(phrase.text) for phrase in line.phrases)


def _has_amount(line: Line) -> bool:
    return any(is_amount(phrase.text) for phrase in line.phrases)


def _opens_with_sentence(run: list[Line], first_on_page: bool) -> bool:
    """A numbered title, or a justified line with one wide space, only looks like a row."""
    long = [phrase for phrase in run[0].phrases if phrase.text.count(" ") >= 6]
    if not long or len(run[0].phrases) > 2:
        return False
    usual = sorted(run, key=lambda line: len(line.phrases))[len(run) // 2]
    across = sum(overlap(long[-1].span, phrase.span) > 0 for phrase in usual.phrases)
    return across > 1 or len(usual.phrases) > 3 or (len(run) < 3 and not first_on_page)


def _is_prose(run: list[Line]) -> bool:
    rows = [line.phrases for line in run if len(line.phrases) > 1]
    wordy = sum(all(phrase.text.count(" ") >= 4 for phrase in row) for row in rows)
    return 2 * wordy > len(rows)


def _column_by_column(run: list[Line]) -> list[Line]:
    columns = _columns(run)
    placed = [(_under(phrase.span, columns)[0], phrase) for line in run for phrase in line.phrases]
    return [Line([phrase]) for _, phrase in sorted(placed, key=lambda pair: pair[0])]


def _rules_between(upper: Line, lower: Line, rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if upper.middle < rule.y < lower.middle]


def _is_full(rule: Rule, run: list[Line]) -> bool:
    left, right = min(line.left for line in run), max(line.right for line in run)
    return overlap((rule.left, rule.right), (left, right)) > 0.9 * (right - left)


def _is_upper_header(line: Line, below: Line, run: list[Line], rules: list[Rule]) -> bool:
    if below.top - line.bottom > 1.5 * line.size or line.left < run[-1].phrases[0].right:
        return False
    if between := _rules_between(line, below, rules):
        return not any(_is_full(rule, run) for rule in between)
    boxed = any(0 < line.middle - rule.y < 3 * line.size and _is_full(rule, run) for rule in rules)
    short = line.right - line.left < (below.right - below.left) / 3
    return boxed or (short and below.top - line.bottom < 0.6 * line.size and line.size <= 1.05 * below.size)


def _header_height(run: list[Line], least: int, rules: list[Rule]) -> tuple[int, bool]:
    """The number of header lines, and whether anything but their place marks them as such."""
    opening = run[: _MAX_HEADER_LINES + 1]
    ruled = [
        height
        for height, pair in enumerate(pairwise(opening), 1)
        if any(_is_full(rule, run) for rule in _rules_between(*pair, rules))
    ]
    # A rule under every row marks none of them, and one over a total is not the header's.
    if (
        ruled
        and ruled[0] + 1 not in ruled
        and (ruled[0] == 1 or not all(map(_has_amount, run[1 : ruled[0]])))
    ):
        return ruled[0], True
    bold = next((height for height, line in enumerate(opening) if not line.bold), 0)
    figures = next((height for height, line in enumerate(opening) if _has_amount(line)), None)
    if bold > least:
        return min(bold, figures or bold), True
    if figures is not None and figures <= least:
        return figures, False
    # More lines belong to the header only while they cannot be rows: the first column starts once.
    height = least + 1
    while figures and height < figures and len(run[height].phrases) > 1:
        if all(line.left < run[figures].phrases[0].right for line in run[height - 1 : height + 1]):
            break
        height += 1
    return height, False


def _columns(lines: list[Line]) -> list[Span]:
    columns: list[Span] = []
    for line in sorted(lines, key=lambda line: -len(line.phrases)):
        if len(line.phrases) == 1 and columns:
            break
        hits = [[x for x, column in enumerate(columns) if overlap(p.span, column) > 0] for p in line.phrases]
        for phrase, hit in zip(line.phrases, hits, strict=True):
            if not hit:
                columns.append(phrase.span)
            elif len(hit) == 1:
                left, right = columns[hit[0]]
                columns[hit[0]] = min(left, phrase.left), max(right, phrase.right)
        columns.sort()
    return columns


def _under(span: Span, columns: list[Span]) -> list[int]:
    """The columns that a span covers, or else the nearest."""
    hits = [x for x, column in enumerate(columns) if overlap(span, column) > 0]
    return hits or [max(range(len(columns)), key=lambda x: overlap(span, columns[x]))]


def _grid(run: list[Line], upper: int, rules: list[Rule], at: str) -> Grid:
    height, marked = _header_height(run, upper, rules)
    head, body = run[:height], run[height:]
    columns = _columns(body if any(len(line.phrases) > 1 for line in body) else run)
    names = head[-1].phrases if head else []
    for name in names:
        nearest = columns[_under(name.span, columns)[0]]
        # A column that is empty in every row shows only in its header.
        if overlap(name.span, nearest) <= 0 and any(overlap(other.span, nearest) > 0 for other in names):
            columns = sorted([*columns, name.span])
    rows = _banded(body, columns, rules, at) or _body(body, columns, at)
    return Grid(_head(run, height, columns, rules, at), rows, "", columns, marked)


def _banded(lines: list[Line], columns: list[Span], rules: list[Rule], at: str) -> list[Cells]:
    """Where a rule parts each row from the next, all lines between two rules are one row."""
    near = [rule for rule in rules if lines and lines[0].middle < rule.y < lines[-1].middle]
    cuts = sorted(rule.y for rule in near if _is_full(rule, lines))
    bands = [list(band) for _, band in groupby(lines, lambda line: bisect(cuts, line.middle))]
    if len(bands) < 3 or len(bands) == len(lines):
        return []
    rows = []
    for band in bands:
        placed = [(phrase, under[:1]) for line in band for phrase, under in _one_each(line, columns)]
        amounts = [under[0] for phrase, under in placed if is_amount(phrase.text)]
        if len(set(amounts)) < len(amounts) or sum(len(line.phrases) == len(columns) for line in band) > 1:
            return []
        rows.append(_row(placed, len(columns), at))
    return rows


def _row(placed: list[tuple[Word, list[int]]], width: int, at: str) -> Cells:
    row = [Cell(at=at) for _ in range(width)]
    for phrase, under in placed:
        cell = row[under[0]]
        cell.text, cell.bold = f"{cell.text} {phrase.text}".strip(), phrase.bold
        row[under[0] : under[-1] + 1] = [cell] * (under[-1] - under[0] + 1)
    return row


def _head(run: list[Line], height: int, columns: list[Span], rules: list[Rule], at: str) -> list[Cells]:
    rows: list[Cells] = []
    for y, line in enumerate(run[:height]):
        if y + 1 < height:
            underlines = [
                r for r in rules if 0 < r.y - line.middle < 1.3 * line.size and not _is_full(r, run)
            ]
            placed = [(p, _spanned(p, line, run[height - 1], underlines, columns)) for p in line.phrases]
        else:
            placed = _one_each(line, columns)
        row = _row(placed, len(columns), at)
        for cell in dict.fromkeys(row) if rows else ():
            slots = [x for x, each in enumerate(row) if each is cell]
            top = rows[-1][slots[0]]
            # Over the same columns, it is one header on two lines.
            if top.text and slots == [x for x, each in enumerate(rows[-1]) if each is top]:
                top.text = f"{top.text} {cell.text}".strip()
                row[slots[0] : slots[-1] + 1] = [top] * len(slots)
        rows.append(row)
    return rows


def _spanned(phrase: Word, line: Line, names: Line, underlines: list[Rule], columns: list[Span]) -> list[int]:
    """The columns of an upper header: those that its underline covers, or that it is centred over."""
    for rule in underlines:
        span = rule.left + 2, rule.right - 2
        if [other for other in line.phrases if overlap(other.span, span) > 0] == [phrase]:
            return _under(span, columns)
    under = _under(phrase.span, columns)
    texts = [name.text for name in names.phrases]
    flush = any(abs(name.right - phrase.right) < 0.5 < abs(name.left - phrase.left) for name in names.phrases)
    single = len(under) == 1 and overlap(phrase.span, columns[under[0]]) > 0
    # Names that repeat are told apart by what spans them; a line that only continues a name is flush with it.
    if single and (len(set(texts)) == len(texts) or flush):
        return under
    centre = sum(phrase.span) / 2
    others = [sum(other.span) / 2 for other in line.phrases]
    own = [
        x
        for x, column in enumerate(columns)
        if x and min(others, key=lambda other: abs(other - sum(column) / 2)) == centre
    ]
    if len(line.phrases) > 1 and under[0] in own:
        return own
    centred = [
        list(range(first, last + 1))
        for first in own
        for last in own
        if first <= last and abs((columns[first][0] + columns[last][1]) / 2 - centre) < 1.5 * phrase.size
    ]
    return max(centred, key=len, default=under)


def _one_each(line: Line, columns: list[Span]) -> list[tuple[Word, list[int]]]:
    if len(line.phrases) == len(columns):
        return [(phrase, [x]) for x, phrase in enumerate(line.phrases)]
    return [(phrase, _under(phrase.span, columns)) for phrase in line.phrases]


def _body(lines: list[Line], columns: list[Span], at: str) -> list[Cells]:
    rows: list[Cells] = []
    margins = sorted({round(line.left / 3) for line in lines if line.left < columns[0][1]})
    carried = ""
    for y, line in enumerate(lines):
        row = _row([(p, u[:1]) for p, u in _one_each(line, columns)], len(columns), at)
        filled = [cell for cell in row if cell.text]
        below = lines[y + 1 : y + 3]
        close = bool(rows) and line.top - lines[y - 1].bottom < 0.6 * line.size
        if filled == row[:1] and len(row) > 1:
            indented = [other.left > line.left + 2 for other in below]
            if below and below[0].text[0].islower() and not line.text[0].islower() and any(indented[:1]):
                carried = f"{carried}{line.text} "
                continue
            if close and not line.bold and _continues(line, lines[y - 1], rows[-1], below):
                rows[-1][0].text += " " + line.text
                continue
            if line.bold or line.text.endswith(":") or (below and all(indented)):
                row = row[:1] * len(row)
        elif close and not row[0].text and len(filled) < max(len(row) - 1, 2) and not _has_amount(line):
            for top, cell in zip(rows[-1], row, strict=True):
                top.text = f"{top.text} {cell.text}".strip()
            continue
        row[0].text, carried = carried + row[0].text, ""
        # Centred or right-aligned text has many margins, and they mean nothing.
        if row[0].text and len(margins) <= 5 and not is_figure(row[0].text):
            row[0].indent = sum(margin < round(line.left / 3) for margin in margins)
        rows.append(row)
    return rows


def _continues(line: Line, above: Line, row: Cells, below: list[Line]) -> bool:
    """Whether a line in the first column alone is the rest of the name above it."""
    hangs = line.left > above.left + 2 and all(other.left < line.left - 2 for other in below[:1])
    return hangs or (line.text[0].islower() and not row[0].text[:1].islower())
