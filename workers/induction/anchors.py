"""Where a person pointed. It says which record an example is, so that none has to be searched for."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ConfigDict

from skills.recipe import Records
from workers.extract.claim_places import nodes_at
from workers.extract.document import Document
from workers.extract.nodes import Node
from workers.extract.records import Record, find_records


class Spot(BaseModel):
    model_config = ConfigDict(frozen=True)

    url: str
    element: int  # its number on the page

    def node_on(self, document: Document) -> Node | None:
        return nodes_at(document, str(self.element))[0] if document.url == self.url else None


class Anchor(Spot):
    """A spot inside a record. Records can share elements, or have none, so its number is kept as well."""

    rule: Records | None = None
    number: int = 0  # among the rule's records on the page

    def record_among(self, records: Sequence[Record], rule: Records) -> Record | None:
        """Of those that hold it, the innermost."""
        own = [each for each in records if each.document.url == self.url]
        if not own:
            return None
        if rule == self.rule and len(own) == len(find_records(own[0].document, rule)):
            return own[self.number]
        return innermost(own, self.node_on(own[0].document))


def upwards(node: Node | None) -> Iterator[Node]:
    """The node, and the elements around it."""
    while node is not None and (node.is_element_node or node.is_text_node):
        yield node
        node = node.parent


def holds(record: Record, node: Node | None) -> bool:
    ids = {each.mem_id for each in record.nodes}
    return any(each.mem_id in ids for each in upwards(node))


def innermost(records: Sequence[Record], node: Node | None) -> Record | None:
    owners = {each.mem_id: record for record in reversed(records) for each in record.nodes}
    owners |= {record.row.anchor.mem_id: record for record in reversed(records) if record.row}
    return next((owners[each.mem_id] for each in upwards(node) if each.mem_id in owners), None)
