"""Statements that figures are in thousands, millions and so on."""

import re
from functools import lru_cache

from workboard.values.currencies import currency_in
from workboard.values.numbers import SCALE_SIGNS, SCALE_WORDS
from workboard.values.reading import fold
from workboard.values.units import unit_after

_WORDS = SCALE_WORDS | dict.fromkeys(
    "milliers millier miles milhares migliaia duizenden duizend tusen tusental tys тысячах tis".split(),  # noqa: SIM905
    3,
)
_WORDS |= {"miljoenen": 6, "миллионах": 6, "mn": 6, "miles de millones": 9, "mil millones": 9}
_LETTERS = {"k": 3, "t": 3, "m": 6, "mm": 6, "mn": 6, "b": 9, "bn": 9, "md": 9, "cr": 7}
_MONEY = r"[$€£¥₹]|USD|EUR|GBP|CHF|SEK|NOK|DKK|INR|Rs\.?"
_STATEMENT = re.compile(
    rf"(?<![^\W\d])(?P<word>(?i:{'|'.join(sorted(_WORDS, key=len, reverse=True))}))(?![\w-])"
    rf"|(?:{_MONEY}) ?(?:in )?(?P<after>(?i:k|m|mm|b|cr))(?![\w/²])"
    rf"|(?<!\w)(?P<before>[kKTM]|Md)(?:{_MONEY}|kr)(?!\w)"
    rf"|(?:(?<=[('$€£])|(?<=[$€£] )|(?:(?<=\bin )|(?<=\ben )|(?<=\bx )|(?<=[(x×])|(?<=× ))1[,. ']?"
    rf"|(?<![\d,.] )(?<![\d,.])(?=000s))(?P<zeros>000(?:[,. ']?000)*)(?![\d]|[,.]\d)"
    r"|(?P<signs>[十百千万萬亿億]{1,2})(?=[元円人吨圓]|美元|ドル|\))"
)
# An amount ("5 million") or a rate ("per thousand") states no scale. A year may stand before one.
_COUNTED = re.compile(
    r"(?:(?<!\d)(?!(?:19|20)\d\d )\d+|\b(?:per|pro|par|por|je|pour|a|one|two|half|several|many)|[/每]) ?$",
    re.I,
)
_IN = re.compile(r"\b(?:in|en|em|i|w|v|в) (?:\S+ )?$", re.I)
_OF = re.compile(r"\.? (?:of|de|di|von|van) |\.? d'", re.I)
_FIGURES = re.compile(
    r"\b(?:figures|amounts|values|numbers|data|expressed|stated|shown|given|reported|angaben|beträge|werte"
    r"|montants|chiffres|cifras|importes|valores|valori|importi|bedragen)\b",
    re.I,
)


@lru_cache(maxsize=2048)
def stated_scale(text: str, is_prose: bool = False) -> int:
    """The power of ten that the text gives for other figures; 0 if none. Prose must be plain about it."""
    text = fold(text).replace("‘", "'")
    for match in _STATEMENT.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        word = (match["word"] or "").lower()
        if _COUNTED.search(before) or (word in ("miles", "mille") and not _is_of_an_amount(after, word)):
            continue
        if word and is_prose and not _is_statement(before, after):
            continue
        if match["zeros"]:
            if is_prose and match[0].startswith("1") and not _is_statement(before, after):
                continue
            return match["zeros"].count("0")
        if match["signs"]:
            return sum(SCALE_SIGNS[sign] for sign in match["signs"])
        return _WORDS.get(word, 0) if word else _LETTERS[(match["after"] or match["before"]).lower()]
    return 0


def _is_of_an_amount(after: str, word: str) -> bool:
    """ "Miles de euros" are thousands; other miles are a distance."""
    return after.startswith(" de ") or (word == "mille" and bool(currency_in(after[:12])))


def _is_statement(before: str, after: str) -> bool:
    """ "In thousands of dollars" is one, and "in thousands of homes" is not."""
    following = after[of.end() :] if (of := _OF.match(after)) else after.lstrip(". ")
    is_measured = currency_in(" ".join(following.split()[:2])) or unit_after(following)
    if before.count("(") > before.count(")"):
        return True
    if _IN.search(before):
        return bool(is_measured or _FIGURES.search(before) or not after[:2].strip()[:1].isalpha())
    # "$ million" or "Millions of euros", as a line of its own or after a comma
    opening = re.split("[,:;]", before)[-1].split()
    if not opening:
        return bool(is_measured) and len(following.split()) < (4 if of else 2)
    return len(opening) == 1 and bool(currency_in(opening[0]))
