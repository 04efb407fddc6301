"""Finds numbers in text, and reads a text that holds exactly one."""

import re
import unicodedata
from decimal import Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from workboard.values.reading import CACHED_TEXTS, Options, Reading, fold, rejected, tidy

_WORDS_BY_POWER = {
    3: "thousand thousands tausend tsd mille тыс тысяч тысячи",
    5: "lakh lakhs lac lacs लाख",
    6: "million millions millionen millón millones milhão milhões milione milioni miljoen miljoner mio mln "
    "млн миллион миллиона миллионов",
    7: "crore crores करोड़",
    9: "billion billions bn bln milliard milliards milliarde milliarden miliardo miliardi miljard miljarder "
    "bilhão bilhões mrd mld млрд миллиард миллиарда миллиардов",
    12: "trillion trillions трлн",
}
SCALE_WORDS = {word: power for power, words in _WORDS_BY_POWER.items() for word in words.split()}
SCALE_SIGNS = dict(zip("十百千천万萬만亿億억", (1, 2, 3, 3, 4, 4, 4, 8, 8, 8), strict=True))
_SCALE_LETTERS = {"k": 3, "m": 6, "mn": 6, "mm": 6, "b": 9, "t": 12, "tn": 12}
_RUPEE_LETTERS = {"cr": 7, "l": 5}  # elsewhere a credit and a litre
_RUPEE = re.compile(r"₹|Rs\.?|INR")
_CONVERTED = Context(prec=12)  # digits beyond these are noise from the factor

_SYMBOL = r"[$¢£¤¥֏৳฿\u20a0-\u20c0￠￡￥￦]"
_CODE = r"USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|INR|BRL|MXN|RUB|KRW|SEK|NOK|DKK|PLN|CZK|ZAR|TRY"
_CURRENCY = rf"(?:[A-Z]{{0,3}}{_SYMBOL}|{_CODE}|Rs\.?|Rp\.?|RM|kr\.?)"
# Alphabets that put spaces between words, so that a letter touching a digit makes a name of both.
_LETTERS = "A-Za-zÀ-ÖØ-öø-ԯ"
_FRACTIONS = "¼½¾⅓⅔⅛⅜⅝⅞"
_NUMBER = re.compile(
    # A hyphen after a word or number joins ("F-16", "10-20"); elsewhere it is a minus.
    rf"(?:(?<![{_LETTERS}\d%)-])(?<!\d\S)(?P<minus>-)(?P<currency>{_CURRENCY} ?)?)?"
    # The digits that end a name, as in "KEY_F7 296", open no group of thousands.
    r"(?P<digits>(?<![_\d])(?<!_[A-Z])\d{1,3}(?: \d{3}(?!\d))+(?:[.,]\d+)?"
    r"|\d+(?:[.,']\d+)*|(?<![\w.,)])[.,]\d+)"
    rf"(?:[eE](?P<exponent>[-+]?\d{{1,3}})\b| ?(?P<fraction>[{_FRACTIONS}]))?"
    # 千克, 千米, 千瓦, 千卡 and 千字节 are units, as "kg" is.
    rf"(?: ?(?P<signs>[{''.join(SCALE_SIGNS)}]{{1,3}})(?![克米瓦卡字])"
    rf"| ?(?P<word>(?i:{'|'.join(SCALE_WORDS)}))(?!\w)|(?P<letter>[kKMB])(?![\w/])"
    r"| ?(?P<crore>Cr)\b)?"
)
_STARS = re.compile(r"(?:[★⭐☆✩]\ufe0f? ?){1,10}½?[☆✩]*")
_PLAIN_NUMBER = re.compile(r"[$£€]?(\d{1,15}(?:\.\d\d?)?)")
_NOT_NUMBERS = re.compile(r"(?<=.)\[\w{0,5} ?\d{1,3}\]|(?:(?<=[\d /]m)|(?<=[ck]m|mm|ft|mi|in))[23]\b")
_FORMS = {
    mark: re.compile(
        rf"(\d*|(?!0)\d{{1,3}}(?:[{group} ']\d{{3}})+|(?!0)\d\d?(?:,\d\d)+,\d{{3}})(?:[{mark}](\d+))?"
    )
    for mark, group in (".,", ",.")
}
_CURRENCY_BEFORE = re.compile(rf"(?<![A-Za-z])({_CURRENCY})[ (]*$")
_CURRENCY_AFTER = re.compile(rf" ?({_CURRENCY})(?![A-Za-z])")
_SHORT_UNIT = re.compile(r" ?(%|°?[^\W\d_]{1,3}(?!\w))")
_OPENING = re.compile(rf"(?:{_CURRENCY} ?)?\( ?(?:{_CURRENCY} ?)?")
_CLOSING = re.compile(rf"(?: ?(?:%|{_CURRENCY}))? ?\)(?: ?(?:%|{_CURRENCY}))?[*†‡]*")
_BOUND_BEFORE = re.compile(r"[<>≤≥~≈±]|\b(?:about|approx|circa|ca?\.|over|under|up to|than|from)", re.I)
_LOOSE_MINUS = re.compile(rf"(?:[-—] ?\(?|[Mm]inus |负|負)(?:{_CURRENCY} ?)?")
# The second form is a spreadsheet's error, "#DIV/0!".
_NAME_BEFORE = re.compile(rf"[{_LETTERS}]-?$|#[A-Z]+/$")
# Words whose size depends on the language, or that are not in the table above.
_OTHER_MULTIPLIER = re.compile(
    r" ?(?:(?:m|b|tr)il+[hijy]*[oóãa](?:n|r[dt])\w*|м[иі]л[ьл]\w+|hundreds?|dozens?|mil|mds?|cr|兆)(?!\w)",
    re.I,
)


class Change(NamedTuple):
    """From the number as written to the number that the column wants."""

    power: int = 0
    factor: Decimal = Decimal(1)
    offset: Decimal = Decimal(0)


UNCHANGED = Change()


def find_numbers(text: str) -> list[tuple[int, int]]:
    """Where the numbers are, each with its minus and its scale ("-1.2 million") but not its unit."""
    return [match.span() for match in _NUMBER.finditer(fold(text))]


def around_number(text: str) -> tuple[str, str, bool]:
    """What stands before and after the text's first number, and whether that has a scale of its own."""
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return text[: plain.start(1)], "", False
    text = tidy(text)
    match = _NUMBER.search(text)
    if match is None:
        return "", "", False
    before, after = text[: match.start()], text[match.end() :]
    currency = _currency(match, before, after)
    power, after, _ = _scale(match, after, currency)
    return match["currency"] or before, after, bool(power)


def _currency(match: re.Match[str], before: str, after: str) -> str:
    money = _CURRENCY_BEFORE.search(before) or _CURRENCY_AFTER.match(after)
    return (match["currency"] or (money[1] if money else "")).strip()


@lru_cache(maxsize=CACHED_TEXTS)
def read_number(text: str, whole: bool, change: Change = UNCHANGED) -> tuple[Options, str, bool]:
    """The text with a decimal point and with a decimal comma; its unit; whether it stands in brackets."""
    if not whole and change == UNCHANGED and (plain := _PLAIN_NUMBER.fullmatch(text)):
        reading = Reading(float(plain[1]))
        return Options(reading, None if "." in text else reading), text[: plain.start(1)], False
    if len(text) < 16 and text.isdecimal() and change == UNCHANGED:
        return Options.either_way(Reading(int(text))), "", False
    text = _NOT_NUMBERS.sub("", tidy(text))
    if _STARS.fullmatch(text):
        text = f"{text.count('★') + text.count('⭐') + ('½' in text) / 2:g}"
    if text and text[0] in _FRACTIONS:
        text = "0" + text
    matches = list(_NUMBER.finditer(text))
    if len(matches) != 1:
        return rejected("a range or several numbers, not one" if matches else "no number in it"), "", False
    match = matches[0]
    before, after = text[: match.start()], text[match.end() :]
    currency = _currency(match, before, after)
    if not currency and _NAME_BEFORE.search(before):
        return rejected("the digits are part of a name or code"), "", False
    power, after, scale_doubt = _scale(match, after, currency)
    loose_minus = bool(_LOOSE_MINUS.fullmatch(before)) or after == "-"
    negative = loose_minus or bool(match["minus"])
    doubt = scale_doubt or _doubt(before, after, loose_minus)
    readings = [_value(match, mark, power, negative, whole, doubt, change) for mark in ".,"]
    if readings == [None, None]:
        return rejected("its digits are not grouped as a number's are"), "", False
    unit = _SHORT_UNIT.match(after)
    bracketed = not negative and bool(_OPENING.fullmatch(before) and _CLOSING.fullmatch(after))
    return Options(*readings), currency or (unit[1] if unit else ""), bracketed


def _scale(match: re.Match[str], after: str, currency: str) -> tuple[int, str, str]:
    """The power of ten, the text that is left after it, and a doubt."""
    power = int(match["exponent"] or 0) + sum(SCALE_SIGNS[sign] for sign in match["signs"] or "")
    is_money = bool(currency)
    if match["crore"]:
        # A statement marks a credit so, too.
        if is_money and not _RUPEE.fullmatch(currency):
            return power, after, ""
        return power + 7, after, "" if is_money or len(match["digits"]) < 7 else "'Cr' was read as crore"
    if word := match["word"]:
        return power + next(p for w, p in SCALE_WORDS.items() if re.fullmatch(w, word, re.I)), after, ""
    if letter := match["letter"]:
        # "512B" may be bytes and "2700K" kelvin.
        unclear = match["digits"].isdecimal() and (letter == "B" or len(match["digits"]) > 3)
        if unclear and not is_money:
            return power, letter + after, f"{letter!r} was read as a unit, not as a multiplier"
        return power + _SCALE_LETTERS[letter.lower()], after, ""
    unit = _SHORT_UNIT.match(after)
    if unit and unit[1].lower() in _RUPEE_LETTERS and _RUPEE.fullmatch(currency):
        return power + _RUPEE_LETTERS[unit[1].lower()], after[unit.end() :], ""
    if unit and unit[1].lower() in _SCALE_LETTERS:
        rest = after[unit.end() :]
        if is_money or _CURRENCY_AFTER.match(rest):
            return power + _SCALE_LETTERS[unit[1].lower()], rest, ""
        if unit[1] in ("k", "K", "M", "B", "T") or (unit[1] == "m" and after.startswith("m")):
            return power, after, f"{unit[1]!r} was read as a unit, not as a multiplier"
    if other := _OTHER_MULTIPLIER.match(after):
        return power, after, f"{other[0].strip()!r} may be a multiplier, and was not applied"
    return power, after, ""


def _doubt(before: str, after: str, loose_minus: bool) -> str:
    if loose_minus:
        return "the mark beside the number was read as a minus"
    if _BOUND_BEFORE.search(before) or after.startswith("+"):
        return "the text gives a bound or an estimate"
    if (after and unicodedata.category(after[0]) == "No") or after.startswith("⁻"):
        return "the raised mark after the number was read as a footnote, not as a power"
    if before.rstrip().endswith(("△", "▲", "▼", "↓")):
        return "the mark before the number may be its sign"
    return ""


def _value(
    match: re.Match[str], mark: str, power: int, negative: bool, whole: bool, doubt: str, change: Change
) -> Reading | None:
    form = _FORMS[mark].fullmatch(match["digits"])
    if form is None or (mark == "," and "," in form[1]):
        return None
    power += change.power
    units = re.sub(r"\D", "", form[1])
    exact = Decimal(f"{'-' * negative}{units or 0}.{form[2] or 0}e{power}")
    if match["fraction"]:
        exact += Decimal(unicodedata.numeric(match["fraction"])).scaleb(power).copy_sign(exact)
    if change.factor != 1:
        exact = _CONVERTED.plus(exact * change.factor + change.offset)
    if not whole:
        value = float(exact)
        if exact and not 1e-300 < abs(value) < 1e300:
            return Reading(None, "too large or too small for a number")
        if abs(value) >= 2**53 and Decimal(repr(value)) != exact:
            doubt = "too many digits for a number column; the last ones were rounded"
        return Reading(value + 0.0, "", doubt)
    if exact != exact.to_integral_value():
        return Reading(None, "not a whole number")
    if abs(exact) >= 2**63:
        return Reading(None, "too large for an integer; make the column text")
    return Reading(int(exact), "", doubt)
