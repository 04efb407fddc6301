"""CSS selectors that describe an element in a way that holds for others like it."""

import re
from functools import lru_cache

from workers.extract.document import Document
from workers.extract.nodes import Node
from workers.limits.deadline import checkpoint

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
    checkpoint()
    steps: list[str] = []
    parent = node.parent
    while parent is not None and parent.is_element_node and parent.tag != "html" and len(steps) < reach:
        steps.append("body" if parent.tag == "body" else step(parent, ids))
        if steps[-1] != parent.tag:
            break
        parent = parent.parent
    return "".join(f"{each} > " for each in reversed(steps))


def same_template(first: Document, second: Document) -> float:
    """From 0 to 1: the share of their kinds of element that two pages have in common."""
    ours, theirs = _template(first), _template(second)
    return len(ours & theirs) / max(len(ours | theirs), 1)


def landmark(document: Document) -> str:
    """A selector that pages of the same template match, and pages of other sites do not."""
    outer = (document.tree.body or document.root).css("body > *, body > * > *, body > * > * > *")
    named = dict.fromkeys(
        context(node, reach=1) + step(node, ids=True) for node in outer if step(node, True) != node.tag
    )
    return "html" + "".join(f":has({css})" for css in list(named)[:3])


def _template(document: Document) -> set[str]:
    if "template" not in document.memo:
        nodes = (document.tree.body or document.root).traverse()
        document.memo["template"] = {
            f"{step(n.parent)} {step(n)}" for n in nodes if n.parent and n.is_element_node
        }
    found: set[str] = document.memo["template"]
    return found
