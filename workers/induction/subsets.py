"""Whether only some records are wanted: those under some headings, or those whose keys open alike."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from skills.recipe import Place, Reading, Test
from workers.extract.places import locate, read_place
from workers.extract.records import Record
from workers.induction.wants import opening_words, stems, wanted_part

_HEADINGS = [Place(kind="heading", css=tag) for tag in ("h2", "h3", "h4", "caption")]
# A name that breaks off, as smtp_ or "net." or get* do. Only quotes tell the second from a sentence's end.
_FRAGMENT = re.compile(r"""(?<![\w.-])\w[\w.-]*?(?:(?=\*)|_(?!\w))|(?<=["'“„‘«])\w[\w.-]*[.-](?=["'“”’»])""")


def fragments(query: str, examples: Sequence[str] = ()) -> list[str]:
    """Openings of names that the query spells out. Examples of the names must bear them out."""
    found = _FRAGMENT.findall(wanted_part(query))
    if len(set(examples)) > 2:
        found += (word for word in re.findall(r"\w{3,}", query) if word not in examples)
    borne_out = (each for each in found if all(example.startswith(each) for example in examples))
    return sorted(set(borne_out), key=lambda each: (-len(each), each))[: 1 if examples else None]


def opening_test(key: Reading, openings: Sequence[str]) -> Test:
    return Test(place=key.place, matches=rf"(?<![\w-])(?:{'|'.join(map(re.escape, openings))})")


def section_test(
    query: str, records: Sequence[Record], known: Sequence[Record] = (), also: Sequence[Place] = ()
) -> tuple[Test, ...]:
    """A test for the sections that the query names. Often none.

    `known` records are sure to be wanted. `also` are places that head records, beside the usual headings.
    """
    if not records or len(records) > 5000 or records[0].is_page or not records[0].nodes:
        return ()
    one_page = len({record.document.url for record in records}) == 1
    asked = set(opening_words(query))
    sections = {
        place: Counter(_heading(record, place) for record in records) for place in [*_HEADINGS, *also]
    }
    for place, sizes in sorted(sections.items(), key=lambda pair: not _in_full(asked, pair[1])):
        if len(sizes) > 0.6 * len(records):
            continue  # these head single records, not sections
        shared = {_heading(record, place) for record in known}
        # Examples from one section may be just the user's first three; not so from several of one name.
        apart = len({(r.document.url, node.mem_id) for r in known for node in locate(r, place)})
        if len(shared) == 1 and len(known) > 2 and apart > 1 and _said(min(shared)) & set(stems(query)):
            named = shared
        elif opening := _shared_opening(asked, shared, sizes):
            return (Test(place=place, matches=rf"^[\d. ]*{re.escape(opening)}\b"),)
        elif not one_page:
            continue
        elif known:
            named = _set_apart(asked, sizes) if len(known) > 2 else _listed(asked, sizes)
            named = _hinted(asked, sizes) if len(known) > 2 and not shared <= named else named
            named = named or _in_full(asked, sizes)
        else:
            named = _in_full(asked, sizes)
        share = sum(sizes[heading] for heading in named) / len(records)
        if all(named) and shared <= named and (0.0 if known else 0.12) < share < (0.92 if known else 0.85):
            return (Test(place=place, matches=f"^(?:{'|'.join(map(re.escape, sorted(named)))})$"),)
    return ()


def headings_in(readings: Sequence[Reading]) -> list[Place]:
    return [r.place for r in readings if r.place.kind in ("heading", "group") and r.place.scope == "record"]


def _heading(record: Record, place: Place) -> str:
    found = read_place(record, place)
    return found.text.replace("\n", " ") if found else ""


def _said(heading: str) -> set[str]:
    return {word for word in stems(heading.partition("[")[0]) if not word.isdigit() or len(word) == 4}


def _shared_opening(asked: set[str], known: set[str], sizes: Counter[str]) -> str:
    """A word of the query that opens the headings of three known records, and not the other headings."""
    first = {heading: "".join(re.findall(r"[^\W\d]+", heading)[:1]) for heading in {*sizes, *known}}
    words = {first[heading] for heading in known}
    word = words.pop() if len(known) > 2 and len(words) == 1 else ""
    others = Counter(first[heading] for heading in sizes if first[heading] != word)
    return word if _said(word) & asked and max(others.values(), default=0) > 2 else ""


def _in_full(asked: set[str], headings: Collection[str]) -> set[str]:
    """The one heading of two words or more that the query has in full."""
    named = {heading for heading in headings if len(words := _said(heading)) > 1 and words <= asked}
    return named if len(named) == 1 else set()


def _set_apart(asked: set[str], headings: Collection[str]) -> set[str]:
    """The headings of which the query has every word that few others have."""
    counts = Counter(word for heading in headings for word in _said(heading))
    own = {h: {word for word in _said(h) if counts[word] <= max(len(headings) / 3, 1)} for h in headings}
    return {heading for heading, words in own.items() if words and words <= asked}


def _listed(asked: set[str], headings: Collection[str]) -> set[str]:
    """One heading's word may be in the query by chance, but hardly those of several."""
    named = _set_apart(asked, headings)
    return named if len(named) > 1 else set()


def _hinted(asked: set[str], headings: Collection[str]) -> set[str]:
    """The one heading that has more of the query's words than any other."""
    counts = {heading: len(_said(heading) & asked) for heading in headings}
    best = {heading for heading, count in counts.items() if count == max(counts.values()) > 0}
    return best if len(best) == 1 else set()
