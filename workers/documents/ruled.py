"""Tables whose cells are drawn as boxes."""

from bisect import bisect_right
from itertools import pairwise

from workers.documents.lines import Line, Word, lines_of
from workers.documents.markup import Cell, Cells, Grid, is_figure
from workers.documents.sheets import header_height

Box = tuple[float, float, float, float]  # left, top, right, bottom


def ruled_grid(boxes: list[Box], words: list[Word], at: str) -> Grid | None:
    """`words` are those within the boxes. None for a frame or a chart."""
    xs = sorted({x for box in boxes for x in (box[0], box[2])})
    ys = sorted({y for box in boxes for y in (box[1], box[3])})
    rows = [[Cell(at=at) for _ in xs[1:]] for _ in ys[1:]]
    for left, top, right, bottom in boxes:
        first, last, cell = xs.index(left), xs.index(right), Cell(at=at)
        for row in rows[ys.index(top) : ys.index(bottom)]:
            row[first:last] = [cell] * (last - first)
    inside: dict[Cell, list[Word]] = {}
    for word in words:
        y = min(bisect_right(ys, (word.top + word.bottom) / 2), len(rows)) - 1
        x = min(bisect_right(xs, sum(word.span) / 2), len(xs) - 1) - 1
        inside.setdefault(rows[y][x], []).append(word)
    lines = {cell: lines_of(found) for cell, found in inside.items()}
    for cell, found in lines.items():
        cell.text, cell.bold = " ".join(line.text for line in found), all(line.bold for line in found)
    # Double rules leave empty rows and columns between them.
    starts = {row.index(cell) for row in rows for cell in row if cell.text}
    used = [x for x in range(len(xs) - 1) if x in starts]
    rows = [[row[x] for x in used] for row in rows]
    rows = [row for y, row in enumerate(rows) if any(c.text and not (y and c in rows[y - 1]) for c in row)]
    if len(used) < 2 or 4 * len(lines) < len(boxes):
        return None
    if len(rows) == 1:
        rows = _unstack(rows[0], lines, alone=True)
    height = header_height(rows)
    body = [each for row in rows[height:] for each in _unstack(row, lines, len(rows) - height == 1)]
    _mark_indents(body, lines)
    columns = list(pairwise(xs))
    marked = height > 1 or (height == 1 and all(cell.bold for cell in rows[0] if cell.text))
    return Grid(rows[:height], body, "", [columns[x] for x in used], marked)


def _mark_indents(body: list[Cells], lines: dict[Cell, list[Line]]) -> None:
    starts = {row[0]: lines[row[0]][0] for row in body if lines.get(row[0]) and not is_figure(row[0].text)}
    margins = sorted({round(line.left / 3) for line in starts.values()})
    middles = {round((line.left + line.right) / 6) for line in starts.values()}
    ends = {round(line.right / 3) for line in starts.values()}
    # The margins of centred or right-aligned text mean nothing.
    if len(margins) <= min(5, len(middles), len(ends)):
        for cell, line in starts.items():
            cell.indent = margins.index(round(line.left / 3))


def _unstack(row: Cells, lines: dict[Cell, list[Line]], alone: bool) -> list[Cells]:
    """Where only the columns are ruled, one box holds a line for each row."""
    stacks = [lines.get(cell, []) for cell in row]
    leader = stacks[0]
    for stack in stacks[1:]:
        figures = sum(is_figure(line.text) for line in stack)
        if (figures > 1 and len(leader) >= figures) or (alone and len(stack) >= len(leader) > 2):
            break
    else:
        return [row]
    beside = [line.middle for stack in stacks[1:] for line in stack]
    tops = [line.top for line in leader if any(line.top < middle < line.bottom for middle in beside)]
    rows = [[Cell(at=row[0].at) for _ in row] for _ in tops or [0]]
    for x, stack in enumerate(stacks):
        for line in stack:
            cell = rows[max(bisect_right(tops, line.middle) - 1, 0)][x]
            cell.text, cell.bold = f"{cell.text} {line.text}".strip(), line.bold
            lines.setdefault(cell, []).append(line)
    return rows
