"""Brings a column's amounts to one scale, unit and currency."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from workboard.values.column import Column
from workboard.values.currencies import asks_for_cents, currency_in, is_in_cents
from workboard.values.numbers import UNCHANGED, Change, around_number, find_numbers
from workboard.values.reading import Context, fold
from workboard.values.scales import stated_scale
from workboard.values.units import Unit, conversion, stated_unit, unit_after
from workboard.values.wording import wishes

# Below this share, a column has no one unit or currency that the others could be refused for.
_USUAL_SHARE = 0.6
_BRACKETED = re.compile(r"[^\w(]{0,2}\([^\w(]{0,2}[\d.,' ]+%?\)%?")
_SIGN_BEFORE = re.compile(r"(?:[A-Z]{0,3}[^\w\s]|\b[A-Z]{3}|\bRs\.?) ?$")
_WORD_AFTER = re.compile(r" ?(?:[^\W\d]+|[^\w\s])")


class Measure(NamedTuple):
    """What to do with one cell's number."""

    change: Change = UNCHANGED
    problem: str = ""
    is_settled: bool = False  # its unit is accounted for, and is no reason for a doubt


class _Wanted(NamedTuple):
    power: int
    units: list[Unit]
    currency: frozenset[str]
    cents: bool


class _Amount(NamedTuple):
    unit: Unit | None
    currency: frozenset[str]
    after: str
    power: int | None  # what the context adds; None if neither it nor the cell states a scale


@lru_cache(maxsize=256)
def _wanted(column: Column) -> _Wanted:
    clauses = wishes(column)
    units = (stated_unit(clause, is_name=not at) for at, clause in enumerate(clauses))
    return _Wanted(
        next(filter(None, map(stated_scale, clauses)), 0),
        list(filter(None, units)),
        next(filter(None, map(currency_in, clauses)), frozenset()),
        any(map(asks_for_cents, clauses)),
    )


@lru_cache(maxsize=4096)
def _marks(before: str, after: str, has_scale: bool, context: Context) -> _Amount:
    word = _WORD_AFTER.match(after)
    unit = None if (signed := currency_in(before[-5:])) else unit_after(after)
    currency = signed or (frozenset() if unit or not word else currency_in(word[0]))
    if not unit and not currency and not after.startswith(("%", " %")):
        unit, currency = stated_unit(context.unit), currency_in(context.unit)
    power = 0 if has_scale else None if "%" in after else stated_scale(context.scale) or None
    return _Amount(unit, currency, after, power)


def _amount(text: str, context: Context) -> _Amount:
    before, after, has_scale = around_number(text)
    if context.quote:
        # A cut that keeps only the number leaves its unit behind in the quote.
        front, back = _beside(text, context.quote)
        sign = _SIGN_BEFORE.search(front)
        before, after = before or (sign[0] if sign else ""), after or back[:24]
        context = context._replace(quote="")
    return _marks(before, after, has_scale, context)


def _beside(text: str, quote: str) -> tuple[str, str]:
    quote, text = fold(quote), fold(text)
    spans = [(start, end) for start, end in find_numbers(quote) if quote[start:end] == text]
    return (quote[: spans[0][0]], quote[spans[0][1] :]) if len(spans) == 1 else ("", "")


def asks_for_unit(column: Column) -> bool:
    return bool(_wanted(column).units) and not _wanted(column).currency


def is_money(text: str, quote: str) -> bool:
    return bool(_amount(text, Context(quote)).currency)


def has_unit(text: str, quote: str) -> bool:
    amount = _amount(text, Context(quote))
    return bool(amount.unit or amount.currency)


def is_bracketed(quote: str) -> bool:
    """Whether the quote is one number in brackets, as accounts write a loss."""
    return "(" in quote and bool(_BRACKETED.fullmatch(quote))


def measure(
    texts: Sequence[str], contexts: Sequence[Context], column: Column, convert: bool
) -> list[Measure]:
    """The target is what the column asks for, or else what most cells have."""
    wanted = _wanted(column)
    amounts = [_amount(text, context) for text, context in zip(texts, contexts, strict=True)]
    counts = Counter(amounts)
    units: Counter[tuple[str, str]] = Counter()
    currencies: Counter[frozenset[str]] = Counter()
    for amount, count in counts.items():
        if amount.unit and convert:
            units[amount.unit[:2]] += count
        elif amount.currency and convert:
            currencies[amount.currency] += count
    target = _target_unit(units, wanted.units)
    currency = _target_currency(currencies, wanted.currency)
    measures = {amount: _measure(amount, wanted, target, currency) for amount in counts}
    return [measures[amount] for amount in amounts]


def _target_unit(units: Counter[tuple[str, str]], wanted: list[Unit]) -> tuple[str, str] | None:
    kinds = Counter(measures for measures, _ in units.elements())
    for unit in wanted:
        if unit.measures in kinds:
            return unit[:2]
    for kind, count in kinds.most_common(1):
        if count >= _USUAL_SHARE * kinds.total():
            return next(unit for unit, _ in units.most_common() if unit[0] == kind)
    return None


def _target_currency(currencies: Counter[frozenset[str]], wanted: frozenset[str]) -> frozenset[str]:
    for usual, _ in currencies.most_common(1):
        alike = sum(count for codes, count in currencies.items() if codes & usual)
        if wanted or alike >= _USUAL_SHARE * currencies.total():
            return wanted or usual
    return frozenset()


def _measure(
    amount: _Amount, wanted: _Wanted, target: tuple[str, str] | None, currency: frozenset[str]
) -> Measure:
    # A figure with no stated scale may well be in the one that is asked for.
    power = 0 if amount.power is None else amount.power - wanted.power
    in_cents = bool(currency) and is_in_cents(amount.after, currency)
    if currency and (in_cents or amount.currency):
        if amount.currency and not amount.currency & currency and not in_cents:
            return Measure(problem="given in another currency than the column's, and not converted")
        return Measure(Change(power + 2 * (wanted.cents - in_cents)), is_settled=True)
    unit = amount.unit
    if unit is None or target is None:
        return Measure(Change(power))
    if unit[:2] == target:
        return Measure(Change(power), is_settled=True)
    if unit.measures != target[0]:
        return Measure(problem=f"given in {unit.spelled!r}, where the column measures {target[0]}")
    factor, offset = conversion(unit.name, target[1])
    return Measure(Change(power, factor, offset), is_settled=True)
