"""What the markup says about an element: how to select it, what it is called, and where it stands."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from workers.extract.document import Document
from workers.extract.nodes import Node, squash
from workers.extract.records import HEADINGS, Record
from workers.extract.selectors import classes_of, context, id_of, meaning_of, step, tag_of
from workers.extract.tables import HEADER_JOIN, tables
from workers.extract.words import words
from workers.induction.candidates.field import Names

# Names that markup gives to the parts around a page's content, in whatever language the page is.
_MARGIN_WORDS = {
    "menu": "nav navbar navigation menu submenu megamenu dropdown breadcrumb breadcrumbs tabs pagination toc",
    "edge": "header footer masthead topbar sidebar aside widget widgets modal cookie minicart",
    "extra": "related recommended recommendations similar promo banner carousel slider swiper slick popular "
    "trending featured share social ad ads advert sponsored filter filters facet facets comment comments",
}
_MARGIN_OF = {word: kind for kind, listed in _MARGIN_WORDS.items() for word in listed.split()}
_MARGIN_TAGS = {"nav": "menu", "header": "edge", "footer": "edge", "aside": "edge", "main": "main"}
_CONTAINERS = ("menu", "edge", "extra", "main", "hidden")
_TAG_KINDS = {
    **dict.fromkeys(HEADINGS[1:], "heading"),
    **dict.fromkeys(("b", "strong", "dt", "th"), "bold"),
    **dict.fromkeys(("i", "em", "small", "cite"), "small"),
    **dict.fromkeys(("code", "tt", "var", "pre"), "code"),
    **dict.fromkeys(("button", "label", "input"), "control"),
    **{tag: tag for tag in ("h1", "a", "p", "span", "div", "time", "img", "meta", "li", "dd", "title")},
}
TAG_KINDS = tuple(dict.fromkeys(_TAG_KINDS.values()))
MAX_ROWS_HEADED = 500
_PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,20}|id|[^\x00-\x7f]+")


def first_text(node: Node) -> str:
    """The first words, past any number or bullet."""
    pieces = node.text(separator="\0", strip=True, skip_empty=True)[:200].split("\0")
    return next((piece for piece in pieces if any(map(str.isalpha, piece))), "")


def selectors_for(record: Record, node: Node) -> Iterator[tuple[str, int, int]]:
    """Each with the node's position among the matches, and a rank: the lower, the likelier it is to last."""
    tag = tag_of(node)
    options = [(f"{tag}.{name}", 1) for name in classes_of(node)[: 2 if record.is_page else 3]]
    if meaning := meaning_of(node):
        options.insert(0, (f'[{meaning[0]}="{meaning[1]}"]', 0))
    if is_box(node) and re.fullmatch(r"[\w.-]+", name := node.attributes.get("name") or ""):
        options.insert(0, (f'input[name="{name}"]', 0))
    if record.is_page and id_of(node):
        options.append((step(node, ids=True), 1))
    if not options or (tag in (*HEADINGS, "time", "a", "img") and not record.is_page) or tag == "h1":
        rank = 2 if tag in (*HEADINGS, "dt", "dd", "time") else 5
        options.append((f"{tag}[color]" if "color" in node.attributes else tag, rank))
    around = context(node, ids=record.is_page, reach=3)
    options.append((around + options[0][0], 3 if re.search("[.#]", around) else 6))
    if tag == "a" and not record.is_page:
        options += ((css, 4) for css in _link_selectors(node))
    for css, rank in options:
        matches = record.select(css)
        ids = [each.mem_id for each in matches[:13]]
        if node.mem_id in ids and (nth := ids.index(node.mem_id)) < (12 if tag == "td" else 6):
            yield css, nth, rank + (6 + nth if nth else 0)
            if record.is_page and len(matches) == 1:
                return
            # What comes after an optional part keeps its place only when counted from the end.
            if len(ids) > 1 and len(ids) < 8 and len(ids) - nth <= 2 and not record.is_page:
                yield css, nth - len(ids), rank + 8 + len(ids) - nth


def _link_selectors(link: Node) -> Iterator[str]:
    """Links that only their words or their kind of address tell apart, as "Agenda" and "Minutes"."""
    said = link.text(strip=True)
    if len(said) < 30:
        yield from (f'a:lexbor-contains("{word}" i)' for word in re.findall(r"[^\W\d_]{3,}", said)[:2])
    if folder := re.search(r"(?<!/)/[A-Za-z_-]{3,20}[/?]", link.attributes.get("href") or ""):
        yield f'a[href*="{folder[0]}"]'


@lru_cache(maxsize=20_000)
def readable(name: str) -> str:
    """A name from markup as words, without those that a tool made up."""
    return " ".join(word for word in words(name)[-4:] if _PRONOUNCEABLE.fullmatch(word))


def markup_names(node: Node | None) -> tuple[str, ...]:
    if node is None or not node.is_element_node:
        return ()
    meaning = meaning_of(node)
    names = [meaning[1].removeprefix("og:") if meaning else "", *classes_of(node)[:3], id_of(node)]
    found = [each for name in names if name and (each := readable(name))]
    # In "item_list_price" the last word says what it is, and the others where.
    return tuple(dict.fromkeys([*found, *(name.split()[-1] for name in found[:2])]))


def names_of(record: Record, node: Node) -> Names:
    parent = node.parent
    around = markup_names(parent) + markup_names(parent.parent if parent else None)
    return Names(
        label_of(record.document, node)
        or _header_above(record, node) + _header_twin(record, node) + _icon_before(node),
        markup_names(node),
        around[:8],
    )


def is_box(node: Node) -> bool:
    return node.tag == "input" and (node.attributes.get("type") or "").lower() == "checkbox"


def label_of(document: Document, control: Node | None) -> tuple[str, ...]:
    if control is None or control.tag not in ("input", "select"):
        return ()
    labels = (each for each in document.select("label[for]") if each.attributes["for"] == control.id)
    label = next(labels, control.parent if control.parent and control.parent.tag == "label" else None)
    said = first_text(label).rstrip(":： ") if label else readable(control.attributes.get("name") or "")
    return (said,) if 0 < len(said) < 60 else ()


def _header_above(record: Record, node: Node | None) -> tuple[str, ...]:
    """Records that are read as blocks may still be the rows of a table with headers."""
    document = record.document
    if "cell headers" not in document.memo:
        rows = ((table, row) for table in tables(document) for row in table.rows[:MAX_ROWS_HEADED])
        cells = (pair for table, row in rows for pair in zip(row.cells, table.headers, strict=True))
        document.memo["cell headers"] = {cell.mem_id: header for cell, header in cells if cell is not None}
    while node is not None and node.tag not in ("td", "th") and document.memo["cell headers"]:
        node = None if node.mem_id == record.nodes[0].mem_id else node.parent
    header = document.memo["cell headers"].get(node.mem_id, "") if node is not None else ""
    return (header.replace(HEADER_JOIN, " "),) if header else ()


def _header_twin(record: Record, node: Node) -> tuple[str, ...]:
    """In a table made of plain blocks, a cell shares its class with its header."""
    for name in () if record.is_page else classes_of(node)[:2]:
        key = ("header twin", name)
        document = record.document
        if key not in document.memo:
            twins = document.select(f'.{name}[class*="head" i], [class*="head" i] > .{name}')[:1]
            many = twins and len(document.select(f".{name}")) > 2 * len(twins)
            document.memo[key] = document.text(twins) if many and "head" not in name.lower() else ""
        if 0 < len(text := document.memo[key]) < 40 and text != document.text([node]):
            return (text,)
    return ()


def _icon_before(node: Node) -> tuple[str, ...]:
    """A picture with no words often stands where a label would."""
    for near in (next(node.iter(), None), previous_element(node)):
        if near is not None and near.tag in ("i", "img", "svg", "span") and not near.text(strip=True):
            said = near.attributes.get("title") or near.attributes.get("alt") or ""
            name = said if 0 < len(said) < 25 else readable("".join(classes_of(near)[-1:]))
            return (name,) if name else ()
    return ()


def previous_element(node: Node) -> Node | None:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before


def containers(document: Document, node: Node | None) -> dict[str, float]:
    """Whether the element is within a menu, the page's edge, extras, the main part, or something hidden."""
    known: dict[int, frozenset[str]] = document.memo.setdefault("containers", {})
    path = []
    while node is not None and node.is_element_node and node.tag != "body" and node.mem_id not in known:
        path.append(node)
        node = node.parent
    kinds = known.get(node.mem_id, frozenset()) if node is not None else frozenset()
    for each in reversed(path):
        attributes = each.attributes
        said = _margins_in(f"{attributes.get('class') or ''} {attributes.get('id') or ''}")
        # A wrapper around the whole page is often named after the side bar that it has.
        own = said if said and each.css_first("h1, main") is None else frozenset()
        if each.tag in _MARGIN_TAGS:
            own |= {_MARGIN_TAGS[each.tag]}
        if document.is_hidden(each) or attributes.get("aria-hidden") == "true":
            own |= {"hidden"}
        kinds = known[each.mem_id] = kinds | own
    return {f"in_{kind}": float(kind in kinds) for kind in _CONTAINERS}


@lru_cache(maxsize=20_000)
def _margins_in(names: str) -> frozenset[str]:
    return frozenset(_MARGIN_OF[word] for word in words(names) if word in _MARGIN_OF)


def extent(record: Record) -> tuple[int, int]:
    """The numbers of the record's first and last elements."""
    order = record.document.order
    elements = [node for node in record.nodes if node.is_element_node]
    if not elements:
        return 0, 0
    last: Node | None = elements[-1]
    while last is not None:
        end, last = last, last.last_child
        while last is not None and not last.is_element_node:
            last = last.prev
    return order.get(elements[0].mem_id, 0), order.get(end.mem_id, 0)


def main_heading(document: Document) -> int:
    """The number of the heading that the title repeats, or else of the first of the highest."""
    if "main heading" not in document.memo:
        headings = [node for tag in ("h1", "h2", "h3") for node in document.select(tag)[:20]]
        titled = (n for n in headings if len(text := squash(n.text())) > 3 and text in document.title)
        main = max(titled, key=lambda node: len(node.text().strip()), default=next(iter(headings), None))
        document.memo["main heading"] = document.order[main.mem_id] if main else 0
    number: int = document.memo["main heading"]
    return number


def signed_log(number: float) -> float:
    return math.copysign(math.log1p(abs(number)), number)


def traits_of(record: Record, node: Node) -> dict[str, float]:
    """Of an element in which a value was found."""
    document = record.document
    first, last = (0, len(document.order)) if record.is_page else extent(record)
    number = document.order.get(node.mem_id, first)
    above: list[str | None] = []
    at = node.parent
    while at is not None and len(above) < 3:
        above.append(at.tag)
        at = at.parent
    parts = [child for child in node.iter() if child.text(strip=True)]
    return {
        f"tag_{_TAG_KINDS.get(node.tag or '', 'other')}": 1.0,
        **containers(document, node),
        "position": min(max(number - first, 0) / max(last - first, 1), 1.0),
        "elements_before": signed_log(number - first),
        "after_main_heading": signed_log(number - main_heading(document)) if record.is_page else 0.0,
        "in_heading": float(any(tag in (*HEADINGS, "dt") for tag in [node.tag, *above[:2]])),
        "in_link": float("a" in [node.tag, *above]),
        "in_control": float("button" in above or "label" in above),
        "holds_heading": float(bool(parts) and node.css_first(", ".join(HEADINGS)) is not None),
        "parts": min(len(parts), 8),
        "has_own_text": float(bool(node.text(deep=False, strip=True))),
        "has_property": float(meaning_of(node) is not None),
        "struck_out": float(document.is_struck(node) or any(tag in ("del", "s", "strike") for tag in above)),
    }
