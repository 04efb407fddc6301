"""What a page says other than in plain words: raised marks, icons and form controls."""

import re

from selectolax.lexbor import LexborNode as Node

CONTROLS = frozenset(["input", "select"])
_NO_TEXT_SHOWN = frozenset(
    ["hidden", "password", "checkbox", "radio", "file", "image", "submit", "button", "reset"]
)
_FOOTNOTE = re.compile(
    r"\[[^\]]{1,24}\]|[*†‡§¶#]+|\(?[a-z]\)|\(?\d{1,2}[)/]|\(\w{1,2}\)|\d{1,2}(?:, ?\d{1,2})+"
)
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
CURRENCY = re.compile(r"[$€£¥₹₽₺]|\b(?:USD|EUR|GBP|CHF|kr|zł|Kč|lei)\b")
_WHOLE_AMOUNT = re.compile(r"(?<![\d.,])\d+(?:([., ])\d{3})*([.,]?)$")
_TAKES_POWER = re.compile(r"(?:(?<![\d.,])(?:10|\d)|(?<![^\W\d])(?:[^\W\d]|[a-z]m|ft|in|yd|mi|км|см))$")
_ICON = re.compile(
    r"[-_](?:(check|checkmark|tick|yes|ok)|times|xmark|cross|x|no|close|remove)(?:-(?:circle|square|lg|o|fill))*(?:\s|$)"
)


def is_footnote_mark(sup: Node) -> bool:
    if _FOOTNOTE.fullmatch(sup.text().strip()) or sup.css_first('a[href*="#"]'):
        return True
    parent = sup.parent
    return parent is not None and parent.tag == "a" and "#" in (parent.attributes.get("href") or "")


def raised_text(sup: Node, before: str, notes: frozenset[str]) -> str | None:
    """Cents, a power, or "" for a footnote's mark; None for ordinary text. `notes` open the page's notes."""
    raised = sup.text().strip()
    if not before:
        return raised + " " if raised in notes else None
    if len(raised) == 2 and raised.isdigit() and (amount := _WHOLE_AMOUNT.search(before)):
        after = sup.next.text()[:5] if sup.next else ""
        if amount[2] or CURRENCY.search(before[: amount.start()][-5:] + " " + after):
            return ("" if amount[2] else "," if amount[1] == "." else ".") + raised
    if not raised.lstrip("+-−").isdigit():
        lone_letter = (
            len(raised) == 1 and raised in "abcdefgh" and (raised != "e" or not before[-1].isdigit())
        )
        return "" if lone_letter or raised in notes else None
    if not _TAKES_POWER.search(before) and (
        raised in notes or (len(raised) < 3 and not before[-1].isdigit())
    ):
        return ""
    # Raised digits must not run into the number before them: 10<sup>3</sup> is not 103.
    return raised.translate(_RAISED) if before[-1].isdigit() else raised


def control_text(control: Node) -> str:
    attributes = control.attributes
    if control.tag == "input":
        return (
            "" if (attributes.get("type") or "").lower() in _NO_TEXT_SHOWN else attributes.get("value") or ""
        )
    chosen = control.css("option[selected]")
    if "multiple" not in attributes:
        chosen = chosen[-1:] or control.css("option")[:1]
    return ", ".join(option.text() for option in chosen)


def picture_text(node: Node) -> str:
    """What one element says without words: a box's state, a picture's name, a tick or a cross."""
    attributes = node.attributes
    if (attributes.get("type") or "").lower() in ("checkbox", "radio"):
        return "☑" if "checked" in attributes else "☐"
    if state := attributes.get("aria-checked"):
        return {"true": "☑", "false": "☐"}.get(state, "")
    if node.tag in ("progress", "meter"):
        return attributes.get("value") or ""
    if node.tag in CONTROLS or node.tag == "button":
        return ""
    if node.tag == "svg" and (title := node.css_first("title")):
        return title.text()
    if name := attributes.get("alt") or attributes.get("aria-label") or attributes.get("title"):
        return name
    if node.tag in ("i", "span", "svg") and (icon := _ICON.search(attributes.get("class") or "")):
        return "✓" if icon[1] else "✗"
    return ""
