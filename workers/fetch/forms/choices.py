"""Drop-down lists that show one part of a list at a time, and search forms that show a list. No I/O."""

import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from workers.extract.document import Document
from workers.extract.links import in_menu
from workers.extract.nodes import Node, squash
from workers.fetch.forms import words
from workers.fetch.forms.handlers import choose, is_address
from workers.fetch.forms.safety import acts, only_finds, wraps_the_page
from workers.fetch.forms.submission import (
    BUTTONS,
    Submission,
    chosen_option,
    form_of,
    label_of,
    submit,
    value_of,
)
from workers.fetch.guard.action_words import as_command, object_of_command

_SERIES = re.compile(r"(?:19|20)\d\d(?:[-–/]\d{2,4})?|[A-Z]\s*[-–]\s*[A-Z]|[A-Z]")  # years, or letters
_ANY_WORDS = re.compile(r"^.$|query|search|keyword|term|text|such|busca|recherche|zoek|cerca")
_MONEY = re.compile("[$€£¥₹]")  # a currency, or a bound on prices
_BOXES = "select, input:is([type=text i], [type=search i], [type=date i], [type=radio i], :not([type]))"


class Option(NamedTuple):
    choice: str  # `name=value`
    label: str
    node: Node


class DropDown(NamedTuple):
    node: Node
    name: str
    options: list[Option]  # each is a part of the list
    everything: Option | None  # the option that stands for all parts
    shown: Option | None  # the part that the page shows
    is_certain: bool  # it is no mere setting: its options are years or letters, or one is the page's heading

    def is_set_by(self, url: str) -> bool:
        """Whether the address asks for the part that is shown."""
        if self.shown is None:
            return False
        parts, value = urlsplit(url), value_of(self.shown.node)
        if parts.query and (value.endswith(parts.query) or (self.name, value) in parse_qsl(parts.query)):
            return True
        return f" {words.said(self.shown.label)} " in f" {words.said(unquote(parts.path))} "

    @property
    def holds_addresses(self) -> bool:
        return is_address(value_of(self.options[-1].node))

    def named_in(self, query: str) -> list[Option]:
        asked = f" {words.said(query)} "
        return [o for o in self.options if len(o.label) > 2 and f" {words.said(o.label)} " in asked]


def options_of(select: Node) -> list[Node]:
    """Without those that only ask for a choice."""
    return [
        option
        for option in select.css("option:not([disabled])")
        if value_of(option) not in ("", "#")
        and any(map(str.isalnum, option.text()))
        and not words.PROMPT.search(words.said(option.text()))
    ]


def described(document: Document, select: Node) -> str:
    """The words that name a drop-down list: its attributes, and its label."""
    names = [select.attributes.get(name) for name in ("name", "id", "aria-label", "title")]
    names += [label.text() for label in document.select("label[for]") if label.attrs["for"] == select.id]
    for step in ("prev", "next"):
        beside = getattr(select, step)
        while beside is not None and beside.tag == "-text" and not beside.text().strip():
            beside = getattr(beside, step)
        is_label = beside is not None and beside.tag in ("-text", "span", "b", "label")
        if is_label and len(text := squash(beside.text())) < 30:
            # What follows is the next list's label, unless it goes on as in "10 per page".
            names += [text] if step == "prev" or (beside.tag == "-text" and text[:1].islower()) else []
    return words.said(*names)


def button_for(document: Document, field: Node) -> Node | None:
    """The button that sends a field: the nearest one after it in its form."""
    form = form_of(document, field)
    if form is None or field.attributes.get("onchange"):
        return None
    after = document.order[field.mem_id]
    return next((button for button in form.css(BUTTONS) if document.order[button.mem_id] > after), None)


def drop_downs(document: Document) -> list[DropDown]:
    """Those that may choose a part of a list. Alike lists are a range's ends, or stand in each row."""
    if "drop-downs" not in document.memo:
        selects = document.select("select:not([disabled], [multiple])")
        alike = defaultdict(list)
        for select in selects:
            alike[squash(select.text())].append(select)
        # One list may stand both above and below its rows.
        single = (
            each[0]
            for each in alike.values()
            if len(each) <= 2 and each[0].attributes.get("name") == each[-1].attributes.get("name")
        )
        found = (_drop_down(document, select) for select in single)
        document.memo["drop-downs"] = list({each.name: each for each in found if each}.values())
    known: list[DropDown] = document.memo["drop-downs"]
    return known


def _drop_down(document: Document, select: Node) -> DropDown | None:
    if in_menu(document, select) or document.is_hidden(select):
        return None
    name = select.attributes.get("name") or select.id or "list"
    options = [Option(f"{name}={value_of(node)}", squash(node.text()), node) for node in select.css("option")]
    labels = [option.label for option in options]
    about = described(document, select)
    if words.VIEW.search(about) or words.PERSONAL.search(about) or words.PAGE.search(about):
        return None
    settings = [label for label in labels if words.VIEW.search(words.said(label)) or _MONEY.search(label)]
    if 2 * len(settings) >= len(labels):
        return None
    if any(as_command(label) or object_of_command(label) for label in labels) or _are_sizes(labels):
        return None
    everything = next(
        (o for o in options[:2] + options[-1:] if words.EVERYTHING.match(words.said(o.label))), None
    )
    real = {node.mem_id for node in options_of(select)}
    parts = [option for option in options if option.node.mem_id in real and option is not everything]
    if len(parts) < 2:
        return None
    chosen = chosen_option(select)
    shown = next((option for option in parts if chosen and option.node.mem_id == chosen.mem_id), None)
    if shown and "selected" not in shown.node.attributes and _leads_elsewhere(document, select):
        shown = None
    headings = words.said(*(node.text() for node in document.select("h1, h2, caption")))
    is_certain = _are_a_series([option.label for option in parts]) or (
        shown is not None
        and len(parts) > 2
        and len(shown.label) > 2
        and f" {words.said(shown.label)} " in f" {headings} "
    )
    return DropDown(select, name, parts, everything, shown, is_certain)


def _leads_elsewhere(document: Document, select: Node) -> bool:
    """The first option of a form for another page says nothing about what this page shows."""
    form = form_of(document, select)
    action = form and form.attributes.get("action")
    return bool(action) and urlsplit(document.resolve(action or "")).path != urlsplit(document.url).path


def _are_a_series(labels: list[str]) -> bool:
    """Years, or letters in the alphabet's order. S, M and L are sizes."""
    letters = [label.casefold() for label in labels if label.isalpha() and label.isascii()]
    return all(map(_SERIES.fullmatch, labels)) and letters == sorted(letters)


def _are_sizes(labels: list[str]) -> bool:
    """As in 10, 25, 50: how many rows a page shows."""
    numbers = [int(match[0]) for label in labels if (match := re.search(r"\d{1,6}", label))]
    is_round = all(number % 5 == 0 or number % 12 == 0 for number in numbers)
    return len(numbers) >= max(len(labels) - 1, 2) and is_round and max(numbers) <= 1000


def sending(document: Document, drop_down: DropDown, option: Option, logged_in: bool) -> Submission | None:
    """What choosing the option sends, if that is known and only finds rows."""
    button = button_for(document, drop_down.node)
    sent = choose(document, drop_down.node, option.node, button)
    if sent is None or acts(document, sent, button or drop_down.node):
        return None
    return sent if only_finds(sent, button, logged_in) else None


def is_site_search(sent: Submission) -> bool:
    """One box for any words. Sent empty, it may list all that the site has."""
    boxes = sent.form.css(_BOXES) if sent.form else []
    return len(boxes) == 1 and bool(_ANY_WORDS.search((boxes[0].attributes.get("name") or "").lower()))


def search(document: Document, logged_in: bool) -> Submission | None:
    """The search form in the page's content, with nothing typed. A box in a menu searches the whole site."""
    forms = []
    for field in document.select(f"form :is({_BOXES})[name]"):
        form = form_of(document, field)
        if form is None or in_menu(document, field) or document.is_hidden(field):
            continue
        if field.tag == "select" and all(each.node.mem_id != field.mem_id for each in drop_downs(document)):
            continue
        button = button_for(document, field)
        if wraps_the_page(form) and not (button and words.FINDS.search(words.said(label_of(button)))):
            continue
        if button is None and (field.tag == "select" or form.css_first(BUTTONS)):
            continue
        sent = submit(document, form, button, {})
        is_shown_to_find = only_finds(sent, button, logged_in) and (button or not sent.is_post)
        if is_shown_to_find and sent.url.startswith(("http", "file")) and not acts(document, sent, button):
            forms.append(sent)
            if len(forms) > 20:
                break
    return max(forms, key=lambda sent: len(sent.fields), default=None)
