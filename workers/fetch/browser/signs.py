"""Signs, in plain HTML, that a page keeps rows back until its scripts run. No I/O."""

import re
from collections import Counter
from enum import Enum

from workboard.stand_ins import may_be_placeholder
from workers.extract.document import Document
from workers.extract.links import in_menu
from workers.extract.nodes import NEVER_SHOWN, TEXT, Node, squash
from workers.extract.paging import next_pages
from workers.fetch import control_words as words

LITTLE_TEXT = 200  # characters outside the menus
NO_TEXT = 30

_SCRIPTS = 'script:is(:not([type]), [type=""], [type*=javascript i], [type=module])'
_MENUS = frozenset(["nav", "header", "footer", "aside", "head"])
_CONTROLS = (
    "button, input:is([type=button], [type=submit]), [role=button], [onclick], "
    'a:is(:not([href]), [href^="#"], [href^="javascript:" i])'
)
_HOLDERS = "tbody, table, main, #root, #app, #__next, #__nuxt, [role=tabpanel], .tab-pane, [aria-busy=true]"
_SCROLL_MARKS = (
    "[class*=infinite-scroll i], [id*=infinite i]:empty, [id*=infinite i][id*=scroll i],"
    " [data-infinite-scroll], :is([id*=sentinel i], [class*=sentinel i]):not(section), [hx-trigger*=revealed]"
)
_SKELETONS = ":is(td, dd, li, article) :is([class*=skeleton i], [class*=spinner i], [class*=shimmer i]):empty"
_MORE, _NEXT, _LOADING, _NOT_A_LIST = (
    re.compile(pattern, re.IGNORECASE)
    for pattern in (words.MORE, words.NEXT, words.LOADING, words.NOT_A_LIST)
)
_ACTS = re.compile(r"[(`]|document|location|innerHTML|innerText|textContent")
_ON_SCROLL = re.compile(r"""IntersectionObserver|onscroll|["']scroll["']|\.scroll\(""")
_ADDS_ROWS = re.compile(
    r"fetch\(|XMLHttpRequest|\.ajax\(|getJSON|insertAdjacentHTML|insertRow|innerHTML\s*\+="
)


class Sign(Enum):
    EMPTY = "is empty until its scripts run"
    LITTLE = "shows little until its scripts run"
    UNFILLED = "has a part that its scripts fill in"
    WAITING = "has values that its scripts fill in"
    MORE = "has a list that its scripts continue"


def sign_of(document: Document, is_paged: bool = False) -> Sign | None:
    """`is_paged` says that its pager is worked without the browser."""
    tree = document.tree
    if not can_draw(document):
        return Sign.UNFILLED if tree.css_first("template[shadowrootmode], iframe[srcdoc]") else None
    if is_empty(document):
        return Sign.EMPTY
    if not is_paged and _goes_on(document) and not any(link.same_list for link in next_pages(document)):
        return Sign.MORE
    if placeholders(document):
        return Sign.WAITING
    if not is_paged and _text_length(tree.body, LITTLE_TEXT, _MENUS) < LITTLE_TEXT:
        return Sign.LITTLE
    unfilled = any(_is_unfilled(holder) for holder in document.select(_HOLDERS))
    lazy_tabs = len(document.select("[role=tab]")) > len(document.select("[role=tabpanel]")) == 1
    return Sign.UNFILLED if unfilled or lazy_tabs else None


def placeholders(document: Document) -> int:
    """How many values are still to come."""
    body = document.tree.body
    # Visible text is costly, and most pages have no such word at all.
    if body is None or not any(map(may_be_placeholder, set(body.text(separator="\0").split("\0")))):
        return len(document.select(_SKELETONS))
    texts = (node for node in body.traverse(include_text=True) if node.tag == TEXT)
    holders = [node.parent for node in texts if node.parent and may_be_placeholder(node.text_content or "")]
    waiting = [node for node in holders if node.tag not in NEVER_SHOWN and _is_a_value(document, node)]
    return len(waiting) + len(document.select(_SKELETONS))


def _is_a_value(document: Document, holder: Node) -> bool:
    if holder.tag in ("a", "button", "option", "code", "pre") or in_menu(document, holder):
        return False
    at: Node | None = holder
    while at is not None and at.is_element_node:
        if document.is_hidden(at) or at.tag in ("code", "pre"):
            return False
        at = at.parent
    # Dots alone are as often the gap in a pager.
    is_wordless = not any(map(str.isalpha, holder.text()))
    return (
        not is_wordless
        or holder.id is not None
        or any(name.startswith("data-") for name in holder.attributes)
    )


def can_draw(document: Document) -> bool:
    """Whether any script could change the page. A line that only sets a variable cannot."""
    return any(
        "src" in script.attributes or _ACTS.search(script.text()) for script in document.select(_SCRIPTS)
    )


def is_empty(document: Document) -> bool:
    """Next to no text, and no link or data to go on with."""
    return (
        _text_length(document.tree.body, NO_TEXT, frozenset()) < NO_TEXT
        and document.tree.css_first("a[href], frame[src], iframe[src], td, li, script[type*=json]") is None
    )


def is_blank(document: Document) -> bool:
    text = document.visible_text
    return (not text or bool(_LOADING.fullmatch(text))) and is_empty(document)


def _text_length(root: Node | None, enough: int, left_out: frozenset[str]) -> int:
    length, pending = 0, [root]
    while pending and length < enough:
        node = pending.pop()
        if node is None:
            continue
        if node is not root:
            pending.append(node.next)
        if node.tag == TEXT:
            length += len((node.text_content or "").strip())
        elif node.tag not in NEVER_SHOWN and node.tag not in left_out:
            pending.append(node.first_child)
    return length


def _is_unfilled(holder: Node) -> bool:
    if holder.tag == "table":
        return len(holder.css("th")) > 1 and holder.css_first("td") is None and len(holder.css("tr")) == 1
    if holder.tag == "tbody" and holder.css_first("td") and not (holder.parent or holder).css_first("th"):
        return False  # a table that only lays the page out
    if _text_length(holder, 50, frozenset()) >= 50 or holder.css_first("img, input, iframe"):
        return False
    text = squash(holder.text())
    return not text or bool(_LOADING.fullmatch(text))


def _goes_on(document: Document) -> bool:
    for control in document.select(_CONTROLS):
        attributes = control.attributes
        label = squash(control.text()) or attributes.get("value") or attributes.get("aria-label") or ""
        if len(label) > 60 or not (label == "2" or _MORE.fullmatch(label) or _NEXT.fullmatch(label)):
            continue
        if _jumps_within(document, attributes.get("href") or ""):
            continue
        if (
            "disabled" not in attributes
            and not document.is_hidden(control)
            and _stands_by_a_list(control, label)
        ):
            return True
    if document.tree.css_first(_SCROLL_MARKS):
        return True
    # Bundles mention everything, so only short scripts count.
    scripts = (script.text() for script in document.select(_SCRIPTS))
    return any(len(code) < 5000 and _ON_SCROLL.search(code) and _ADDS_ROWS.search(code) for code in scripts)


def _jumps_within(document: Document, href: str) -> bool:
    targets = document.select("[id], a[name]") if href.startswith("#") and len(href) > 1 else ()
    return any(href[1:] in (node.id, node.attributes.get("name")) for node in targets)


def _stands_by_a_list(control: Node, label: str) -> bool:
    """Unlike the "show more" under a description, or the arrow of a picture gallery."""
    at: Node | None = control
    if label == "2" and not (
        (around := control.parent and control.parent.parent) and _is_pager(control, around)
    ):
        return False
    for _ in range(4):
        if at is None or at.tag == "header":
            break
        if _NOT_A_LIST.search(f"{at.attributes.get('class')} {at.id}"):
            return False
        if at.parent is not None and _holds_a_list(at.parent):
            return True
        at = at.parent
    return False


def _is_pager(control: Node, around: Node) -> bool:
    return any(
        node is not None and re.match(r"\D{0,20}\b1 2\b", squash(node.text(separator=" ")))
        for node in (control.parent, around)
    )


def _holds_a_list(node: Node) -> bool:
    items = node.css("tr, li, article, div[class]")
    kinds = Counter(
        (item.parent and item.parent.mem_id, item.tag, item.attributes.get("class")) for item in items
    )
    return max(kinds.values(), default=0) >= 3 or len(node.css("tr")) > 2
