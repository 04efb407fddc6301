"""What the markup says about an element: how to select it, what it is called, and how much it stands out."""

import re
from collections.abc import Iterator

from workers.extract.document import Node
from workers.extract.records import HEADINGS, Record
from workers.extract.selectors import classes_of, context, id_of, meaning_of, step, tag_of
from workers.extract.words import words
from workers.induction.field import Names, add_names


def first_text(node: Node) -> str:
    """The first words, past any number or bullet."""
    pieces = node.text(separator="\0", strip=True, skip_empty=True)[:200].split("\0")
    return next((piece for piece in pieces if any(map(str.isalpha, piece))), "")


def prominence_of(node: Node, opens_record: bool) -> float:
    parent = node.parent
    for each in (node, parent):
        if each is not None and each.tag in (*HEADINGS, "dt"):
            return 1.0 if each.tag == "h1" or opens_record else 0.6
    return 0.8 if opens_record else 0.3 if node.tag == "a" else 0.0


def selectors_for(record: Record, node: Node) -> Iterator[tuple[str, int, float]]:
    tag = tag_of(node)
    options = [(f"{tag}.{name}", 0.05) for name in classes_of(node)[:3]]
    if meaning := meaning_of(node):
        options.insert(0, (f'[{meaning[0]}="{meaning[1]}"]', 0.0))
    if record.is_page and id_of(node):
        options.append((step(node, ids=True), 0.05))
    if not options:
        plain = 0.1 if tag in (*HEADINGS, "dt", "dd", "time") else 0.5 if record.is_page else 0.3
        options.append((f"{tag}[color]" if "color" in node.attributes else tag, plain))
    around = context(node, ids=record.is_page, reach=3)
    options.append((around + options[0][0], 0.15 if re.search("[.#]", around) else 0.4))
    for css, fragility in options:
        ids = [each.mem_id for each in record.select(css)[:13]]
        if node.mem_id in ids and (nth := ids.index(node.mem_id)) < (12 if tag == "td" else 6):
            yield css, nth, fragility + (0.3 + 0.05 * nth if nth else 0)
            # What comes after an optional part keeps its place only when counted from the end.
            if nth and len(ids) < 8 and len(ids) - nth <= 2:
                yield css, nth - len(ids), fragility + 0.42 + 0.05 * (len(ids) - nth)


def markup_names(node: Node, trust: float) -> Names:
    names = {" ".join(words(name)): trust for name in [*classes_of(node)[:3], id_of(node)] if name}
    # In "item_list_price" the last word says what it is, and the others where.
    names = {name.split()[-1]: 0.85 * trust for name in names if name.count(" ") > 1} | names
    if meaning := meaning_of(node):
        names[" ".join(words(meaning[1].removeprefix("og:")))] = min(trust + 0.15, 1.0)
    return names


def names_of(node: Node) -> Names:
    own = markup_names(node, 0.8)
    names = dict(own)
    parent = node.parent
    for trust in (0.65, 0.5):
        if parent is None or not parent.is_element_node:
            break
        for outer in markup_names(parent, 1.0):
            add_names(names, {outer: trust if not own else trust - 0.15})
            add_names(names, {f"{outer} {name}": own[name] * (trust + 0.3) for name in list(own)[-1:]})
        parent = parent.parent
    if node.tag in HEADINGS:
        add_names(names, {"title": 0.6, "name": 0.6} | ({"page heading": 0.7} if node.tag == "h1" else {}))
    return names


def header_twin(record: Record, node: Node) -> Names:
    """In a table made of plain blocks, a cell shares its class with its header."""
    for name in () if record.is_page else classes_of(node)[:2]:
        key = ("header twin", name)
        document = record.document
        if key not in document.memo:
            twins = document.select(f'.{name}[class*="head" i], [class*="head" i] > .{name}')[:1]
            many = twins and len(document.select(f".{name}")) > 2 * len(twins)
            document.memo[key] = document.text(twins) if many and "head" not in name.lower() else ""
        if 0 < len(text := document.memo[key]) < 40 and text != document.text([node]):
            return {text: 0.95}
    return {}
