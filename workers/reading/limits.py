"""The markup that would take too long or too much memory to read."""

import re

MAX_DEPTH = 10_000
MAX_CELLS = 5_000_000

_TAG = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style)\b.*?(?:</\1|\Z)|(/?)([a-z][^\s/<>]*)(?:[^<>]*(/)>)?)",
    re.IGNORECASE | re.DOTALL,
)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())  # noqa: SIM905
# Opening one of these closes the one before it, unless a container was opened in between.
_SIBLINGS = {"th": "td", "dt": "dd"} | {t: t for t in ("td", "tr", "li", "dd", "p", "option", "a", "tbody")}
_CONTAINERS = frozenset(["table", "ul", "ol", "dl"])


class TooLarge(Exception):
    pass


def check_depth(html: str) -> None:
    """The parser's time grows with the square of the depth, so this must come before it."""
    if len(html) < 3 * MAX_DEPTH or html.count("<") <= MAX_DEPTH:
        return
    stack: list[str] = []
    depths: dict[str, list[int]] = {}
    containers = [-1]
    for match in _TAG.finditer(html):
        _, closing, name, empty = match.groups()
        # Only drawings have tags that close themselves.
        if not name or (name := name.lower()) in _VOID or (empty and depths.get("svg")):
            continue
        name = _SIBLINGS.get(name, name)
        opened = depths.setdefault(name, [])
        if opened and (closing or (name in _SIBLINGS and opened[-1] > containers[-1])):
            depth = opened[-1]
            while len(stack) > depth:
                depths[stack.pop()].pop()
            while containers[-1] >= depth:
                containers.pop()
        if not closing:
            if name in _CONTAINERS:
                containers.append(len(stack))
            opened.append(len(stack))
            stack.append(name)
            if len(stack) > MAX_DEPTH:
                raise TooLarge(f"its elements are nested over {MAX_DEPTH:,} deep")
