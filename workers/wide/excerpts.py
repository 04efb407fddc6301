"""The few passages of a page that a model is shown."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, islice, zip_longest
from typing import NamedTuple

from workboard.job import Column
from workers.extract.document import Document
from workers.extract.words import stems
from workers.wide.names import compact, is_identifier
from workers.wide.passages import Passage, passages_of
from workers.wide.subject import Extent, Subject

LABEL = 40  # characters; a passage this short may only announce the next
SENTENCE = 70
LONG = 300
LEAD = 350
PICKS = 3  # for each column, in a first look
_FILLER = stems("the and for with without its that which this from are was who not only any each one such")


class Cues(NamedTuple):
    """The stems that stand near a column's values."""

    strong: frozenset[str]
    weak: frozenset[str] = frozenset()
    has_digits: bool = False
    likely: int | None = None  # the passage that a recipe points to on the page in hand

    @classmethod
    def of(cls, column: Column, labels: Iterable[str] = ()) -> "Cues":
        strong = stems(" ".join([column.name, *labels])) - _FILLER
        weak = stems(re.split("[,;:]", column.description)[0]) - _FILLER - strong
        return cls(strong, weak, column.type in ("integer", "number", "date"))


def first_look(subject: Subject, cues: Sequence[Cues], budget: int) -> set[int]:
    """How the page opens on the row, and the best few passages for each column."""
    passages, scope = subject.passages, subject.scope
    if _size(passages, scope) <= budget:
        return _with_context(passages, scope)
    rankings = [
        [_around(passages, each.likely), *islice(_ranked(subject.document, scope, each), 1)]
        if each.likely is not None
        else list(islice(_ranked(subject.document, scope, each), PICKS))
        for each in cues
    ]
    lead = LEAD if any(each.likely is None for each in cues) else LEAD // 2
    return _in_turns(
        passages, [*islice(_openings(subject, lead), 2 if lead == LEAD else 1), *rankings], budget
    )


def second_look(
    subject: Subject, cues: Sequence[Cues], budget: int, shown: Collection[int], is_thorough: bool
) -> set[int]:
    """What else has the columns' words. A thorough look goes on to what has none, from the top down."""
    passages, scope = subject.passages, [number for number in subject.scope if number not in shown]
    rankings = [list(_ranked(subject.document, scope, each._replace(weak=frozenset()))) for each in cues]
    if not is_thorough:
        return _in_turns(passages, rankings, budget)
    chosen, top = _in_turns(passages, rankings, budget // 2), top_of(subject.document)
    rest = sorted(
        (n for n in scope if n not in chosen), key=lambda n: (n < top, len(passages[n].text) > LONG)
    )
    return chosen | _in_turns(passages, [[[number] for number in rest]], budget - _size(passages, chosen))


def overview(
    document: Document, cues: Cues, budget: int, shown: Collection[int] = (), in_order: bool = False
) -> set[int]:
    """For a page that is read for whatever rows it has: all of it, or its opening and the best stretches."""
    passages = passages_of(document)
    scope = [number for number in range(len(passages)) if number not in shown]
    if in_order or _size(passages, scope) <= budget:
        sizes = accumulate(len(passages[number].text) + 1 for number in scope)
        return _with_context(passages, [n for n, size in zip(scope, sizes, strict=True) if size <= budget])
    top = top_of(document)
    onward = [[n] for n in scope[top:] if not passages[n].is_link]
    opening = [_run(passages, top, budget // 4), *_first_sentences(passages, top)]
    chosen = _in_turns(passages, [opening, list(_ranked(document, scope, cues, links_count=True))], budget)
    return chosen | _in_turns(passages, [onward], budget - _size(passages, chosen))


def has_cue(subject: Subject, cues: Cues) -> bool:
    said = _stems_of(subject.document)
    return any(cues.strong & said[number] for number in subject.scope if not subject.passages[number].is_link)


def _openings(subject: Subject, lead: int) -> Iterator[list[list[int]]]:
    passages = subject.passages
    if subject.extent == Extent.SENTENCES:
        yield [[number] for number in subject.naming]
        yield [[number] for number in subject.scope]
        return
    top = top_of(subject.document) if subject.extent >= Extent.TITLED else subject.scope[0]
    yield [_run(passages, top, lead)]
    if is_identifier(subject.name):
        yield [_run(passages, number, 100) for number in subject.naming[:1]]
    else:
        yield _first_sentences(passages, top, subject.name)


def top_of(document: Document) -> int:
    """Where the content starts: at the first heading or line that says what the title does."""
    title, passages = compact(document.title), passages_of(document)
    echoes = [
        number
        for number, each in enumerate(passages[:600])
        if not each.is_link
        and len(said := compact(each.text.partition(" (")[0])) > 2
        and title.startswith(said)
    ]
    main = [number for number, each in enumerate(passages) if each.level == 1]
    return next(iter([number for number in echoes if passages[number].level] or echoes or main), 0)


def _around(passages: Sequence[Passage], number: int) -> list[int]:
    near = (each for each in (number - 1, number + 1) if 0 <= each < len(passages))
    return [number, *(each for each in near if len(passages[each].text) <= 2 * LABEL)]


def _first_sentences(passages: Sequence[Passage], top: int, name: str = "") -> list[list[int]]:
    own = stems(name)
    prose = (
        number
        for number in range(top, len(passages))
        if len(text := passages[number].text) > SENTENCE
        and " | " not in text
        and (not own or own & stems(text))
    )
    return [[number] for number in islice(prose, 2)]


def _run(passages: Sequence[Passage], first: int, size: int) -> list[int]:
    """From a passage on, leaving out menus."""
    found = []
    for number in range(first, len(passages)):
        if passages[number].is_link and number > first + 3:
            continue
        found.append(number)
        if (size := size - len(passages[number].text) - 1) <= 0:
            break
    return found


def _ranked(
    document: Document, scope: Sequence[int], cues: Cues, links_count: bool = False
) -> Iterator[list[int]]:
    passages, said = passages_of(document), _stems_of(document)
    wanted, inside = cues.strong | cues.weak, set(scope)
    counts = Counter(stem for number in scope for stem in said[number] & wanted)
    scored = []
    for place, number in enumerate(scope):
        if not (found := said[number] & wanted):
            continue
        passage = passages[number]
        group = _announced(passages, number, inside, links_count)
        score = sum((1 if stem in cues.strong else 0.3) / math.log(2 + counts[stem]) for stem in found)
        score /= (1 + len(passage.text) / 200) * (1 + place / len(scope))
        if passage.is_link and not links_count:
            score /= 5
        if cues.has_digits and not any(re.search(r"\d", passages[each].text) for each in group):
            score /= 4
        scored.append((-score, group))
    return (group for _, group in sorted(scored))


def _announced(passages: Sequence[Passage], number: int, inside: set[int], with_list: bool) -> list[int]:
    """A passage with those that it is the label or the heading of."""
    group = [number]
    if len(passages[number].text) <= LABEL and not passages[number].is_link:
        for following in range(number + 1, number + (120 if with_list and passages[number].level else 3)):
            if following not in inside or passages[following].level:
                break
            group.append(following)
            if len(passages[following].text) > (2 * LABEL if with_list else LABEL):
                break
    return group


def _in_turns(passages: Sequence[Passage], rankings: Sequence[Sequence[list[int]]], budget: int) -> set[int]:
    chosen: set[int] = set()
    for turn in zip_longest(*rankings):
        for group in filter(None, turn):
            new = _with_context(passages, group) - chosen
            if (size := _size(passages, new)) <= budget:
                chosen |= new
                budget -= size
        if budget < LABEL:
            break
    return chosen


def _with_context(passages: Sequence[Passage], numbers: Sequence[int]) -> set[int]:
    """With their tables' header rows, and all the headings that they stand under."""
    found = {*numbers, *(header for number in numbers if (header := passages[number].header) is not None)}
    for number in numbers:
        heading = passages[number].heading
        while heading is not None and heading not in found:
            found.add(heading)
            heading = passages[heading].heading
    return found


def _size(passages: Sequence[Passage], numbers: Iterable[int]) -> int:
    return sum(len(passages[number].text) + 1 for number in numbers)


def _stems_of(document: Document) -> list[frozenset[str]]:
    if "passage stems" not in document.memo:
        document.memo["passage stems"] = [stems(each.text) for each in passages_of(document)]
    found: list[frozenset[str]] = document.memo["passage stems"]
    return found
