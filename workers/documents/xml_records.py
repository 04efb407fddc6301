"""XML: a table for each kind of element that repeats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree

from workers.documents.fields import Fields, as_words, cell_of, joined, table_of, without_markup
from workers.documents.markup import Block, Cell, Converted, Grid, Text, Unreadable, html_of
from workers.extract.tables import HEADER_JOIN
from workers.limits.sizes import MAX_ELEMENTS

Element = Any
Path = tuple[str, ...]

_MAX_JOINED = 30  # a longer run of like children is a list of its own, and no field of their parent
_MAX_NAMES = 200
_MAX_SINGLES = 20
_NAMING = ("name", "key", "k", "label", "type", "lang", "rel", "role", "kind")
_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}"
_LETTER = re.compile(r"\s*[^\W\d]")
_NEXT = re.compile(r"next ?(?:page)? ?(?:url|uri|link|href)?", re.IGNORECASE)


def read_xml(text: str) -> Converted:
    root = parse_xml(text)
    by_path: defaultdict[Path, list[Element]] = defaultdict(list)
    for path, element in _walk(root, ()):
        by_path[path].append(element)
    repeated = {element for elements in by_path.values() if len(elements) > 1 for element in elements}
    lists = [elements for elements in by_path.values() if _is_list(elements, repeated)]
    listed = {element for elements in lists for element in elements}
    if not lists:
        # The last page of a list may hold one record.
        lists = [each for each in by_path.values() if len(each[0]) + len(each[0].attrib) > 1][:_MAX_SINGLES]
    blocks: list[Block] = [Text(_name(root), "", "h1")]
    if facts := fields_of(root, skip=listed):
        blocks.append(Grid([], [[Cell(name), cell_of(value)] for name, value in facts.items()]))
    inherited: dict[Element, dict[str, str]] = {}
    for elements in lists:
        records = []
        kind = _name(elements[0])
        # The words in <boat crew="3">Puffin</boat> are the boat's name.
        is_named = all(each.attrib and not len(each) and _LETTER.match(each.text or "a") for each in elements)
        for element in elements:
            values = fields_of(element)
            if is_named and kind in values and "name" not in values:
                values = {f"{kind} name": values.pop(kind)} | values
            for group in (above for above in element.iterancestors() if above in repeated):
                if group not in inherited:
                    inherited[group] = _prefixed(_name(group), fields_of(group, skip=listed))
                values |= {name: value for name, value in inherited[group].items() if name not in values}
            records.append(Fields(f"line={element.sourceline}", values))
        blocks += table_of(records, kind)
    return Converted(html_of(blocks, next_page=_next_page(root, repeated)))


def parse_xml(text: str, *, recover: bool = False) -> Element:
    """No entity is read from a file or an address, and libxml2 refuses those that multiply."""
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise Unreadable(f"it has over {MAX_ELEMENTS:,} elements. Split it up", "too_large")
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        recover=recover,
    )
    try:
        return etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"it is not XML that can be read safely: {error.msg}") from None


def fields_of(element: Element, skip: set[Element] | None = None) -> dict[str, str]:
    """Its attributes and all that is below it, by path. Values with the same path are joined."""
    found: defaultdict[Path, list[str]] = defaultdict(list)
    for path, text in _values(element, (), skip or set()):
        found[path or (_name(element),)].append(text)
    return {HEADER_JOIN.join(path): joined(texts) for path, texts in found.items() if any(texts)}


def _values(element: Element, path: Path, skip: set[Element], naming: str = "") -> Iterator[tuple[Path, str]]:
    if _is_text(element):
        yield path, without_markup("".join(element.itertext()))
    for name, value in element.attrib.items():
        if name != naming and not name.startswith(_SCHEMA):
            is_own_value = naming and len(element.attrib) == 2 and not element.text and not len(element)
            yield path if is_own_value else (*path, _local(name)), value.strip()
    if _is_text(element):
        return
    by_tag: defaultdict[str, list[Element]] = defaultdict(list)
    for child in element.iterchildren(etree.Element):
        if child not in skip:
            by_tag[child.tag].append(child)
    shared = Counter(map(_local, by_tag))
    for children in by_tag.values():
        first = children[0]
        name = f"{first.prefix} {_name(first)}" if first.prefix and shared[_name(first)] > 1 else _name(first)
        naming = _naming_attribute(children)
        for child in children if naming or len(children) <= _MAX_JOINED else ():
            if naming:
                yield from _values(child, (*path, name, as_words(child.get(naming))), skip, naming)
            # An attribute such as type="home" only qualifies its element, which then is a field as well.
            if not naming or _local(naming) not in ("name", "key", "k", "label"):
                yield from _values(child, (*path, name), skip)
            elif len(child) or len(child.attrib) > 2:
                yield (*path, name), child.get(naming)


def _naming_attribute(children: list[Element]) -> str:
    """The attribute that tells like children apart, as in <field name="city">."""
    for attribute in children[0].attrib if len(children) <= _MAX_NAMES else ():
        if _local(attribute) in (_NAMING if len(children) > 1 else ("k", "lang")):
            names = {child.get(attribute) for child in children}
            simple = all(len(child) <= 1 and len(child.attrib) <= 3 for child in children)
            has_values = any(len(child) or child.text or len(child.attrib) > 1 for child in children)
            if simple and has_values and all(names) and len(names) == len(children):
                return str(attribute)
    return ""


def _walk(element: Element, above: Path) -> Iterator[tuple[Path, Element]]:
    # Elements that nest in their own kind, as categories do, are one list.
    parent = element.getparent()
    alike = parent is not None and parent.tag == element.tag and parent.keys() == element.keys()
    path = above if alike and element.keys() else (*above, element.tag)
    yield path, element
    if not _is_text(element):
        for child in element.iterchildren(etree.Element):
            yield from _walk(child, path)


def _is_list(elements: list[Element], repeated: set[Element]) -> bool:
    siblings = Counter(element.getparent() for element in elements)
    if len(siblings) == len(elements):
        return False
    if any(parent not in repeated for parent in siblings):
        return True
    # Within records, bare values and named values are fields.
    most = siblings.most_common(1)[0][0]
    children = [element for element in elements if element.getparent() is most]
    if _naming_attribute(children) and not any(_has_fields(parent, elements[0].tag) for parent in siblings):
        return False
    return len(children) > _MAX_JOINED or any(each.attrib or not _is_text(each) for each in elements)


def _has_fields(element: Element, besides: str) -> bool:
    return any(child.tag != besides for child in element) or any(map(_NAMING.__contains__, element.attrib))


def _is_text(element: Element) -> bool:
    """Children amid text only mark it up."""
    pieces: Iterable[str | None] = (element.text, *(child.tail for child in element))
    return not len(element) or any(piece and piece.strip() for piece in pieces)


def _next_page(root: Element, repeated: set[Element]) -> str:
    for element in root.iter(etree.Element):
        if element.get("rel") == "next" and element.getparent() not in repeated:
            return str(element.get("href") or element.text or "").strip()
        if element not in repeated:
            for name, value in ((element.tag, element.get("href") or element.text), *element.items()):
                if value and _NEXT.fullmatch(_local(name)) and re.search(r"[/?]|\.xml", value):
                    return str(value).strip()
    return ""


def _prefixed(prefix: str, values: dict[str, str]) -> dict[str, str]:
    return {f"{prefix} {name}": value for name, value in values.items()}


def _name(element: Element) -> str:
    return _local(element.tag)


def _local(name: str) -> str:
    return as_words(name.rpartition("}")[2].rpartition(":")[2])
