"""Which currency a sign or a word stands for. Currencies are told apart, and never converted."""

import re
from functools import lru_cache

_DOLLARS = "USD CAD AUD NZD HKD SGD MXN TWD ARS CLP COP"
# One sign can stand for several currencies.
_MEANINGS = {
    _DOLLARS: "$ ¢ ￠ dollar dollars dólares",
    "USD": "us$",
    "CAD": "c$ ca$",
    "AUD": "a$ au$",
    "NZD": "nz$",
    "HKD": "hk$",
    "SGD": "s$",
    "BRL": "r$ reais",
    "EUR": "€ euro euros",
    "GBP": "£ ￡ pounds sterling",
    "JPY CNY": "¥ ￥",
    "JPY": "yen",
    "CNY": "rmb yuan",
    "INR PKR LKR NPR": "rs rs. rupees",
    "INR": "₹",
    "CHF": "francs franken",
    "SEK NOK DKK ISK": "kr kr. kronor kroner",
    "PLN": "zł",
    "CZK": "kč",
    "RUB": "₽ руб roubles rubles",
    "KRW": "₩",
    "TRY": "₺",
    "ZAR": "",
}
_CODES = {name: frozenset(codes.split()) for codes, names in _MEANINGS.items() for name in names.split()}
_CODES |= {code: frozenset([code]) for codes in _MEANINGS for code in codes.split()}
_NAME = re.compile(r"(?<![^\W\d])(?:[A-Za-z]{0,2}\$|[^\W\d_]+)|[^\w\s]")
_CENTS = re.compile(r" ?(?:[¢￠]|(?:cents?|ct|pence)\b)", re.I)
_CENTS_WISH = re.compile(r"(?:^|\bin |^\w+ (?<!with )(?<!and ))(?:cents|pence)$", re.I)
_CENT_LETTERS = {"p": "GBP", "c": "USD"}


@lru_cache(maxsize=1024)
def currency_in(text: str) -> frozenset[str]:
    """The codes that the currencies named in the text could have; empty if it names none."""
    found = (_CODES.get(name) or _CODES.get(name.lower()) for name in _NAME.findall(text))
    return frozenset().union(*filter(None, found))


def is_in_cents(after: str, currency: frozenset[str]) -> bool:
    """`after` follows a number. A lone letter means cents only among amounts of its currency."""
    return bool(_CENTS.match(after)) or _CENT_LETTERS.get(after.strip()) in currency


def asks_for_cents(wish: str) -> bool:
    return bool(_CENTS_WISH.search(wish))
