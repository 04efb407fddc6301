"""One page out of the many states that a script shows it in. No I/O."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import islice

from workers.fetch import control_words as words
from workers.fetch.browser.tree import Element, Node, look, words_of

_PASSING = re.compile(f"{words.LOADING}|{words.MORE}", re.IGNORECASE)
# Cutting a page inside one of these would part values from their row, or rows from their header.
_WHOLE = frozenset(["table", "ul", "ol", "dl"])


def has_grown(old: Element, new: Element) -> bool:
    """Whether `new` says all that `old` does, in the same order."""
    rest = iter(new.words)
    return all(word in rest for word in old.words if not _PASSING.fullmatch(word))


def absorb(old: Element, new: Element) -> Element:
    """`new`, with the rows of `old` that scrolling has taken out of it."""
    if old.content == new.content:
        return new
    places: defaultdict[int, deque[int]] = defaultdict(deque)
    for index, child in enumerate(old.children):
        if isinstance(child, Element) and child.words:
            places[child.content].append(index)
    was: dict[int, int] = {}  # by place in `new`, the place in `old`
    come: dict[int, Element] = {}
    for index, child in enumerate(new.children):
        if isinstance(child, Element) and places.get(child.content):
            was[index] = places[child.content].popleft()
        elif isinstance(child, Element) and child.words:
            come[index] = child

    children = list(new.children)
    kept: dict[int, Element] = {}
    for place in sorted(place for left in places.values() for place in left):
        gone = old.children[place]
        assert isinstance(gone, Element)
        if all(map(_PASSING.fullmatch, gone.words)):
            continue
        peers = (index for index, child in come.items() if child.tag == gone.tag)
        if _is_a_row(gone, old):
            heir = next(
                (i for i in peers if come[i].words[0] == gone.words[0] and has_grown(gone, come[i])), None
            )
        else:
            heir = max(peers, key=lambda index: _likeness(gone, come[index]), default=None)
        if heir is None:
            kept[place] = gone
        else:
            children[heir] = absorb(gone, come.pop(heir))
            was[heir] = place
    return new.holding(_interleave(children, was, kept, len(old.children)))


def _interleave(
    children: list[Node], was: dict[int, int], kept: dict[int, Element], count: int
) -> list[Node]:
    """The kept rows go where they stood, and so before those that took their place."""
    joined: list[Node] = []
    waiting = deque(kept)
    staying = sorted(was.values(), reverse=True)
    for index, child in enumerate(children):
        if words_of(child):
            limit = was.get(index, staying[-1] if staying else count)
            while waiting and waiting[0] < limit:
                joined.append(kept[waiting.popleft()])
            while index in was and staying and staying[-1] <= limit:
                staying.pop()
        joined.append(child)
    return joined + [kept[place] for place in waiting]


def _is_a_row(element: Element, parent: Element) -> bool:
    siblings = (c for c in parent.children if isinstance(c, Element) and c is not element and c.words)
    return element.tag == "tr" or any(
        sibling.tag == element.tag and _likeness(element, sibling) >= 0.6 for sibling in islice(siblings, 50)
    )


def _likeness(one: Element, other: Element) -> float:
    return len(one.shape & other.shape) / len(one.shape | other.shape)


def stack(states: Sequence[Element], headings: Sequence[str] = ()) -> Element:
    """The part that differs between pages or tabs, once for each, inside the part that does not."""
    if len({state.content for state in states}) == 1:
        return states[0]
    shown = [{element.content for element in state.walk() if not element.is_hidden} for state in states]
    anywhere = set().union(*shown)
    states = [_without_hidden(state, anywhere - own) for state, own in zip(states, shown, strict=True)]
    (page,) = _stacked(states, headings)
    assert isinstance(page, Element)
    return page


def _without_hidden(element: Element, shown_elsewhere: set[int]) -> Element:
    return element.holding(
        [
            child if isinstance(child, str) else _without_hidden(child, shown_elsewhere)
            for child in element.children
            if isinstance(child, str) or not (child.is_hidden and child.content in shown_elsewhere)
        ]
    )


def _stacked(states: Sequence[Element], headings: Sequence[str]) -> list[Node]:
    first = states[0]
    said = [[child for child in state.children if words_of(child)] for state in states]
    if first.tag not in _WHOLE and len(set(map(len, said))) == 1:
        differing = [versions for versions in zip(*said, strict=True) if len(set(map(look, versions))) > 1]
        inner = [version for versions in differing for version in versions if isinstance(version, Element)]
        if len(differing) == 1 and len(inner) == len(states):
            parts = _stacked(inner, headings)
            return [first.holding([n for c in first.children for n in (parts if c is inner[0] else [c])])]
        if not differing:
            return [first]
    titles = [[Element("h2", {}, (heading,))] for heading in headings] or [[]] * len(states)
    if first.tag in ("html", "body"):
        return [first.holding([n for t, s in zip(titles, states, strict=True) for n in (*t, *s.children)])]
    return [node for title, state in zip(titles, states, strict=True) for node in (*title, state)]
