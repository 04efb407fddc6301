"""CSS selectors that describe an element in a way that holds for others like it."""

import re
from functools import lru_cache

from workers.reading.document import Node

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_SERIAL = re.compile(r"\d{3}|[-_]\d+$")
# These tell the state of one item, not its kind.
_STATES = re.compile(
    r"(?:^|[-_])(?:odd|even|first|last|active|selected|current|alt|start|end|open)$", re.IGNORECASE
)
_MEANING = ("itemprop", "property", "data-testid", "data-test", "data-field", "data-label", "data-th")


def tag_of(node: Node) -> str:
    tag = node.tag or ""
    return tag if _NAME.fullmatch(tag) else "*"


def classes_of(node: Node) -> list[str]:
    return _lasting(node.attrs.get("class") or "") if node.is_element_node else []


@lru_cache(maxsize=4096)
def _lasting(classes: str) -> list[str]:
    return [
        n for n in classes.split() if _NAME.fullmatch(n) and not _SERIAL.search(n) and not _STATES.search(n)
    ]


def id_of(node: Node) -> str:
    name = node.id or ""
    return name if _NAME.fullmatch(name) and not any(map(str.isdigit, name)) else ""


def meaning_of(node: Node) -> tuple[str, str] | None:
    """An attribute whose purpose is to name the element's content, with its value."""
    attributes = node.attributes
    for name in (*_MEANING, "name") if node.tag == "meta" else _MEANING:
        value = attributes.get(name)
        if value and re.fullmatch(r"[\w :.-]+", value) and not _SERIAL.search(value):
            return name, value
    return None


def step(node: Node, ids: bool = False) -> str:
    if ids and (name := id_of(node)):
        return f"{tag_of(node)}#{name}"
    classes = classes_of(node)
    return f"{tag_of(node)}.{classes[0]}" if classes else tag_of(node)


def context(node: Node, ids: bool = False, reach: int = 4) -> str:
    """The way down from the nearest named ancestor, ready for the node's own step to be appended."""
    steps: list[str] = []
    parent = node.parent
    while parent is not None and parent.is_element_node and parent.tag != "html" and len(steps) < reach:
        steps.append("body" if parent.tag == "body" else step(parent, ids))
        if steps[-1] != parent.tag:
            break
        parent = parent.parent
    return "".join(f"{each} > " for each in reversed(steps))
