"""What a job fixes beforehand: its records, or a column's field. Pins narrow the reader's search."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skills.recipe import Cut, Place, Reading, Records
from workboard.job import Column, ColumnType
from workboard.values import rejection
from workers.extract.cuts import WHOLE, apply_cut
from workers.extract.places import read_place
from workers.extract.records import Record
from workers.induction.candidates.cuts import as_flag, variants
from workers.induction.candidates.field import Field
from workers.induction.naming.names import place_name
from workers.induction.naming.parsing import field_readings, places_named

SCANNED = 300  # records


class Meaning(NamedTuple):
    """One thing that a pin may mean."""

    name: str  # of the place; "" for any
    places: tuple[Place, ...]
    cut: Cut | None  # None leaves it to the reader


class Pin:
    def __init__(self, column: Column) -> None:
        self._column = column
        self._meanings = list(_meanings(column))
        self.places = list(dict.fromkeys(place for each in self._meanings for place in each.places))

    def is_met_in(self, record: Record) -> bool:
        return not self.places or any(
            _may_give(record, place) and (found := read_place(record, place)) and found.text
            for place in self.places
        )

    def allows(self, reading: Reading) -> bool:
        name, pattern = place_name(reading.place).casefold(), self._column.pattern
        is_there = any(
            not m.places or reading.place in m.places or m.name.casefold() == name for m in self._meanings
        )
        return is_there and pattern in (None, reading.cut.pattern)

    def fields(self, surveyed: Sequence[Field], ranked: Sequence[Field]) -> list[Field]:
        """Of the first meaning that has values. `ranked` are those that suit the column, the best first."""
        for name, places, cut in self._meanings:
            named = (each for each in ranked if name and place_name(each.place).casefold() == name.casefold())
            own = [*named, *(each for place in places for each in surveyed if each.place == place)][:1]
            if found := [
                each for field in (own if places else ranked[:20]) for each in self._cut(field, cut)
            ]:
                return found
        return []

    def _cut(self, field: Field, cut: Cut | None) -> list[Field]:
        if cut is None:
            kind = self._column.type
            if kind == "boolean":
                return as_flag(field, self._column.name)
            return variants(field, kind)[: 1 if kind == "text" or is_of_type(field, kind) else None]
        values = tuple(apply_cut(value, cut) for value in field.values)
        return (
            [Field(field.place, values, field.names, field.traits, cut, whole=field)] if any(values) else []
        )


def _meanings(column: Column) -> Iterator[Meaning]:
    def with_own(cut: Cut | None) -> Cut | None:
        own = {"pattern": column.pattern, "mark": column.type == "boolean"}
        return (cut or WHOLE).model_copy(update=own) if column.pattern else cut

    def with_attribute(place: Place) -> Iterator[Place]:
        if column.attribute:
            yield place.model_copy(update={"attribute": column.attribute})
            return
        if column.type == "url" and not place.attribute and place.kind in ("element", "cell", "label"):
            for inner, name in (("", "href"), ("", "src"), ("a[href]", "href"), ("img", "src")):
                yield place.model_copy(update={"attribute": name, "inner": place.inner or inner})
        yield place

    if column.field:
        for name, cut in field_readings(column.field):
            places = tuple(each for place in places_named(name) for each in with_attribute(place))
            is_plain = not column.attribute and (column.type != "url" or "@" in name)
            if places:
                yield Meaning(name * is_plain, places, with_own(cut))
    elif column.selector or column.attribute:
        css = column.selector or f"[{column.attribute}]"
        scoped = (Place(kind="element", css=css, scope=scope) for scope in ("record", "entry", "page"))
        yield Meaning("", tuple(each for place in scoped for each in with_attribute(place)), with_own(None))
    else:
        yield Meaning("", (), with_own(None))


def is_of_type(field: Field, column_type: ColumnType) -> bool:
    """Whether most of its values can be read as they are."""
    probe = Column(name="probe", type=column_type)
    return 2 * sum(not rejection(value, probe) for value in field.filled) > len(field.filled)


def _may_give(record: Record, place: Place) -> bool:
    """The first of many on a page belongs to the first record, and must not fill the others."""
    return place.scope != "page" or place.kind != "element" or len(record.document.select(place.css)) < 2


def pinned_fields(pins: Sequence[Pin], sample: Sequence[Record]) -> Iterator[Field]:
    for place in dict.fromkeys(place for pin in pins for place in pin.places):
        if _may_give(sample[0], place) or place.nth:
            values = tuple(found.text if (found := read_place(each, place)) else "" for each in sample)
            if any(values):
                yield Field(place, values, traits={"rank": 0, "look_alikes": 0.0})


def meeting(pins: Sequence[Pin], sets: dict[Records, list[Record]]) -> list[Records]:
    """The sets in which most pins have values, without those that would pair a value with its neighbour's."""
    met, whole = {}, {}
    for rule, records in sets.items():
        rows = [[pin.is_met_in(record) for pin in pins] for record in records[:SCANNED]]
        met[rule] = sum(map(any, zip(*rows, strict=True)))
        whole[rule] = sum(row.count(True) == met[rule] for row in rows) * len(records) / max(len(rows), 1)
    best = [rule for rule in sets if met[rule] == max(met.values())]

    def is_shifted(rule: Records) -> bool:
        """A run that starts in the middle of its records leaves the last one incomplete."""
        parent = sets[rule][0].nodes[0].parent if rule.kind == "run" else None
        rivals = (r for r in best if parent and r.kind == "run" and sets[r][0].nodes[0].parent == parent)
        return any(whole[each] > whole[rule] for each in rivals)

    fullest = max((whole[rule] for rule in best), default=0) if len(pins) > 1 else 0
    return [rule for rule in best if whole[rule] >= fullest / 2 and not is_shifted(rule)]
