"""Cuts that take a number or a date out of a longer text."""

import re
from collections import Counter
from collections.abc import Iterator

from skills.recipe import Cut
from workboard.job import Column
from workboard.values import find_dates, find_numbers, rejection
from workers.extract.cuts import WHOLE
from workers.induction.field import Names, Trim

_WORDS_BEFORE = re.compile(r"([^\W\d_]+(?: [^\W\d_]+)?)[\s:：=#.$€£¥]{0,3}$")
_WORDS_AFTER = re.compile(r"\s?([^\W\d_]+(?: [^\W\d_]+)?)")
_UNIT = re.compile(r" ?[^\W\d_]{1,3} [^\W\d_]{3,}| ?[^\W\d_]{2,}")
YEAR = r"(?:1[5-9]|20)\d\d"
_MONEY = re.compile(r"[$€£¥₹₽]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b")
_SOME_NUMBER = Column(name="number", type="number")


def _number_names(text: str, start: int, end: int) -> Names:
    names: Names = {}
    if before := _WORDS_BEFORE.search(text[:start]):
        names[before[1]] = names[before[1].split()[-1]] = 0.85
    if after := _WORDS_AFTER.match(text[end:]):
        names[after[1].split()[0]] = 0.8
    if _MONEY.search(text[max(start - 4, 0) : end + 4]):
        names["price"] = 0.65
    if re.fullmatch(YEAR, text[start:end]):
        names["year"] = 0.75
    return names


def _shared(names: list[Names]) -> Names:
    counts = Counter(name for each in names for name in each)
    return {name: trust for each in names for name, trust in each.items() if counts[name] >= 0.6 * len(names)}


def number_trims(texts: list[str]) -> Iterator[Trim]:
    spans = [(text, found) for text in texts if (found := find_numbers(text))]
    if not spans:
        return
    most = max(len(found) for _, found in spans)
    if most == 1:
        names = _shared([_number_names(text, *found[0]) for text, found in spans])
        yield Trim(WHOLE, (), names)
        if not any(rejection(text, _SOME_NUMBER) for text, _ in spans):
            return
    else:
        yield Trim(WHOLE)
    leads = Counter(
        text[lead.end(1) - len(lead[1].split()[-1]) : start].rstrip("$€£¥")
        for text, found in spans
        for start, _ in found[:6]
        if (lead := _WORDS_BEFORE.search(text[:start]))
    )
    for lead_in, count in leads.most_common(4):
        if count >= 0.4 * len(spans) and most > 1:
            yield Trim(
                Cut(after=lead_in, span="number"), (), {re.sub(r"\W+$", "", lead_in): 0.9}, tidies=True
            )
    units = Counter(
        unit[0]
        for text, found in spans
        if len(found) > 1
        for _, end in found[:8]
        if (unit := _UNIT.match(text, end))
    )
    for said, count in units.most_common(4):
        if count >= 0.5 * len(spans):
            names = dict.fromkeys([said.strip(), *said.split()[-1:]], 0.85)
            yield Trim(
                Cut(pattern=rf"(\d[\d.,]*){re.escape(said.removesuffix('s'))}"), (), names, tidies=True
            )
    is_range = any(re.search(r"\d\s*(?:[-–—]|to)\s*\D?\d", text) for text in texts)
    # Where some values have fewer numbers than others, counting may pick the wrong one.
    shifting = 0.8 * (len({len(found) for _, found in spans}) > 1 and bool(leads) and not is_range)
    for nth in (0, -1) if most == 2 else range(min(most, 4)):
        names = _shared([_number_names(text, *found[nth]) for text, found in spans if nth < len(found)])
        ends = ("lowest", "from", "minimum") if nth == 0 else ("highest", "to", "maximum")
        yield Trim(
            Cut(span="number", nth=nth), ends if is_range and most == 2 else (), names, nth == 0, shifting
        )
    if sum(bool(re.search(rf"\b{YEAR}\b", text)) for text in texts) >= 0.5 * len(texts):
        yield Trim(Cut(pattern=rf"(?r)\b({YEAR})\b"), (), {"year": 0.75})


def date_trims(texts: list[str]) -> Iterator[Trim]:
    spans = [(text, find_dates(text)) for text in texts if any(map(str.isdigit, text))]
    yield Trim(WHOLE, (), {"date": 0.6})
    for nth in range(min(max((len(found) for _, found in spans), default=0), 3)):
        names = _shared([_number_names(text, *found[nth]) for text, found in spans if nth < len(found)])
        yield Trim(
            Cut(span="date", nth=nth), (("start", "from"), ("end", "to"), ())[nth], {"date": 0.6, **names}
        )
