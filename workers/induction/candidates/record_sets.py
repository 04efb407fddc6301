"""The ways in which a page could be cut into records."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from skills.recipe import Records
from workers.extract.arrangements import arranged
from workers.extract.document import Document
from workers.extract.embedded import paths
from workers.extract.nodes import BLOCKS, NEVER_SHOWN, Node
from workers.extract.records import HEADINGS
from workers.extract.selectors import classes_of, context, meaning_of, step, tag_of
from workers.extract.tables import tables
from workers.induction.candidates.markup import previous_element
from workers.limits.deadline import checkpoint

PAGE = Records(kind="page")
MAX_GROUPS = 100
MAX_SELECTS = 5
_NEVER_RECORDS = NEVER_SHOWN | {"th", "thead", "option", "br", "hr", "img", "col", "input", "pre", "source"}
_NO_RECORDS_IN = "select, pre, head, svg, body > footer, [role=navigation], nav"


def record_rules(document: Document) -> list[Records]:
    """Every table, JSON list and kind of repeated block, and the page itself."""
    if "record rules" not in document.memo:
        found = [*_table_rules(document), *_json_rules(document), *_block_rules(document)]
        found += [*_option_rules(document), PAGE]
        document.memo["record rules"] = list(dict.fromkeys(found))
    rules: list[Records] = document.memo["record rules"]
    return rules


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


def _option_rules(document: Document) -> Iterator[Records]:
    """A drop-down list may hold a product's variants."""
    for select in document.select("select")[:MAX_SELECTS]:
        name = select.attributes.get("name") or ""
        own = f'select[name="{name}"]' if re.fullmatch(r"[\w.-]+", name) else step(select, ids=True)
        if select.css_first("option + option") and any(map(str.isdigit, select.text())):
            yield Records(kind="block", css=f'{own} option:not([value=""])')


def _inside(nodes: list[Node]) -> set[int]:
    """The elements within these. A descendant selector would climb from every element of the page."""
    found: set[int] = set()
    for node in nodes:
        if node.mem_id not in found:
            found.update(each.mem_id for each in islice(node.traverse(), 1, None))
    return found


def _block_rules(document: Document) -> Iterator[Records]:
    headed = {row.anchor.mem_id for table in tables(document) if len(table.rows) > 1 for row in table.rows}
    groups = _groups(document, headed)
    distinct: dict[tuple[int, ...], str] = {}
    for css, nodes in groups.items():
        if len(nodes) > 1:
            distinct.setdefault(tuple(node.mem_id for node in nodes), css)
    sizes = {css: _size(groups[css]) for css in distinct.values()}
    seen: set[tuple[int, ...]] = set()
    for css in sorted(filter(sizes.get, sizes), key=lambda css: -sizes[css])[:MAX_GROUPS]:
        nodes = document.select(css)
        members = tuple(node.mem_id for node in nodes)
        if not nodes or members in seen:
            continue
        seen.add(members)
        is_run = nodes[0].tag in ("dt", *HEADINGS)
        if not is_run and not (nodes[0].mem_id in headed and "rowspan" in css):
            yield Records(kind="block", css=css)
        if is_run or _opens_runs(nodes, set(members)):
            yield Records(kind="run", css=css)
    for css, count in Counter(context(node) + "hr" for node in document.select("hr")).items():
        if count > 3:
            yield Records(kind="run", css=css)


def _groups(document: Document, headed: set[int]) -> dict[str, list[Node]]:
    """Elements by each selector that describes them. `headed` are the rows of tables that have headers."""
    skipped = _inside(document.select(_NO_RECORDS_IN))
    groups: dict[str, list[Node]] = defaultdict(list)
    contexts: dict[int, list[str]] = {}
    for node in islice((document.tree.body or document.root).traverse(), 1, None):
        checkpoint()
        parent = node.parent
        if node.tag in _NEVER_RECORDS or node.mem_id in skipped or parent is None:
            continue
        if node.tag == "td" and (parent.mem_id in headed or not node.css_first("br, div, p, table")):
            continue
        if node.tag not in BLOCKS and not _may_be_a_record(node, parent):
            continue
        if node.mem_id in headed and node.css_first("td[rowspan]"):  # one record may take several rows
            groups[f"{context(node)}tr:has(> td[rowspan])"].append(node)
        if parent.mem_id not in contexts:
            contexts[parent.mem_id] = list(dict.fromkeys([context(node), context(node, ids=True)]))
        for css in _selectors(node, contexts[parent.mem_id]):
            groups[css].append(node)
    return groups


def _may_be_a_record(inline: Node, parent: Node) -> bool:
    return "-" in (inline.tag or "") or parent.tag in BLOCKS or inline.css_first("div, p, h2, h3") is not None


def _size(nodes: list[Node]) -> int:
    """The records' text in all, roughly, with a long record counting little more than a short one."""
    sample = nodes[:: max(len(nodes) // 3, 1)][:3]
    return len(nodes) * sum(min(len(node.text(strip=True)), 200) for node in sample) // len(sample)


def _selectors(node: Node, contexts: list[str]) -> list[str]:
    """The most general first, since of two that select the same elements the first is kept."""
    tag = tag_of(node)
    named = [f"{tag}.{name}" for name in classes_of(node)[:3]]
    found = [tag] if tag in ("article", "dt") or "-" in tag else []
    if meaning := meaning_of(node):
        found.append(f'{tag}[{meaning[0]}="{meaning[1]}"]')
    found += named + [around + own for around in contexts for own in (*named[:2], tag)]
    if "head" not in (node.attributes.get("class") or "").lower():
        # In a table made of plain blocks, the header row has the records' classes too.
        found += [f'{own}:not([class*="head" i])' for own in named[:1]]
    after = node.next
    while after is not None and not after.is_element_node:
        after = after.next
    if tag == "p" and after is not None and after.tag in ("blockquote", "ul", "dl", "div", "table", "pre"):
        found.append(f"{contexts[0]}{step(node)}:has(+ {after.tag})")
    children = list(islice(node.iter(), 30))
    if children and tag in ("tr", "li", "div", "p") and children[-1].is_element_node:
        # Rows of different kinds often differ only in what they hold.
        last = step(children[-1])
        shape = last if "." in last else f"{last}:nth-child({len(children)}):last-child"
        found.append(f"{contexts[0]}{tag}:has(> {shape})")
    return found


def _closes_runs(nodes: list[Node]) -> bool:
    """As a <dd> does. Each has one kind of element before it, and the last has none of that kind after it."""
    kinds = {before and step(before) for before in map(previous_element, nodes[:12])}
    if len(kinds) > 1 or None in kinds or step(nodes[0]) in kinds:
        return False
    after = nodes[-1].next
    while after is not None and not (after.is_element_node and step(after) in kinds):
        after = after.next
    return after is None


def _opens_runs(nodes: list[Node], members: set[int]) -> bool:
    """Whether most of the elements are followed by text of another kind before the next one."""

    def followed(node: Node) -> bool:
        sibling = node.next
        while sibling is not None and (sibling.is_comment_node or not sibling.text(strip=True)):
            sibling = sibling.next
        return sibling is not None and sibling.mem_id not in members

    def headed(node: Node) -> bool:
        sibling = previous_element(node)
        if sibling is None or len(sibling.text(strip=True)) > 120:
            return False
        return sibling.tag in HEADINGS or sibling.css_first(", ".join(HEADINGS)) is not None

    # A run that starts just below its heading would take the next record's for its own.
    if 2 * sum(map(headed, nodes[:12])) > len(nodes[:12]):
        return False
    sample = nodes[:12]
    if _closes_runs(nodes):
        return False
    return sum(map(followed, sample)) >= 0.8 * len(sample)
