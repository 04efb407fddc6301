"""Pagers that are not links: buttons, scripts that post a form, and drop-down lists of pages. No I/O."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from workers.extract.document import Document
from workers.extract.nodes import Node, squash
from workers.fetch.control_words import NEXT, NOT_A_LIST
from workers.fetch.forms import words
from workers.fetch.forms.addresses import FormAddress
from workers.fetch.forms.choices import button_for, described, options_of
from workers.fetch.forms.handlers import choose, is_address, press
from workers.fetch.forms.safety import acts, wraps_the_page
from workers.fetch.forms.submission import Submission, chosen_option, label_of, value_of
from workers.fetch.guard.action_addresses import asks_for_rows

UNREAD = "its pager is a drop-down list that only a script can work"
UNSAFE = "its pager sends a form, and nothing shows that this only turns the page"

_CONTROLS = (
    "button, input:is([type=submit i], [type=image i], [type=button i]), "
    'a:is([href^="javascript:" i], [onclick]:is(:not([href]), [href^="#"]))'
)
_NEXT = re.compile(NEXT, re.IGNORECASE)
_NOT_A_LIST = re.compile(NOT_A_LIST, re.IGNORECASE)
_COUNTED = re.compile(r"\b\d+ ?(?:/|of|von|sur|de|di|van|av|z|из) ?\d+\b")
_NUMBERED = re.compile(r"\D{0,12}?(\d{1,6})(?:\s*(?:-|–|to)\s*(\d{1,6}))?(?:\D.{0,16})?")
_BETWEEN = ("...", "…")


class Turn(NamedTuple):
    """A way to a later page."""

    sent: Submission | None
    is_named: bool = True  # the pager shows that there is such a page; "Next" may stand on the last one too
    refusal: str = ""


def turns(document: Document, logged_in: bool) -> dict[int, Turn]:
    """The later pages that the page's controls lead to, by number. The next page has the lowest."""
    if "turns" not in document.memo:
        found: dict[int, Turn] = {}
        if document.tree.css_first("form, select, [onclick], a[href^=javascript]"):
            for number, turn in (*_by_list(document), *_by_controls(document)):
                if turn.sent and logged_in and not _asks_for_page(turn.sent, number):
                    turn = Turn(None, turn.is_named, UNSAFE)
                if number not in found or _worth(turn) > _worth(found[number]):
                    found[number] = turn
        document.memo["turns"] = found
    known: dict[int, Turn] = document.memo["turns"]
    return known


def _worth(turn: Turn) -> tuple[bool, bool]:
    return turn.sent is not None, turn.is_named


def _asks_for_page(sent: Submission, number: int) -> bool:
    """In an account, a form with a ticked box may also save it."""
    if sent.form is None:
        return True
    if sent.is_post and sent.form.css_first("td input[type=checkbox i][checked], textarea:not(:empty)"):
        return False
    body = "&".join(map("=".join, sent.fields))
    events = (value for name, value in sent.fields if name.startswith("__EVENT") and len(value) < 200)
    return asks_for_rows(sent.url, body, number) or bool(words.PAGE.search(words.said(*events)))


def is_page_list(select: Node, document: Document) -> bool:
    """Whether its options are 1, 2, 3 and named as pages, or 1–10, 11–20."""
    options = options_of(select)
    labels = [squash(option.text()) for option in options]
    spans = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    if len(options) < 2 or len(spans) < len(options) or int(spans[0][1]) != 1:
        return False
    if any(int(after[1]) != int(before[2] or before[1]) + 1 for before, after in pairwise(spans)):
        return False
    is_named = words.PAGE.search(f"{described(document, select)} {words.said(labels[0])}")
    return bool(is_named) or all(is_address(value_of(option)) for option in options[1:])


def _by_list(document: Document) -> Iterator[tuple[int, Turn]]:
    for select in document.select("select:not([disabled])"):
        if not is_page_list(select, document):
            continue
        options, chosen = options_of(select), chosen_option(select)
        marked = next(
            (at for at, each in enumerate(options, 1) if chosen and each.mem_id == chosen.mem_id), 1
        )
        current = max(marked, FormAddress.of(document.url).page)
        button = button_for(document, select)
        for number, option in enumerate(options[current:], current + 1):
            sent = choose(document, select, option, button)
            if sent is None or acts(document, sent, button or select):
                yield number, Turn(None, refusal=UNSAFE if sent else UNREAD)
                break
            yield number, Turn(sent)
            # A list that never marks its page still leads to all of them from the first.
            if sent.is_post:
                break


def _by_controls(document: Document) -> Iterator[tuple[int, Turn]]:
    labelled = [(node, label_of(node)) for node in document.select(_CONTROLS)]
    labelled = [
        (node, label)
        for node, label in labelled
        if (label.isdecimal() and len(label) < 6) or label in _BETWEEN or _says_next(node, label)
    ]
    current = FormAddress.of(document.url).page
    arrows = sum(not label.isdecimal() and label not in _BETWEEN for _, label in labelled)
    for control, label in labelled:
        if _is_off(document, control):
            continue
        row = _numbers_around(control)
        if label.isdecimal():
            number = int(label) if row else 0
        elif label in _BETWEEN:
            number = int(row[-1]) + 1 if row and _comes_last(control) else 0
        else:
            number = current + 1 if arrows <= 4 else 0  # more are one for each row
        if number <= current or (sent := press(document, control)) is None:
            continue
        is_named = label.isdecimal() or label in _BETWEEN
        if not (_names_pages(control, sent) or (row and not _is_questionnaire(sent))):
            continue
        if not acts(document, sent, control):
            yield number, Turn(sent, is_named)
        elif is_named and _names_pages(control, sent):
            yield number, Turn(None, refusal=UNSAFE)


def _says_next(control: Node, label: str) -> bool:
    if label:
        return len(label) < 30 and bool(_NEXT.fullmatch(label))
    return "next" in words.said(*map(control.attributes.get, ("class", "name", "id"))).split()


def _around(control: Node) -> Iterator[Node]:
    """The control, and the small elements that hold it."""
    node: Node | None = control
    for _ in range(5):
        if node is None or node.tag == "body" or sum(map(str.isalpha, node.text()[:2000])) > 80:
            return
        yield node
        node = node.parent


def _is_off(document: Document, control: Node) -> bool:
    names = " ".join(f"{node.attributes.get('class')} {node.id}" for node in _around(control))
    own = f"{control.attributes.get('class')} {control.parent and control.parent.attributes.get('class')}"
    return (
        "disabled" in control.attributes
        or control.attributes.get("aria-disabled") == "true"
        or "disabled" in own.lower()
        or document.is_hidden(control)
        or bool(_NOT_A_LIST.search(names))
    )


def _pieces(node: Node) -> Iterator[tuple[Node, str]]:
    for each in node.traverse(include_text=True):
        if each.tag == "-text":
            yield each, each.text_content or ""
        elif each.tag == "input" and (each.attributes.get("type") or "").lower() != "hidden":
            yield each, each.attributes.get("value") or ""


def _numbers_around(control: Node) -> list[str]:
    """Page numbers stand beside their neighbours, unlike the ids in a table's rows."""
    for node in _around(control):
        numbers = re.findall(r"\d{1,6}", " ".join(text for _, text in _pieces(node)))
        if len(numbers) > 1:
            return numbers if any(int(b) == int(a) + 1 for a, b in pairwise(numbers)) else []
    return []


def _comes_last(control: Node) -> bool:
    """Whether numbers stand before the control, and none after it."""
    own = {each.mem_id for each in control.traverse(include_text=True)}
    for node in _around(control):
        marks = [
            each.mem_id in own
            for each, text in _pieces(node)
            if each.mem_id in own or text.strip().isdecimal()
        ]
        if not all(marks):
            return marks[-1]
    return False


def _names_pages(control: Node, sent: Submission) -> bool:
    """Without that, "Next" may as well be the next step of an order."""
    if _is_questionnaire(sent):
        return False
    around = list(_around(control))
    names = [node.attributes.get(name) for node in around for name in ("class", "id", "name", "aria-label")]
    code = [control.attributes.get(name) for name in ("href", "onclick")]
    fields = [] if sent.form is None or wraps_the_page(sent.form) else [name for name, _ in sent.fields]
    text = squash(around[-1].text(separator=" ")) if around else ""
    if words.PAGE.search(words.said(*names, *code, *fields, text)) or {"start", "p", "from"} & set(fields):
        return True
    return bool(_COUNTED.search(text)) and not re.search("step|schritt|étape|paso|question", text.lower())


def _is_questionnaire(sent: Submission) -> bool:
    form = sent.form if sent.is_post else None
    return (
        form is not None
        and form.css_first("input:is([type=radio i], [required])") is not None
        and (form.css_first("input[type=radio i][checked]") is None)
    )
