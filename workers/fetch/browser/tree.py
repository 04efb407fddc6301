"""A snapshot of a page in the browser. No I/O."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

_VOID = frozenset(
    ["area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"]
)
_NAME = re.compile(r"[^\s\"'<>/=]+")


@dataclass(frozen=True, eq=False)
class Element:
    tag: str
    attributes: Mapping[str, str]
    children: tuple["Element | str", ...]

    @property
    def is_hidden(self) -> bool:
        return "hidden" in self.attributes

    @cached_property
    def content(self) -> int:
        """Equal for elements that say the same, wherever they stand and however they are highlighted."""
        parts = [look(child) for child in self.children if isinstance(child, Element) or child.strip()]
        return hash((self.tag, self.attributes.get("href"), *parts))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The pieces of text that are shown."""
        if self.is_hidden or self.tag in ("head", "script"):
            return ()
        return tuple(word for child in self.children for word in words_of(child))

    @cached_property
    def shape(self) -> frozenset[str]:
        inner = [child for child in self.children if isinstance(child, Element)]
        own = {
            f"{self.tag}>{child.tag}.{child.attributes.get('class', '').partition(' ')[0]}" for child in inner
        }
        return frozenset({self.tag, *(re.sub(r"\d+", "", step) for step in own)}).union(
            *(c.shape for c in inner)
        )

    def holding(self, children: "list[Element | str]") -> "Element":
        return Element(self.tag, self.attributes, tuple(children))

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            if isinstance(child, Element):
                yield from child.walk()


Node = Element | str


def look(node: Node) -> int:
    return hash(node.strip()) if isinstance(node, str) else hash((node.content, node.is_hidden))


def words_of(node: Node) -> tuple[str, ...]:
    if isinstance(node, Element):
        return node.words
    return (" ".join(node.split()),) if node.strip() else ()


class Snapshots:
    """Reads what snapshot.js sends from one frame."""

    def __init__(self) -> None:
        self._nodes: list[Node] = []

    def read(self, message: str) -> Element:
        sent = json.loads(message)
        nodes = self._nodes
        del nodes[sent["start"] :]  # a new document starts again from 0
        for node in sent["fresh"]:
            nodes.append(
                node if isinstance(node, str) else Element(node[0], node[1], tuple(nodes[n] for n in node[2]))
            )
        root = nodes[sent["root"]]
        assert isinstance(root, Element)
        return root


def with_frames(element: Element, frames: Mapping[str, Element]) -> Element:
    """Each marked frame's body in the frame's place."""
    if framed := frames.get(element.attributes.get("data-rowcall-frame", "")):
        body = next((inner for inner in framed.walk() if inner.tag == "body"), framed)
        return Element("div", {"data-frame": element.attributes.get("src", "")}, body.children)
    children = tuple(c if isinstance(c, str) else with_frames(c, frames) for c in element.children)
    return Element("body" if element.tag == "frameset" else element.tag, element.attributes, children)


def to_html(node: Node) -> str:
    if isinstance(node, str):
        return html.escape(node, quote=False)
    attributes = "".join(
        f' {name}="{html.escape(value)}"' for name, value in node.attributes.items() if _NAME.fullmatch(name)
    )
    if node.tag in _VOID:
        return f"<{node.tag}{attributes}>"
    if node.tag == "script":  # only JSON is kept, where "<" can always be escaped
        inner = "".join(c for c in node.children if isinstance(c, str)).replace("<", "\\u003c")
    else:
        inner = "".join(map(to_html, node.children))
    return f"<{node.tag}{attributes}>{inner}</{node.tag}>"
