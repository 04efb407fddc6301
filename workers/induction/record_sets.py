"""The ways in which a page could be cut into records."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import islice

from skills.recipe import Records
from workers.extract.arrangements import arranged
from workers.extract.document import BLOCKS, NEVER_SHOWN, TEXT, Document, Node
from workers.extract.embedded import paths
from workers.extract.records import HEADINGS
from workers.extract.selectors import classes_of, context, step, tag_of
from workers.extract.tables import tables
from workers.induction.draft import Sample, records_of, rough_text
from workers.induction.survey import spread
from workers.limits.deadline import checkpoint

PAGE = Records(kind="page")
_NEVER_RECORDS = NEVER_SHOWN | {
    "td",
    "th",
    "tbody",
    "thead",
    "option",
    "br",
    "hr",
    "img",
    "col",
    "input",
    "pre",
}
_CHROME = "nav, footer, [role=navigation], select, pre, head, svg"


def record_rules(
    document: Document, limit: int = 30, topic: Collection[str] = (), keys: Collection[str] = ()
) -> list[Records]:
    """Every table and JSON list, and the `limit` weightiest kinds of repeated block.

    Blocks weigh more if their markup has one of the `topic` words, or if one opens with one of `keys`.
    """
    blocks = _block_rules(document, topic, _opened_by(document, keys))
    return [*_table_rules(document), *_json_rules(document), *blocks[:limit]]


def roomiest(rules: list[Records], sample: Sample, rows: int) -> list[Records]:
    """Of the rules that give about so many records, the one whose records hold the most text."""
    sizes = {}
    for rule in rules if rows > 2 else ():
        records = records_of(rule, [sample])
        if 0.9 * rows <= len(records) <= 1.15 * rows + 1:
            sizes[rule] = sum(len(rough_text(record)) for record in spread(records[:-1], 4))
    return sorted(sizes, key=lambda rule: -sizes[rule])[:1]


def _opened_by(document: Document, keys: Collection[str]) -> set[int]:
    """The small elements that have one of the texts near their start."""
    body = document.tree.body or document.root
    text = body.text() if keys else ""
    shown = tuple(key for key in keys if len(key) > 1 and key in text)
    found: set[int] = set()
    texts = (node for node in body.traverse(include_text=True) if node.tag == TEXT) if shown else ()
    for hit in islice((node for node in texts if (node.text_content or "").lstrip().startswith(shown)), 300):
        node = hit.parent
        for _ in range(6):
            if node is None or node.mem_id in found:
                break
            words = node.text(separator=" ", strip=True)
            if len(words) > 6000 or not any(key in words[:200] for key in shown):
                break
            found.add(node.mem_id)
            node = node.parent
    return found


def _table_rules(document: Document) -> list[Records]:
    upright = (Records(kind="table", headers=tuple(table.headers)) for table in tables(document))
    turned = (
        Records(kind="table", headers=tuple(table.headers), transposed=True)
        for table in tables(document, transposed=True)
        if 2 <= len(table.rows) <= 30 and 2 <= len(table.headers) <= 60
    )
    several = (
        rule.model_copy(update={"headers": tuple(table.headers)})
        for rule in (
            Records(kind="table", arrangement="side_by_side"),
            Records(kind="table", arrangement="cross"),
        )
        for table in arranged(document, rule)
    )
    distinct = list(dict.fromkeys(upright))[:60]
    return [*dict.fromkeys(several), *distinct, *_series(distinct), *list(dict.fromkeys(turned))[:3]]


def _series(rules: list[Records]) -> list[Records]:
    """Tables that open alike and differ further on may be one series, known by the headers that all have."""
    by_opening = defaultdict(list)
    for rule in rules:
        by_opening[rule.headers[0]].append(rule.headers)
    shared = (
        tuple(header for header in group[0] if all(header in other for other in group))
        for group in by_opening.values()
        if len(group) > 1
    )
    found = (Records(kind="table", headers=headers) for headers in shared if len(headers) > 1)
    return [rule for rule in found if rule not in rules]


def _json_rules(document: Document) -> list[Records]:
    found = [("", document.data), *paths(document.data)]
    lists = (
        path
        for path, value in found
        if isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict)
    )
    return [Records(kind="json", path=path) for path in dict.fromkeys(lists)][:20]


def _inside(nodes: list[Node]) -> set[int]:
    """The elements within these. A descendant selector would climb from every element of the page."""
    found: set[int] = set()
    for node in nodes:
        if node.mem_id not in found:
            found.update(each.mem_id for each in islice(node.traverse(), 1, None))
    return found


def _block_rules(document: Document, topic: Collection[str], keyed: set[int]) -> list[Records]:
    chrome = _inside(document.select(_CHROME))
    headed = {row.anchor.mem_id for table in tables(document) if len(table.rows) > 1 for row in table.rows}
    groups: dict[str, list[Node]] = defaultdict(list)
    contexts: dict[int, list[str]] = {}
    for node in (document.tree.body or document.root).traverse():
        checkpoint()
        parent = node.parent
        if node.tag in _NEVER_RECORDS or node.mem_id in chrome or parent is None:
            continue
        if node.mem_id in headed:
            # A table's rows are read as such, unless one record takes several.
            if node.css_first("td[rowspan]"):
                groups[f"{context(node)}tr:has(> td[rowspan])"].append(node)
            continue
        if node.tag == "body" or (node.tag not in BLOCKS and (parent.tag == "p" or parent.tag not in BLOCKS)):
            continue
        if parent.mem_id not in contexts:
            contexts[parent.mem_id] = list(dict.fromkeys([context(node), context(node, ids=True)]))
        for css in _selectors(node, contexts[parent.mem_id]):
            groups[css].append(node)
    weighed: dict[tuple[int, ...], tuple[float, Records]] = {}
    distinct: dict[tuple[int, ...], str] = {}
    for css, nodes in groups.items():
        if len(nodes) > 1:
            distinct.setdefault(tuple(node.mem_id for node in nodes), css)
    has_key = {css for members, css in distinct.items() if not keyed.isdisjoint(members)}
    for css in sorted(distinct.values(), key=lambda css: (css not in has_key, -len(groups[css])))[:150]:
        nodes = groups[css]
        members = tuple(node.mem_id for node in document.select(css))
        if members and members not in weighed and (weight := _weight(nodes)):
            weight *= 1.8 if any(word in css.rpartition(" > ")[2].lower() for word in topic) else 1.0
            weight *= 2.0 if css in has_key else 1.0
            is_run = nodes[0].tag in ("dt", *HEADINGS)
            if nodes[0].mem_id not in headed:
                weighed[members] = (
                    weight * (1.5 if is_run else 1),
                    Records(kind="run" if is_run else "block", css=css),
                )
            if not is_run and _opens_runs(nodes, set(members)):
                weighed[(0, *members)] = (weight * 0.9, Records(kind="run", css=css))
    for css, count in Counter(context(node) + "hr" for node in document.select("hr")).items():
        if count > 3:
            weighed[(-1, hash(css))] = (1.5 * math.log(1 + count), Records(kind="run", css=css))
    # Wrappers inside wrappers are the same records over again, and must not crowd out other kinds.
    copies: Counter[tuple[int, str]] = Counter()
    ranked = []
    for weight, rule in sorted(weighed.values(), key=lambda pair: -pair[0]):
        if not (nodes := document.select(rule.css)):
            continue
        content = (len(nodes), nodes[0].text(strip=True)[:300])
        ranked.append((weight * 0.75 ** copies[content], rule))
        copies[content] += 1
    return [rule for _, rule in sorted(ranked, key=lambda pair: -pair[0])]


def _selectors(node: Node, contexts: list[str]) -> list[str]:
    """The most general first, since of two that select the same elements the first is kept."""
    tag = tag_of(node)
    named = [f"{tag}.{name}" for name in classes_of(node)[:3]]
    found = named + [around + own for around in contexts for own in (*named, tag)]
    if "head" not in (node.attributes.get("class") or "").lower():
        # In a table made of plain blocks, the header row has the records' classes too.
        found += [f'{own}:not([class*="head" i])' for own in named[:1]]
    after = node.next
    while after is not None and not after.is_element_node:
        after = after.next
    if tag == "p" and after is not None and after.tag in ("blockquote", "ul", "dl", "div", "table", "pre"):
        found.append(f"{contexts[0]}{step(node)}:has(+ {after.tag})")
    children = [child for child in node.iter() if child.is_element_node]
    if children and tag in ("tr", "li", "div", "p"):
        # Rows of different kinds often differ only in what they hold.
        last = step(children[-1])
        shape = last if "." in last else f"{last}:nth-child({len(children)}):last-child"
        found.append(f"{contexts[0]}{tag}:has(> {shape})")
    return found


def _weight(nodes: list[Node]) -> float:
    """Grows with the number of records, the pieces of text in each, and how alike they are."""
    sample = nodes[:: max(len(nodes) // 5, 1)][:6]
    if not any(node.text(strip=True) for node in sample):
        return 0.0
    parts = [_parts(node) for node in sample]
    counts = Counter(part for each in parts for part in each)
    shared = sum(count > len(sample) / 2 for count in counts.values())
    likeness = shared * len(sample) / max(sum(counts.values()), 1)
    return math.log(1 + len(nodes)) * math.log(1.6 + min(shared, 10)) * (0.3 + min(likeness, 1.0))


def _parts(node: Node) -> set[str]:
    """The kinds of element that hold the node's text. A row's cells are each a kind of their own."""
    parts = {step(each) for each in islice(node.traverse(), 80) if each.text(deep=False, strip=True)}
    cells = enumerate(islice(node.iter(), 8)) if node.tag == "tr" else ()
    return parts | {f"cell {index}" for index, cell in cells if index and cell.text(strip=True)}


def _opens_runs(nodes: list[Node], members: set[int]) -> bool:
    """Whether most of the elements are followed by text of another kind before the next one."""

    def followed(node: Node) -> bool:
        sibling = node.next
        while sibling is not None and (sibling.is_comment_node or not sibling.text(strip=True)):
            sibling = sibling.next
        return sibling is not None and sibling.mem_id not in members

    def headed(node: Node) -> bool:
        sibling = node.prev
        while sibling is not None and not sibling.is_element_node:
            sibling = sibling.prev
        if sibling is None or len(sibling.text(strip=True)) > 120:
            return False
        return sibling.tag in HEADINGS or sibling.css_first(", ".join(HEADINGS)) is not None

    # A run that starts just below its heading would take the next record's for its own.
    if 2 * sum(map(headed, nodes[:12])) > len(nodes[:12]):
        return False
    sample = nodes[:12]
    return sum(map(followed, sample)) >= 0.8 * len(sample)
