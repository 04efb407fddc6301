"""Parsing HTML within the limits.

The parser cannot be stopped, and on some markup its time or memory grows with the square of the size.
A page that could be such a one is therefore parsed in a capped process first.
"""

import re

from selectolax.lexbor import SelectolaxError

from workers.extract.document import Document
from workers.extract.embedded import may_be_too_large
from workers.extract.grid import check_cells
from workers.extract.unclosed import close_records
from workers.limits.sizes import MAX_DEPTH, MAX_ELEMENTS, MAX_TOTAL_DEPTH, TooLarge
from workers.limits.subprocesses import CappedProcess, Crashed

PARSE_SECONDS = 10
PARSE_SECONDS_PER_MB = 0.5
LARGE = 500_000  # characters; below this, even one tag with nothing but attributes takes only seconds
# One of these that is left open is copied into every later paragraph, unless three like it are open already.
_FORMATTING = re.compile(r"<(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/]", re.IGNORECASE)
_MAX_COPIES = 1_000_000
_TOO_MANY = f"it has over {MAX_ELEMENTS:,} elements"

# glibc gives each parsed page's memory back to the system, and faults it in again for the next, until it has
# once freed a block as large as this. That doubles the time of parsing.
bytes(16 * 2**20)

_trials = CappedProcess()


def parse_html(url: str, html: str, *, converted: bool = False, is_tried: bool = False) -> Document:
    """Raises TooCostly. `converted` markup is rowcall's own. What `is_tried` is within the limits."""
    tags = html.count("<")
    if tags > MAX_ELEMENTS and tags - html.count("</") > MAX_ELEMENTS:
        raise TooLarge(_TOO_MANY)
    if not (converted or is_tried) and _needs_trial(html, tags):
        _try_parsing(html)
    document = Document(url, html, converted=True) if converted else _parse(url, html)
    if not is_tried:
        check_cells(document, tags)
    if may_be_too_large(html):
        _ = document.data  # refused now, rather than when a recipe first looks at it
    return document


def _try_parsing(html: str) -> None:
    try:
        reason = _trials.call(PARSE_SECONDS + PARSE_SECONDS_PER_MB * len(html) / 2**20, _past_limit, html)
    except Crashed as error:
        reason = f"the parser failed on it ({error})"
    if reason:
        raise TooLarge(reason)


def _needs_trial(html: str, tags: int) -> bool:
    if len(html) > LARGE or tags > MAX_DEPTH:
        return True
    return (tags / 2) ** 2 > _MAX_COPIES and tags * len(_FORMATTING.findall(html)) > _MAX_COPIES


def _parse(url: str, html: str) -> Document:
    document = Document(url, html)
    close_records(document.tree, html)
    return document


def _past_limit(html: str) -> str:
    """The limit that the page is past, or ""."""
    try:
        document = _parse("", html)
    except SelectolaxError as error:  # any text is HTML, so the parser fails only for want of memory
        raise MemoryError from error
    ancestors, total = [document.root.mem_id], 0
    for count, node in enumerate(document.root.traverse()):
        if count and (parent := node.parent) is not None:
            while ancestors[-1] != parent.mem_id:
                ancestors.pop()
            ancestors.append(node.mem_id)
        total += len(ancestors)
        if count >= MAX_ELEMENTS:
            return _TOO_MANY
        if len(ancestors) > MAX_DEPTH:
            return f"its elements are nested over {MAX_DEPTH:,} deep"
        if total > MAX_TOTAL_DEPTH:
            return f"the depths to which its elements are nested add up to over {MAX_TOTAL_DEPTH:,}"
    document.effects(document.root)  # applies the style sheets, which cannot be stopped either
    return ""
