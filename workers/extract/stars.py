"""Ratings that a page draws as stars, with no number."""

import re

from selectolax.lexbor import LexborNode as Node

RATING = '[class*="star" i], [class*="rating" i]'
MOST = 10
_CLASS_WORD = re.compile(r"[a-z]+|\d+(?:[._-]\d)?")
_FILLED = frozenset(
    ["on", "full", "filled", "fill", "active", "checked", "selected", "lit", "gold", "yellow"]
)
_EMPTY = frozenset(
    [
        "off",
        "empty",
        "o",
        "outline",
        "border",
        "far",
        "regular",
        "inactive",
        "grey",
        "gray",
        "blank",
        "unfilled",
    ]
)
_COUNTS = {word: at for at, word in enumerate(["zero", "one", "two", "three", "four", "five"])}
_WIDTH = re.compile(r"(?<![\w-])width:\s*([\d.]+)%")
_GLYPHS = re.compile(r"(?:[★⭐☆✩✭⯨⯪½]\ufe0f?\s?){1,10}")


def _words(node: Node) -> list[str]:
    return _CLASS_WORD.findall(
        f"{node.attributes.get('class') or ''} {node.attributes.get('src') or ''}".lower()
    )


def _icons(node: Node) -> list[Node]:
    """The stars directly inside, each perhaps in a wrapper of its own."""
    children = [child for child in node.iter() if child.is_element_node][: MOST + 1]
    found = [next((each for each in child.traverse() if "star" in _words(each)), None) for child in children]
    return [each for each in found if each is not None] if None not in found and len(found) <= MOST else []


def are_glyphs(text: str) -> bool:
    return text[:1] in "★⭐☆✩✭" and _GLYPHS.fullmatch(text) is not None


def drawn_rating(node: Node, text: str, lit_by_class: bool) -> str:
    """As "3.5 ★", or "" if the element is no rating. `text` is what it says, if anything.

    On a page whose stars are `lit_by_class`, a star with no such class is an empty one.
    """
    if not node.is_element_node:
        return ""
    value: float | None = _coded(node) if not text else None
    if icons := _icons(node) if value is None and (not text or are_glyphs(text)) else []:
        value = sum(_worth(icon, lit_by_class) for icon in icons)
    return "" if value is None else f"{value:g} ★"


def lights_by_class(stars: list[Node]) -> bool:
    return any("star" in (said := _words(each)) and not _FILLED.isdisjoint(said) for each in stars)


def _worth(icon: Node, lit_by_class: bool) -> float:
    said = set(_words(icon))
    if "half" in said:
        return 0.5
    if said & _FILLED:
        return 1.0
    return float(not (lit_by_class or said & _EMPTY or icon.text(strip=True) in ("☆", "✩")))


def _coded(node: Node) -> float | None:
    """In a class, as "rating Three" or "stars-45", or as the width of a bar of stars."""
    said = _words(node)
    if not {"star", "stars", "rating"} & set(said):
        return None
    for each in node.traverse():
        if width := _WIDTH.search(each.attributes.get("style") or ""):
            return round(float(width[1]) / 20, 2)
    if count := next((word for word in said if word in _COUNTS), ""):
        return _COUNTS[count] + 0.5 * ("half" in said)
    named = re.search(
        r"(?i)(?:stars?|rating)[_-]*([0-5])(?:[._-]?([05]))?(?!\S)", node.attributes.get("class") or ""
    )
    # One of five icons may be numbered too.
    is_icon = node.parent is not None and len(_icons(node.parent)) > 2
    return float(f"{named[1]}.{named[2] or 0}") if named and not is_icon else None
