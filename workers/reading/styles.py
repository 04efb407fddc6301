"""What a page's own styles hide or strike out."""

import re
from functools import lru_cache
from typing import NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

HIDES = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|(?<![\w-])font-size\s*:\s*0(?:px|pt|em|%)?\s*(?:;|!|$)",
    re.IGNORECASE,
)
STRIKES = re.compile(r"line-through", re.IGNORECASE)
_SHOWS = re.compile(r"display\s*:\s*(?!none|\s)", re.IGNORECASE)
_EMPTY_PAGE = LexborHTMLParser("")

# Linked style sheets are not fetched, so the names that the common frameworks give these effects stand in.
HIDING_CLASSES = frozenset(
    ["sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "sortkey", "d-none", "hidden"]
)
STRIKING_CLASSES = frozenset(["line-through", "strike", "strikethrough", "text-decoration-line-through"])


class StyleRules(NamedTuple):
    """Selector lists; empty when the sheet has no such rule."""

    hiding: str
    showing: str
    striking: str


@lru_cache(maxsize=64)
def style_rules(sheet: str) -> StyleRules:
    """The rules that apply on every screen. Those under @media may not, and are left out."""
    if not HIDES.search(sheet) and not STRIKES.search(sheet):
        return StyleRules("", "", "")
    hiding, showing, striking = [], [], []
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type != "qualified-rule":
            continue
        body = tinycss2.serialize(rule.content)
        css = tinycss2.serialize(rule.prelude).strip()
        if HIDES.search(body):
            hiding.append(css)
        elif hiding and _SHOWS.search(body) and ("." in css or "#" in css):
            showing.append(css)
        if STRIKES.search(body):
            striking.append(css)
    return StyleRules(*(", ".join(filter(_is_supported, group)) for group in (hiding, showing, striking)))


def _is_supported(css: str) -> bool:
    try:
        _EMPTY_PAGE.css_first(css)
    except SelectolaxError:
        return False
    return True
