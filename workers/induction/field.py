"""A field: one way to read a value from each of some sample records, with all that the page calls it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from skills.recipe import Cut, Place
from workers.extract.cuts import WHOLE
from workers.induction.setting import NOWHERE, Setting

Names = dict[str, float]  # each with how far it can be trusted to name the content


@dataclass(eq=False)
class Field:
    place: Place
    values: tuple[str, ...]
    names: Names = field(default_factory=dict)
    fragility: float = 0.0  # how likely the place is to point at something else on other pages
    prominence: float = 0.0  # headings and the first text of a record tend to say what the record is
    crowding: float = 0.0  # how often the place has look-alikes in its record, as an item of some list has
    composite: float = 0.0  # towards 1 when its text is made up of other fields
    setting: Setting = NOWHERE
    in_title: float = 0.0  # the share of its values that their page's title repeats
    of_page: bool = False  # its records are whole pages
    copies: int = 1  # how many kinds of place give these same values
    untidy: bool = False  # every value has the same wording around it
    cut: Cut = WHOLE
    cut_names: Names = field(default_factory=dict)  # the words next to the part that is cut out
    gloss: tuple[str, ...] = ()  # what the cut does, as a person might ask for it
    tidies: bool = False  # the cut only removes wording that every value shares
    only_if_asked: bool = False  # the cut changes nothing in the sample, but may on other records
    whole: "Field | None" = None  # the field that this one was cut from
    variants: dict[str, list["Field"]] = field(default_factory=dict, repr=False)  # by column type

    @cached_property
    def filled(self) -> list[str]:
        return [value for value in self.values if value]

    @property
    def origin(self) -> "Field":
        return self.whole or self


class Trim(NamedTuple):
    """A cut worth trying, with what a field needs to know about it."""

    cut: Cut
    gloss: tuple[str, ...] = ()
    names: Names = {}  # noqa: RUF012
    tidies: bool = False
    fragility: float = 0.0


def place_name(place: Place) -> str:
    """What the preview calls a place, and what a job pins it by."""
    name = {
        "element": place.css or "record",
        "heading": f"{place.css} above",
        "group": "group row",
        "parent": f"enclosing {place.css}",
        "address": "address",
    }.get(place.kind, place.name)
    parts = [
        "" if place.scope == "record" else f"{place.scope}:",
        name,
        f"#{place.nth + 1 if place.nth > 0 else place.nth}" if place.nth else "",
        place.inner,
        "" if place.part == "text" else f"({place.part} text)",
        place.attribute and f"@{place.attribute}",
    ]
    return " ".join(filter(None, parts))


def field_name(place: Place, cut: Cut) -> str:
    parts = [
        "" if cut.line is None else f"line {cut.line + 1}",
        cut.line_with and f"line with '{cut.line_with}'",
        cut.after and f"after '{cut.after}'",
        cut.before and f"before '{cut.before}'",
        cut.pattern and f"/{cut.pattern}/",
        cut.span and (f"last {cut.span}" if cut.nth == -1 else f"{cut.span} {cut.nth + 1}"),
        "marked" if cut.mark else "",
    ]
    return ", ".join(filter(None, [place_name(place), *parts]))


def add_names(names: Names, more: Names, weight: float = 1.0) -> Names:
    for name, trust in more.items():
        if name:
            names[name] = max(names.get(name, 0.0), trust * weight)
    return names
