"""Which of a page's links and controls act: delete, log out, add to a cart, vote."""

import re
from collections import Counter, defaultdict
from itertools import islice
from typing import NamedTuple

from workers.extract.document import Document
from workers.extract.links import Link, in_menu, item_around
from workers.extract.nodes import Node, squash
from workers.fetch.guard.action_addresses import address_evidence, is_account, parse_address, token_fields
from workers.fetch.guard.action_words import (
    Evidence,
    as_command,
    holds_command,
    object_of_command,
    styles_command,
    words_of,
)
from workers.limits.deadline import checkpoint

BY_ADDRESS = "its address names an action"
BY_TOKEN = "its address carries a token against forged requests"
BY_WORDS = "its words name an action"

INDEX_LINKS = 8  # to one folder, from which on they are a manual's index and not a menu
SIDEBAR_LINKS = 16  # the same, inside a page's navigation

_METHOD = re.compile(r"(?:data-(?:turbo-|ajax-|request-|http-)?|form)method")
_SENDS = re.compile(r"(?:data-)?(?:hx|ic)-(?:post|put|patch|delete)(?:-to|-from)?|data-post")
_ASKS = re.compile(r"\bconfirm\w*\s*\(", re.IGNORECASE)
_CALL = re.compile(r"(?<![\w.])(\w+)\(")
_TARGETS = ("action", "formaction", "hx-get", "hx-post", "data-url", "data-href")
_NAMES = ("class", "id", "rel", "name", "data-action", "data-icon", "data-testid")
_PICTOGRAMS = frozenset("🗑🚮❌✖✕×🛒👍👎⏻")


class Action(NamedTuple):
    evidence: Evidence
    reason: str


def acting_links(
    document: Document, found: list[Link], logged_in: bool, harmless: set[int]
) -> tuple[dict[str, Action], set[str]]:
    """The addresses that act, and those that sound as if they did but are pages of a manual.

    `harmless` grows by the links that are so on any page, so that a site's menus are judged once.
    """
    labels = [link.text for link in found]
    targets: defaultdict[str, set[str]] = defaultdict(set)
    for link, label in zip(found, labels, strict=True):
        targets[label].add(link.url)
    folders = Counter(_folder(url) for url in {link.url for link in found})
    acting: dict[str, Action] = {}
    documents = set()
    plain: list[Link] = []
    for link, label in zip(found, labels, strict=True):
        checkpoint()
        is_repeated = len(targets[label]) > 1
        markup = hash((link.url, link.node.html, is_repeated))
        action = None if markup in harmless else _link_action(document, link, label, is_repeated)
        if action is None:
            # Only a token, and a command that names a thing, are judged by what is around the link.
            if markup not in harmless and not (token_fields(link.url) or object_of_command(label)):
                harmless.add(markup)
            if not is_repeated:
                plain.append(link)
        elif action.evidence < Evidence.SURE and _is_document(
            document, link, is_repeated, folders, logged_in
        ):
            documents.add(link.url)
        else:
            acting[link.url] = max(action, acting.get(link.url, action))
    # A record's name and its Delete button can share an address, where only the method differs.
    named = {link.url for link in plain if link.url in acting and any(map(str.isalnum, link.node.text()))}
    named |= documents
    return {url: action for url, action in acting.items() if url not in named}, documents


def _link_action(document: Document, link: Link, label: str, is_repeated: bool) -> Action | None:
    in_address = address_evidence(link.url)
    if in_address is Evidence.SURE:
        return Action(in_address, BY_ADDRESS)
    if reason := _markup_reason(link.node):
        return Action(Evidence.SURE, reason)
    # The pages of a search's results pass on the token of its form.
    if token_fields(link.url) - token_fields(document.url) and not label.isdecimal():
        return Action(Evidence.SURE, BY_TOKEN)
    if in_address is Evidence.LIKELY:
        return Action(in_address, BY_ADDRESS)
    if not any(parse_address(link.url)[:2]):
        return None  # a script logs out, and the link leads to the front page
    # With a number it is a name: "Del 2" is a Swedish series' second part.
    said = Evidence.NONE if label[-1:].isdecimal() else as_command(label)
    if said is Evidence.LIKELY or (said and is_repeated and _is_about_a_record(link.url)):
        return Action(Evidence.LIKELY, BY_WORDS)
    has_words = any(map(str.isalpha, link.node.text()))
    if (thing := object_of_command(label)) and (not has_words or _stands_beside(link.node, thing)):
        return Action(Evidence.LIKELY, BY_WORDS)
    if _looks_like_action(link.node):
        return Action(Evidence.LIKELY, "it is marked as a button that acts")
    return None


def _is_about_a_record(url: str) -> bool:
    address = parse_address(url)
    return not address.is_static and (bool(address.fields) or len(address.segments) > 1)


def _stands_beside(node: Node, thing: str) -> bool:
    """`Delete Sencha` in Sencha's row is a button; `Delete a branch` in a list of guides is not."""
    item = item_around(node)
    if next(islice(item.iter(), 50, None), None):
        return False  # a long run of links, and no row
    words = " ".join(words_of(item.text(separator=" ")[:600]))
    return f" {words} ".replace(" ", "  ").count(f" {thing} ".replace(" ", "  ")) > 1


def _is_document(
    document: Document, link: Link, is_repeated: bool, folders: Counter[str], logged_in: bool
) -> bool:
    address = parse_address(link.url)
    has_number = any(segment.isdecimal() for segment in address.segments[-2:])
    if address.fields or (is_repeated and has_number):
        return False
    neighbours = folders[_folder(link.url)]
    if logged_in:
        return address.is_in_manual and not has_number and neighbours >= INDEX_LINKS
    if address.is_in_manual and not has_number:
        return True
    if "#" in (link.node.attributes.get("href") or "").rstrip("#") or _is_code(link.node):
        return True
    # "DELETE" leads to sql-delete.html, where "Log out" leads to logout.html or to bye.html.
    has_own_name = address.is_static and not address_evidence(link.url)
    if in_menu(document, link.node):
        is_title = has_own_name and set(words_of(link.text)) <= set(words_of(address.path))
        return is_title or (address.is_static and neighbours >= SIDEBAR_LINKS)
    if has_own_name or (address.is_static and not is_repeated and " " not in link.text):
        return True
    if any(map(is_account, address.segments[-2:-1])):
        return False
    return not is_repeated and neighbours >= (INDEX_LINKS if address.segments[1:] else SIDEBAR_LINKS)


def _is_code(node: Node) -> bool:
    return bool(node.css_first("code, tt")) or (node.parent is not None and node.parent.tag in ("code", "tt"))


def _folder(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[0]


def _markup_reason(node: Node, posts_may_read: bool = False) -> str:
    harmless = ("", "get", "post") if posts_may_read else ("", "get")
    for name, value in node.attributes.items():
        if name in ("href", "class"):
            continue
        if "confirm" in name or (name.startswith("on") and _ASKS.search(value or "")):
            return "it asks for a confirmation"
        if _METHOD.fullmatch(name) and (value or "").lower() not in harmless:
            return f"it is to be sent as {(value or '').upper()}"
        if _SENDS.fullmatch(name) and not (posts_may_read and "post" in name):
            return "it is to be sent as a request that changes something"
    return ""


def _looks_like_action(node: Node) -> bool:
    if squash(node.text()).rstrip("\ufe0f") in _PICTOGRAMS:
        return True
    # A card that is one link may hold buttons of its own.
    parts = (
        node.css("i, span, svg, use, img, div")[:4]
        if node.first_child and len(node.text(strip=True)) < 25
        else []
    )
    for part in [node, *parts]:
        attributes = part.attributes
        names = [name for key in _NAMES for name in (attributes.get(key) or "").split()]
        if part.tag in ("use", "img"):
            picture = attributes.get("src") or attributes.get("href") or attributes.get("xlink:href") or ""
            names.append(re.split("[/#]", picture)[-1].partition(".")[0])
        if any(map(styles_command, names)):
            return True
    return False


def control_acts(url: str, markup: str, form: str = "") -> bool:
    """Whether a button or tab on the page at `url` must not be pressed. `form` is the one that it sends."""
    document = Document(url, f"<body>{form}{markup}")
    return any(_control_acts(document, node) for node in document.select("body > *"))


def form_acts(document: Document, form: Node) -> bool:
    """Whether a form must not be sent with Enter, which presses its first button."""
    if _control_acts(document, form):
        return True
    button = form.css_first("button:not([type=button i], [type=reset i]), [type=submit i], [type=image i]")
    return button is not None and (any(map(as_command, _labels(button))) or _control_acts(document, button))


def _control_acts(document: Document, control: Node) -> bool:
    attributes = control.attributes
    targets = (document.resolve(attributes[name] or "/") for name in _TARGETS if name in attributes)
    # Pagers post their forms, so the method alone says nothing here.
    if _markup_reason(control, posts_may_read=True):
        return True
    if any(address_evidence(target) >= Evidence.LIKELY for target in targets):
        return True
    if control.tag == "form":
        return False
    labels = _labels(control)
    return (
        any(as_command(label) is Evidence.LIKELY or object_of_command(label) for label in labels)
        or any(map(holds_command, _CALL.findall(attributes.get("onclick") or "")))
        or _looks_like_action(control)
    )


def _labels(control: Node) -> list[str]:
    described = (control.attributes.get(name) or "" for name in ("value", "title", "aria-label"))
    return [squash(control.text()), *described]
