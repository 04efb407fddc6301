"""A page may show one variant of its product, and hold them all in a drop-down list or in its data."""

from collections import defaultdict

from skills.recipe import Records
from workboard.job import Column
from workboard.values import read_column
from workers.extract.marks import CURRENCY
from workers.induction.assignment import Option
from workers.induction.candidates.field import Field
from workers.induction.features.tables import Table

LIKELY_ENOUGH = -4.0  # in log odds


def may_hold_variants(rule: Records) -> bool:
    return rule.kind == "json" or " option" in rule.css


def without_the_selected(options: list[Option], column: Column) -> list[Option]:
    """Where the page shows a value that is just one record's, each record's own takes its place and score."""
    own = [each for each in options if each.field.place.scope == "record" and each.score > LIKELY_ENOUGH]
    kept = {each.field: each for each in options}
    for shown in (each for each in options if each.field.place.scope != "record" and not each.is_fixed):
        if varied := next((each for each in own if _is_one_of(shown.field, each.field, column)), None):
            del kept[shown.field]
            kept[varied.field] = varied._replace(score=max(kept[varied.field].score, shown.score))
    return list(kept.values())


def without_prices(options: list[Option]) -> list[Option]:
    """For a key: a price beside a variant's name is no part of that name."""
    return [each for each in options if each.is_fixed or not all(map(CURRENCY.search, each.field.filled))]


def has_page_as_a_row(listed: Table, page: Table) -> bool:
    """Whether the list's rows share a value with the page, and one of them has all of the page's."""
    if len(page.choices) < 2 or not listed.choices.keys() >= page.choices.keys():
        return False
    columns = {spec: _typed(listed.choices[spec].field, spec.column) for spec in page.choices}
    wanted = [_typed(option.field, spec.column)[0] for spec, option in page.choices.items()]
    has_row = any(all(map(_opens, wanted, row)) for row in zip(*columns.values(), strict=True))
    is_shared = any(len(set(values)) == 1 and all(values) for values in columns.values())
    return has_row and is_shared and any(spec.is_key and len(set(own)) > 1 for spec, own in columns.items())


def _is_one_of(shown: Field, own: Field, column: Column) -> bool:
    groups = defaultdict(set)
    for value, each in zip(_typed(shown, column), _typed(own, column), strict=True):
        groups[value].add(each)
    is_among = all(value and any(_opens(value, each) for each in group) for value, group in groups.items())
    return is_among and any(len(group - {""}) > 1 for group in groups.values())


def _opens(shown: str, own: str) -> bool:
    """The selected option is shown whole, as "50 g – $4", though its record gives only the size."""
    return shown == own or (bool(own) and shown.startswith(f"{own} "))


def _typed(field: Field, column: Column) -> list[str]:
    if column.type not in ("number", "integer"):
        return list(field.values)
    return ["" if each.value is None else str(each.value) for each in read_column(field.values, column)]
