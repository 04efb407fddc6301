"""Units of measure as pages spell them. pint converts them, and is loaded only when two differ."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pint import UnitRegistry

# By what they measure and by pint's name. pint's own parser would take almost any short word for a unit.
_SPELLINGS = {
    "mass": {
        "milligram": "mg|milligrams?|мг",
        "gram": "g|gr|gram(?:s|me?s?|os)?|г|克",
        "kilogram": "kgs?|kilos?|kilogram(?:s|me?s?|os)?|кг|千克|公斤",
        "tonne": "t|tonne[sn]?|toneladas?|metric tons?|т|吨",
        "pound": "lbs?|pounds?",
        "ounce": "oz|ounces?",
    },
    "length": {
        "millimeter": "mm|millim[eè]t(?:re|er)s?|мм|毫米",
        "centimeter": "cm|centim[eè]t(?:re|er)s?|zentimeter|см|厘米",
        "meter": "(?-i:m)|m[eè]t(?:re|er|ro)s?|м|米",
        "kilometer": "km|kil[oó]m[eè]t(?:re|er|ro)s?|км|公里|千米",
        "inch": "in|inch(?:es)?|zoll",
        "foot": "ft|feet|foot",
        "yard": "yds?|yards?",
        "mile": "mi|miles?",
    },
    "area": {
        "meter**2": r"m[²2]|sq\.? ?m|square met(?:re|er)s?|qm|м[²2]",
        "kilometer**2": r"km[²2]|sq\.? ?km|square kilomet(?:re|er)s?|км[²2]",
        "foot**2": r"ft[²2]|sq\.? ?f(?:ee)?t|square f(?:ee|oo)t",
        "yard**2": r"sq\.? ?yds?|square yards?",
        "mile**2": r"mi[²2]|sq\.? ?mi(?:les?)?|square miles?",
        "hectare": "ha|hectares?|hektar",
        "acre": "acres?",
    },
    "volume": {
        "milliliter": "ml|millilit(?:re|er)s?|мл",
        "centiliter": "cl",
        "liter": "l|lit(?:re|er|ro)s?|л",
        "meter**3": "m[³3]|cubic met(?:re|er)s?",
    },
    "data": {
        "kilobyte": "kb|ko|kilobytes?",
        "megabyte": "mb|(?-i:Mo)|megabytes?|мб",
        "gigabyte": "gb|(?-i:Go)|gigabytes?|гб",
        "terabyte": "tb|(?-i:To)|terabytes?|тб",
        "kibibyte": "kib",
        "mebibyte": "mib",
        "gibibyte": "gib",
        "tebibyte": "tib",
    },
    "time": {
        "millisecond": "ms|milliseconds?",
        "second": "s|secs?|seconds|sekunden",
        "minute": "mins?|minut(?:e[sn]?|os)",
        "hour": "h|hrs?|hours?|std|stunden?|heures?|horas?",
        "day": "days?|tage?|jours?|días?",
        "week": "weeks?|wochen?|semaines?|semanas?",
        "month": "months?|monate?|mois|mes(?:es)?",
        "year": "yrs?|years?|jahre?|ans|años?",
    },
    "power": {"watt": "w|watts?", "kilowatt": "kw|kilowatts?", "megawatt": "(?-i:MW)|megawatts?"},
    "energy": {"Wh": "wh", "kWh": "kwh", "MWh": "(?-i:MWh)", "GWh": "gwh", "kJ": "kj", "kcal": "kcal"},
    "frequency": {"Hz": "hz", "kHz": "khz", "MHz": "mhz", "GHz": "ghz"},
    "speed": {"km/hour": "km/h|kph", "mile/hour": "mph", "m/s": "m/s", "knot": "kn|knots?"},
    "temperature": {"degC": "° ?c|celsius", "degF": "° ?f|fahrenheit"},
}


class Unit(NamedTuple):
    measures: str
    name: str
    spelled: str


_UNITS = [(kind, name, spelled) for kind, units in _SPELLINGS.items() for name, spelled in units.items()]
_ANY = "(?:" + "|".join(f"({spelled})" for *_, spelled in _UNITS) + r")(?![\w/'’]|\.? ?[²³])"
_AFTER_NUMBER = re.compile(rf"[ -]?(?!in [^\W\dx]){_ANY}", re.I)
_WORD = re.compile(rf"(?<![\w/'’])(?<!per )(?!in [\w$€£]){_ANY}", re.I)
_INTRODUCED = re.compile(r"(?:\b(?:in|en|em|i|w|в|of) (?:whole )?|[(\[（,>] ?|^)$", re.I)


def _unit(match: re.Match[str]) -> Unit:
    assert match.lastindex
    measures, name, _ = _UNITS[match.lastindex - 1]
    return Unit(measures, name, match[match.lastindex])


@lru_cache(maxsize=1024)
def unit_after(rest: str) -> Unit | None:
    """The unit that opens what follows a number."""
    match = _AFTER_NUMBER.match(rest)
    return _unit(match) if match else None


@lru_cache(maxsize=1024)
def stated_unit(text: str, is_name: bool = False) -> Unit | None:
    """The one unit that a header or a clause gives, as in "Weight (kg)". A name may just end in it."""
    found = list(_WORD.finditer(text))
    for match in found:
        unit, before, after = _unit(match), text[: match.start()], text[match.end() :]
        # "Year of birth" and "Days open" open with a unit, and give none. "W" and "L" are wins and losses.
        if len(text) < 3 and text.isupper():
            return None
        introduced = _INTRODUCED.search(before) if before else not after
        if introduced or (is_name and not after.strip(" )")):
            rivals = {each.name for each in map(_unit, found) if each.measures == unit.measures}
            return unit if len(rivals) == 1 else None
    return None


@cache
def _registry() -> "UnitRegistry[float]":
    from pint import UnitRegistry

    return UnitRegistry()


@cache
def conversion(source: str, target: str) -> tuple[Decimal, Decimal]:
    """What to multiply by, and what to add then."""
    zero, one = (_registry().Quantity(amount, source).to(target).magnitude for amount in (0.0, 1.0))
    return Decimal(f"{one - zero:.15g}"), Decimal(f"{zero:.15g}")
