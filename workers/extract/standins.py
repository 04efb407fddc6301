"""Markup that only stands in for a value, where the value is on the same page."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode as Node

ELLIPSES = ("…", "...")
_CLIP = re.compile(r"(.{3,}?) ?[(\[]?(?:…|\.\.\.)[)\]]? ?(.*)", re.DOTALL)
_MORE = re.compile(r"\W*(?:(?:read|show|see) )?(?:more|mehr|weiterlesen|plus|más)?\W*", re.I)
_LAZY = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo")
_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_PLACEHOLDER = re.compile(
    r"^\s*(?:data:|about:|#|$)|(?:^|[/_-])(?:placeholder|blank|spacer|pixel|loading|loader|spinner|lazy\w*|transparent"
    r"|1x1|gr[ae]y|empty)(?:[_-]\w+)?\.(?:gif|png|svg|jpe?g|webp)(?:\?|$)",
    re.I,
)
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:\s+(\d+(?:\.\d+)?)[wx]\s*(?:,|$)|,\s|\s*$)")
_PROTECTED = re.compile(r"/email-protection#([0-9a-fA-F]+)$")
_AMOUNT = re.compile(r"(?<![\d.,])\d+(?:([., \xa0\u202f'])\d{3})*$")
_MONEY = re.compile(r"[$€£¥₹₽₺]|\b(?:USD|EUR|GBP|CHF|kr|zł|Kč|lei|Ft)\b")
_CENTS_LOOK = re.compile(r"cents?\b|fraction|decimal|penn|pence|minor|sup(?:er\w*)?\b", re.I)
_PRICE_CLASS = re.compile(r"price|preis|prix|precio|prezzo|prijs|pris|cena", re.I)


def _with_ancestors(node: Node, count: int) -> Iterator[Node]:
    at: Node | None = node
    for _ in range(count):
        if at is None:
            return
        if at.is_element_node:
            yield at
        at = at.parent


def unclipped(text: str, nodes: list[Node], record: list[Node]) -> tuple[Node, str] | None:
    """The element and the attribute that hold all of a text that an ellipsis cuts short."""
    clip = _CLIP.fullmatch(text) if "\n" not in text else None
    if clip is None or not nodes:
        return None
    start, end = clip[1].rstrip(" ,;:"), "" if _MORE.fullmatch(clip[2]) else clip[2]
    near = [*_inside(nodes), *_with_ancestors(nodes[0], 3)]
    # Farther off, as in a picture's name, it counts only if nothing else begins so.
    for elements in (near, _inside(record)):
        wholes = {
            whole: (element, name)
            for element in elements
            for name, value in element.attributes.items()
            if (name in ("title", "aria-label", "alt") or name.startswith("data-"))
            and len(whole := " ".join((value or "").split())) > len(start) + len(end)
            and whole.startswith(start)
            and whole.endswith(end)
            and not whole.startswith(ELLIPSES, len(clip[1]))
            and not whole.endswith(ELLIPSES)
        }
        if wholes and (elements is near or len(wholes) == 1):
            return next(iter(wholes.values()))
    return None


def _inside(nodes: list[Node]) -> list[Node]:
    every = (each for node in nodes if node.is_element_node for each in node.traverse())
    return [each for each in islice(every, 80) if each.is_element_node]


def picture_source(picture: Node) -> tuple[Node, str, str] | None:
    """The element, attribute and address of the picture that a script would load; None if `src` is it."""
    attributes = picture.attributes
    for name in _LAZY:
        if not _PLACEHOLDER.search(address := attributes.get(name) or ""):
            return picture, name, address.strip()
    if not _PLACEHOLDER.search(attributes.get("src") or ""):
        return None
    parent = picture.parent
    sources = parent.css("source") if parent is not None and parent.tag == "picture" else []
    for node in (picture, *sources):
        for name in _SETS:
            sizes = _CANDIDATE.findall((node.attributes.get(name) or "").partition("data:")[0][:2000])
            if real := [(float(size or 1), url) for url, size in sizes if not _PLACEHOLDER.search(url)]:
                return node, name, max(real)[1]
    twin = (
        parent.css_first("noscript img[src]") if parent is not None and len(parent.css("img")) == 2 else None
    )
    return (twin, "src", (twin.attributes["src"] or "").strip()) if twin else None


def protected_address(href: str) -> str:
    """The mailto address that a link to Cloudflare's e-mail protection stands for, or ""."""
    code = _PROTECTED.search(href)
    return f"mailto:{address}" if code and (address := _decoded(code[1])) else ""


def protected_text(text: Node) -> str:
    """The address that a script puts in place of "[email protected]", or ""."""
    for node in _with_ancestors(text, 4):
        if code := node.attributes.get("data-cfemail"):
            return _decoded(code)
        if address := protected_address(node.attributes.get("href") or ""):
            return address.removeprefix("mailto:").partition("?")[0]
    return ""


def _decoded(code: str) -> str:
    try:
        mask, *masked = bytes.fromhex(code)
        address = bytes(byte ^ mask for byte in masked).decode()
    except ValueError:
        return ""
    return address if address.isprintable() else ""


def is_reversed(text: Node) -> bool:
    """Written backwards, for a style to turn round."""
    style = (text.parent.attributes.get("style") or "") if text.parent else ""
    return "bidi-override" in style and "rtl" in style


def cents_mark(cents: Node, before: str) -> str:
    """The decimal mark that is left out before two raised or small digits; "" if they are not cents."""
    amount = _AMOUNT.search(before)
    if amount is None:
        return ""
    looks = f"{cents.attributes.get('class') or ''} {cents.attributes.get('style') or ''}"
    if cents.tag not in ("sup", "small") and not _CENTS_LOOK.search(looks):
        return ""
    for node in _with_ancestors(cents, 3):
        text = node.text().strip()
        if len(text) < 40 and (
            _MONEY.search(text) or _PRICE_CLASS.search(node.attributes.get("class") or "")
        ):
            return "," if amount[1] == "." else "."
    return ""
