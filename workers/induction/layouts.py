"""From the chosen fields to a layout: readings with their doubts, and second places for records with gaps."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from skills.profile import Matching
from skills.recipe import Layout, Reading
from workboard.claims import Claim
from workers.extract.cuts import apply_cut
from workers.induction.assignment import Option, runners_up
from workers.induction.candidates.field import Field, Survey
from workers.induction.columns import ColumnSpec, Question
from workers.induction.draft import narrowed
from workers.induction.examples import agrees, text_of
from workers.induction.features.shapes import likeness
from workers.induction.features.tables import Table
from workers.induction.naming.names import field_name
from workers.induction.naming.patterns import pattern

UNMET = "the field gives no more than half of the examples"
LIKELY = 0.6  # the chance that a second place needs, since a gap may well be right


def layout_of(table: Table, question: Question, matching: Matching) -> Layout:
    readings = []
    for spec, choice in table.choices.items():
        reading = _reading(spec, choice.field, _doubt(spec, choice, table, matching))
        readings += [reading, *_key_fallback(spec, choice.field, reading)]
    keys = [spec.column.name for spec in question.keys if spec in table.choices]
    return Layout(
        records=narrowed(table.survey.rule, readings), readings=tuple(readings), required=tuple(keys)
    )


def _reading(spec: ColumnSpec, field: Field, doubt: str) -> Reading:
    cut = field.cut
    is_outside = field.place.scope == "page" or field.place.kind == "heading"
    if spec.is_key and is_outside and re.search(r"\w", cut.before) and not cut.pattern:
        # A page whose title lacks the wording is about something else, and must not give rows.
        cut = cut.model_copy(update={"before": "", "pattern": pattern("up to {}", cut.before)})
    return Reading(column=spec.column.name, place=field.place, cut=cut, doubt=doubt)


def _doubt(spec: ColumnSpec, choice: Option, table: Table, matching: Matching) -> str:
    name = spec.column.name
    known = {index: each.cells[name] for index, each in table.known.items() if name in each.cells}
    right = sum(agrees(text_of(choice.field, index), value, spec.column) for index, value in known.items())
    if known and 2 * right <= len(known):
        return UNMET
    is_by_wording = choice.field.cut.mark and choice.field.is_tailored and not known
    if is_by_wording and len(set(choice.field.origin.filled)) > 2:
        return "the page has several other wordings, and each is read as false"
    if choice.chance >= matching.doubt_below or (choice.is_fixed and right > 1):
        return ""
    rivals = runners_up(choice, table.options[spec], table.choices)
    if rivals and rivals[0].chance > choice.chance / 2:
        return f"the field {field_name(rivals[0].field.place, rivals[0].field.cut)} matches about as well"
    return "the field only loosely matches the column"


def _key_fallback(spec: ColumnSpec, field: Field, reading: Reading) -> list[Reading]:
    """Where only some keys have the wording that is cut off before them, the others keep their rows."""
    if not (spec.is_key and field.cut.after and field.place.scope == "record"):
        return []
    cut = field.cut.model_copy(update={"after": ""})
    pairs = zip(field.values, field.origin.values, strict=True)
    lost = [apply_cut(whole, cut) for value, whole in pairs if whole and not value]
    are_alike = lost and sum(likeness(field.filled, value) for value in lost) >= 0.6 * len(lost)
    return [reading.model_copy(update={"cut": cut})] if are_alike else []


def stand_ins(
    survey: Survey,
    rows: Sequence[Mapping[str, Claim]],
    layout: Layout,
    choose: Callable[[Survey], Table],
    matching: Matching,
) -> Iterator[Reading]:
    """For each column, a field of the records that lack it. `rows` is what the layout gives."""
    tables: dict[tuple[int, ...], tuple[Table, dict[Field, Field]]] = {}
    for name in dict.fromkeys([*(reading.column for reading in layout.readings), ""]):
        lacking = tuple(index for index, row in enumerate(rows) if name not in row)
        if lacking and lacking not in tables:
            part, wholes = _only(survey, lacking)
            tables[lacking] = choose(part), wholes
    read = {reading.column for reading in layout.readings}
    is_new_template = all(reading.place.scope == "entry" for reading in layout.readings)
    for lacking, (table, wholes) in tables.items():
        for spec, choice in table.choices.items():
            name = spec.column.name
            if lacking != tuple(index for index, row in enumerate(rows) if name not in row):
                continue
            values = [apply_cut(value, choice.field.cut) for value in wholes[choice.field.origin].values]
            is_sure = choice.chance >= LIKELY or (is_new_template and name not in read)
            if is_sure and _adds_to(values, name, rows):
                yield _reading(spec, choice.field, _doubt(spec, choice, table, matching))


def _only(survey: Survey, indexes: Sequence[int]) -> tuple[Survey, dict[Field, Field]]:
    """The survey of some of its records, and for each of its fields the one over all of them."""
    parts = {
        replace(field, values=values, variants={}): field
        for field in survey.fields
        if any(values := tuple(field.values[index] for index in indexes))
    }
    return replace(survey, fields=list(parts), size=len(indexes)), parts


def _adds_to(values: Sequence[str], column: str, rows: Sequence[Mapping[str, Claim]]) -> bool:
    """Whether the values are there only where the column's are not, and feed no other column."""
    pairs = [(value, row) for value, row in zip(values, rows, strict=True) if value]
    if any(column in row and row[column].text != value for value, row in pairs):
        return False
    added = [(value, row) for value, row in pairs if column not in row]
    return 2 * sum(any(value == claim.text for claim in row.values()) for value, row in added) < len(added)
