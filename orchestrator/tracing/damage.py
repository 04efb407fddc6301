"""Seeded damage to rows, and to the pages that hold them. The checks never see this module."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from skills.recipe import Layout
from workboard.claims import Claim, PageRows
from workers.extract.nodes import TEXT, Node, squash
from workers.extract.records import Record, find_records
from workers.extract.replay import read_record
from workers.fetch.pages import document_of
from workers.page import Page

Kind = Literal["shifted-columns", "swapped-digits", "dropped-rows", "cut-text"]


class Fault(NamedTuple):
    row: int  # in the undamaged table
    url: str
    texts: dict[str, str]  # by column, as the page has them
    changes: dict[str, str] | None  # None drops the row


def changes_for(kind: Kind, texts: dict[str, str], chance: random.Random) -> dict[str, str] | None:
    """The new texts, by column. Empty if the row has nothing that this kind of damage could change."""
    if kind == "dropped-rows":
        return None
    if kind == "shifted-columns":
        if len(texts) < 2:
            return {}
        # One cell goes missing, and those after it move up.
        names = list(texts)[chance.randrange(len(texts) - 1) :]
        moved = zip(names, [*(texts[name] for name in names[1:]), ""], strict=True)
        return {name: text for name, text in moved if text != texts[name]}
    options = {name: ways for name, text in texts.items() if (ways := _ways(kind, text))}
    if not options:
        return {}
    name = chance.choice(list(options))
    return {name: chance.choice(options[name])}


def _ways(kind: Kind, text: str) -> list[str]:
    if kind == "cut-text":
        return [text[:end].strip() for end in range(max(len(text) // 3, 1), 2 * len(text) // 3 + 1)]
    pairs = ((at, text[at : at + 2]) for at in range(len(text) - 1))
    return [text[:at] + two[::-1] + text[at + 2 :] for at, two in pairs if two.isdigit() and two[0] != two[1]]


def damaged_rows(page: PageRows, faults: Sequence[Fault]) -> PageRows:
    """Each quote is changed along with its value, or the board would refuse the pair."""
    rows = list(page.rows)
    for fault in faults:
        at = next((at for at, row in enumerate(rows) if _is_its_row(fault, row)), None)
        if at is not None and fault.changes is None:
            del rows[at]
        elif at is not None and fault.changes:
            claims = [(claim, fault.changes.get(claim.column, claim.text)) for claim in rows[at]]
            rows[at] = [c._replace(text=new, quote=c.quote.replace(c.text, new)) for c, new in claims if new]
    return page._replace(rows=rows)


def damaged_page(page: Page, layouts: Sequence[Layout], faults: Sequence[Fault]) -> Page:
    """Only markup can be damaged: a JSON document comes back as it is."""
    document = document_of(page)
    records = [
        (record, list(read_record(record, layout.readings).values()))
        for layout in layouts
        if not layout.fits or document.select(layout.fits)
        for record in find_records(document, layout.records)
        if record.nodes
    ]
    edits: dict[int, tuple[Node, str]] = {}
    dropped: list[Node] = []
    for fault in faults:
        at = next((at for at, (_, claims) in enumerate(records) if _is_its_row(fault, claims)), None)
        if at is None:
            continue
        record, _ = records.pop(at)
        if fault.changes is None:
            dropped += _all_of(record)
        for column, new in (fault.changes or {}).items():
            old = fault.texts[column]
            for node in _holding(record, old):
                text = edits[node.mem_id][1] if node.mem_id in edits else squash(node.text_content or "")
                edits[node.mem_id] = node, text.replace(old, new, 1)
    if not edits and not dropped:
        return page
    for node, text in edits.values():
        node.replace_with(f" {text} ")
    for node in dropped:
        node.decompose(recursive=False)
    return replace(page, body=(document.tree.html or "").encode(), content_type="text/html; charset=utf-8")


def _is_its_row(fault: Fault, claims: Sequence[Claim]) -> bool:
    said = {claim.column: claim.text for claim in claims}
    return all(said.get(column) == text for column, text in fault.texts.items())


def _all_of(record: Record) -> list[Node]:
    body = record.document.tree.body
    if record.is_page and body:
        return list(body.iter(include_text=True))
    return [record.row.anchor] if record.row else record.nodes


def _holding(record: Record, text: str) -> list[Node]:
    """The text nodes that say just this or, failing that, more than this."""
    inside = (each for node in record.nodes for each in node.traverse(include_text=True) if each.tag == TEXT)
    said = [(node, squash(node.text_content or "")) for node in inside]
    return [node for node, words in said if words == text] or [node for node, words in said if text in words]
