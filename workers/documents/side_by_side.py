"""Tables that are printed beside each other."""

from dataclasses import replace

from workers.documents.lines import Line, Rule, overlap
from workers.documents.markup import Block, Grid, Span, is_amount, is_figure


def split_lines(run: list[Line], columns: list[Span], rules: list[Rule]) -> list[list[Line]]:
    """The lines of the left and of the right table. Empty if nothing shows that there are two."""
    # Rows that go on from the page before are left whole, to be joined to their header.
    if len(run) < 3 or any(is_amount(phrase.text) for phrase in run[0].phrases):
        return []
    gaps = {x: columns[x][0] - columns[x - 1][1] for x in range(2, len(columns) - 1)}
    for x in sorted(gaps, key=lambda x: -gaps[x]):
        edge = columns[x][0] - gaps[x] / 2
        pairs = [_halves(line, edge) for line in run]
        left, right = ([half for pair in pairs if (half := pair[side])] for side in (0, 1))
        if len(left) < 2 or len(right) < 2 or max(h.right for h in left) >= min(h.left for h in right):
            continue
        is_wide = all(gaps[x] > 1.3 * gap for other, gap in gaps.items() if other != x)
        opens_with_names = 2 * sum(not is_figure(line.phrases[0].text) for line in right[1:]) > len(right) - 1
        repeats = any(a and b and len(a.phrases) > 1 and a.text == b.text for a, b in pairs[:2])
        if (opens_with_names or repeats) and (
            _have_own_rules(left, right, rules)
            or _have_own_titles(left, right, is_wide)
            or _are_out_of_step(pairs, x, len(columns) - x, is_wide)
        ):
            return [left, right]
    return []


def _halves(line: Line, edge: float) -> tuple[Line | None, Line | None]:
    left = [phrase for phrase in line.phrases if phrase.left < edge]
    right = line.phrases[len(left) :]
    return Line(left) if left else None, Line(right) if right else None


def _have_own_rules(left: list[Line], right: list[Line], rules: list[Rule]) -> bool:
    spans = [(min(line.left for line in side), max(line.right for line in side)) for side in (left, right)]
    top, bottom = left[0].top - left[0].size, max(left[-1].bottom, right[-1].bottom) + left[-1].size
    covered = {
        tuple(overlap((rule.left, rule.right), span) > 0.9 * (span[1] - span[0]) for span in spans)
        for rule in rules
        if top < rule.y < bottom
    }
    return {(True, False), (False, True)} <= covered and (True, True) not in covered


def _have_own_titles(left: list[Line], right: list[Line], is_wide: bool) -> bool:
    """Headers over groups of columns look the same, but are no larger, and have no gutter between them."""
    return all(
        len(title.phrases) == 1 < len(head.phrases)
        and (title.size > 1.1 * head.size or (is_wide and title.left < head.left + 2))
        for title, head in (left[:2], right[:2])
    ) and any(len(line.phrases) > 1 for line in left[2:])


def _are_out_of_step(
    pairs: list[tuple[Line | None, Line | None]], left_width: int, right_width: int, is_wide: bool
) -> bool:
    """Whole rows of one side with nothing beside them: on both sides, or at the end of the longer table."""
    left_only = [bool(a and not b and len(a.phrases) == left_width) for a, b in pairs]
    right_only = [bool(b and not a and len(b.phrases) == right_width) for a, b in pairs]
    # The second lines of long cells stand alone too, but hold no amounts.
    counted = [any(is_amount(p.text) for half in pair if half for p in half.phrases) for pair in pairs]
    lefts, rights = (
        [a and b for a, b in zip(side, counted, strict=True)] for side in (left_only, right_only)
    )
    if sum(lefts) > 1 and sum(rights) > 1:
        return True
    has_amounts = all(
        any(is_amount(phrase.text) for pair in pairs if (half := pair[side]) for phrase in half.phrases)
        for side in (0, 1)
    )
    # In one table, the last columns may just be empty, but then seldom in the last rows alone.
    return has_amounts and any(
        side[-1]
        and side == sorted(side)
        and (sum(side) > 1 or side is rights)
        and (is_wide or side is rights)
        for side in (lefts, rights)
    )


def take_titles(boxed: list[tuple[float, Grid]], lines: list[Line]) -> list[Line]:
    """Gives boxed tables that start level their titles, which share one line. Returns the other lines."""
    for top, _ in boxed:
        level = sorted((grid for y, grid in boxed if abs(y - top) < 5), key=lambda grid: grid.columns[0])
        above = max(
            (line for line in lines if line.bottom < top + 1), key=lambda line: line.top, default=None
        )
        if above and len(above.phrases) == len(level) > 1 and top - above.bottom < 3 * above.size:
            pairs = list(zip(above.phrases, level, strict=True))
            spans = [(title.span, (grid.columns[0][0], grid.columns[-1][1])) for title, grid in pairs]
            if not level[0].caption and all(overlap(*pair) > 0 for pair in spans):
                for title, grid in pairs:
                    grid.caption = title.text
                lines = [line for line in lines if line is not above]
    return lines


def unfolded(blocks: list[Block]) -> list[Block]:
    """A list that is set in several strips, each under the same header, becomes one strip."""
    return [_as_one_strip(block) if isinstance(block, Grid) else block for block in blocks]


def _as_one_strip(grid: Grid) -> Grid:
    names = [cell.text for cell in grid.head[0]] if len(grid.head) == 1 else []
    for width in range(2, len(names) // 2 + 1):
        if len(set(names[:width])) == width and names == names[:width] * (len(names) // width):
            body = []
            for page in dict.fromkeys(row[0].at for row in grid.body):
                rows = [row for row in grid.body if row[0].at == page]
                body += [row[x : x + width] for x in range(0, len(names), width) for row in rows]
            filled = [row for row in body if any(cell.text for cell in row)]
            return replace(grid, head=[grid.head[0][:width]], body=filled, columns=grid.columns[:width])
    return grid
