"""Places that say yes or no by being there at all: badges, classes, pictures and lines through a row."""

import re
from collections.abc import Iterator
from itertools import islice

from skills.recipe import Place
from workers.extract.nodes import Node, squash
from workers.extract.records import Record
from workers.extract.selectors import classes_of, step, tag_of
from workers.induction.candidates.field import Names
from workers.induction.candidates.markup import readable
from workers.induction.candidates.places import Proposal

MAX_ELEMENTS = 60
_BADGE = re.compile(r"[^\W\d][^\W\d_]+(?:[ -][^\W\d_]+){0,2}!?")
_CROSSED_OUT = Names(("crossed out", "struck through", "cancelled"))


def marks_in(record: Record) -> Iterator[Proposal]:
    document = record.document
    if not record.nodes or record.is_page:
        return
    if document.is_crossed_out(record.nodes[0]):
        yield Proposal(Place(kind="element", part="struck"), _CROSSED_OUT, 1, record.nodes[0])
    elements = (each for node in record.nodes if node.is_element_node for each in node.traverse())
    for node in islice(elements, MAX_ELEMENTS):
        said = squash(node.text(deep=False))
        if _BADGE.fullmatch(said) and not (record.row and node.tag == "td"):
            css = f'{step(node)}:lexbor-contains("{said}" i)'
            yield Proposal(Place(kind="element", css=css), Names((said,)), 3, node)
        yield from _by_markup(node, tag_of(node))
    if record.row and (row := record.row.anchor):
        for name in classes_of(row)[:3]:
            css = f"tr.{name} > *"
            yield Proposal(Place(kind="element", css=css), Names((readable(name) or name,)), 3, row)


def _by_markup(node: Node, tag: str) -> Iterator[Proposal]:
    for name in classes_of(node)[-2:]:
        place = Place(kind="element", css=f"{tag}.{name}", attribute="class")
        yield Proposal(place, Names(own=(readable(name) or name,)), 3, node)
    for attribute in ("alt", "title", "aria-label"):
        if _BADGE.fullmatch(said := node.attributes.get(attribute) or ""):
            place = Place(kind="element", css=f'{tag}[{attribute}="{said}"]', attribute=attribute)
            yield Proposal(place, Names((said,)), 3, node)
