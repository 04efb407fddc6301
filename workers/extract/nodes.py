"""The kinds of node in a parsed page, and the whitespace in their text."""

import re

from selectolax.lexbor import LexborNode

Node = LexborNode
TEXT = "-text"
BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tbody "
    "td tfoot th thead tr ul".split()
)
NEVER_SHOWN = frozenset(
    ["script", "style", "template", "noscript", "svg", "iframe", "rt", "rp", "datalist", "-comment"]
)
CELL_ROLES = frozenset(["cell", "gridcell", "columnheader", "rowheader"])
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def squash(text: str) -> str:
    return " ".join((text if text.isascii() else _INVISIBLE.sub("", text)).split())
