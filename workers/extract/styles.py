"""What a page's own styles hide or strike out, on a wide screen."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

SCREEN_WIDTH = 1280
_REMOVES = re.compile(r"display\s*:\s*none", re.IGNORECASE)
# These leave the element its room, so a cell keeps its column.
_BLANKS = re.compile(
    r"visibility\s*:\s*(?:hidden|collapse)|(?<![\w-])(?:left|text-indent)\s*:\s*-\d{4}"
    r"|clip\s*:\s*rect\(\s*[01](?:px)?[ ,]+[01](?:px)?[ ,]+[01]\D",
    re.IGNORECASE,
)
# Layouts and fade-ins set these on a parent whose children do show.
_FADES = re.compile(r"(?<![\w-])(?:font-size|opacity)\s*:\s*0(?:px|pt|r?em|%)?\s*(?:;|!|$)", re.IGNORECASE)
_STRIKES = re.compile(r"line-through", re.IGNORECASE)
_SHOWS = re.compile(r"display\s*:\s*(?!none|\s)", re.IGNORECASE)
_BREAKS = re.compile(r"display\s*:\s*(?:block|flex|grid|list-item)", re.IGNORECASE)
_EMPTY_PAGE = LexborHTMLParser("")

# Linked style sheets are not fetched, so the names that the common frameworks give these effects stand in.
SPOKEN_CLASSES = frozenset(["sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"])
_BLANKING_CLASSES = SPOKEN_CLASSES | {
    "sortkey",
    "invisible",
    "tooltiptext",
    "tooltip-text",
    "tooltip-content",
}
_REMOVING_CLASSES = frozenset(["d-none", "hidden", "is-hidden"])
_NARROW_ONLY = re.compile(
    r"(?<!\S)(?:d-(?:sm|md|lg|xl)-none|(?:sm|md|lg|xl):hidden|hidden-lg|visible-xs\S*|is-hidden-desktop)(?!\S)"
)
_WIDE_TOO = re.compile(r"(?<!\S)(?:d-)?(?:sm|md|lg|xl)[:-](?:block|inline|flex|grid|table)")
_STRIKING_CLASSES = frozenset(["line-through", "strike", "strikethrough", "text-decoration-line-through"])

REMOVED, BLANK, FADED, STRUCK, SHOWN, OWN_LINE = 1, 2, 4, 8, 16, 32


@lru_cache(maxsize=4096)
def look(classes: str, style: str) -> int:
    """The effects of an element's own attributes, as a sum of the flags above."""
    names = classes.split()
    removed = _NARROW_ONLY.search(classes) or (
        _REMOVING_CLASSES.intersection(names) and not _WIDE_TOO.search(classes)
    )
    shown = _SHOWS.search(style)
    return (
        REMOVED * bool(_REMOVES.search(style) or (removed and not shown))
        | BLANK * bool(_BLANKS.search(style) or _BLANKING_CLASSES.intersection(names))
        | FADED * bool(_FADES.search(style))
        | STRUCK * bool(_STRIKES.search(style) or _STRIKING_CLASSES.intersection(names))
        | SHOWN * bool(shown)
        | OWN_LINE * bool(_BREAKS.search(style) or "d-block" in names or "block" in names)
    )


class StyleRule(NamedTuple):
    css: str
    effects: int


@lru_cache(maxsize=64)
def style_rules(sheet: str) -> tuple[StyleRule, ...]:
    """The rules that hide, show again or strike out, in their order; neighbours of one effect as one."""
    if not any(effect.search(sheet) for effect in (_REMOVES, _BLANKS, _FADES, _STRIKES)):
        return ()
    rules: list[StyleRule] = []
    for rule in _applying(tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)):
        effects = look("", tinycss2.serialize(rule.content).strip()) & ~OWN_LINE
        css = tinycss2.serialize(rule.prelude).strip()
        if effects == SHOWN and not (rules and ("." in css or "#" in css)):
            continue
        if effects and _is_supported(css):
            if rules and rules[-1].effects == effects:
                css = f"{rules.pop().css}, {css}"
            rules.append(StyleRule(css, effects))
    return tuple(rules)


def _applying(rules: Iterable[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
            queries = tinycss2.serialize(rule.prelude).lower().split(",")
            if any(map(_fits_screen, queries)):
                inner = tinycss2.parse_rule_list(rule.content, skip_comments=True, skip_whitespace=True)
                yield from (each for each in inner if each.type == "qualified-rule")


def _fits_screen(query: str) -> bool:
    for term in map(str.strip, query.split(" and ")):
        if width := re.fullmatch(r"\(\s*(min|max)-width\s*:\s*(\d+(?:\.\d+)?)(px|r?em)\s*\)", term):
            pixels = float(width[2]) * (1 if width[3] == "px" else 16)
            if pixels > SCREEN_WIDTH if width[1] == "min" else pixels < SCREEN_WIDTH:
                return False
        elif term.removeprefix("only ") not in ("screen", "all"):
            return False
    return True


def _is_supported(css: str) -> bool:
    try:
        _EMPTY_PAGE.css_first(css)
    except SelectolaxError:
        return False
    return True
