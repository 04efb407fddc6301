"""What a language implies about numbers and dates. Babel is loaded only for those other than English."""

import json
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

MONTHS_FILE = Path(__file__).with_name("months.json")
_ENGLISH = "january february march april may june july august september october november december"
_ENGLISH_MONTHS = {"sept": 9} | {
    form: number for number, name in enumerate(_ENGLISH.split(), 1) for form in (name, name[:3])
}
_MONTH_LANGUAGES = (
    "ar bg ca cs da de de_AT el es et fi fr he hi hr hu id it lt lv ms nb nl pl pt ro ru sk sl sr sv tr uk"
)


def _plain(word: str) -> str:
    """Without case, accents or the dot of an abbreviation: sites drop them freely."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).rstrip(".")


@lru_cache(maxsize=256)
def _locale(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    tag = language.strip().replace("-", "_")
    for candidate in (tag, tag.partition("_")[0]):
        try:
            return Locale.parse(candidate)
        except (ValueError, UnknownLocaleError):
            continue
    return None


def _is_default(language: str) -> bool:
    return language.lower() in ("", "en", "en-us")


def writes_decimal_comma(language: str) -> bool:
    locale = None if _is_default(language) else _locale(language)
    return locale is not None and locale.number_symbols["latn"]["decimal"] == ","


def writes_day_first(language: str) -> bool:
    locale = None if _is_default(language) else _locale(language)
    if locale is None:
        return False
    pattern: str = locale.date_formats["short"].pattern
    return pattern.find("d") < pattern.find("M")


@cache
def _month_names(language: str) -> dict[str, int]:
    locale = _locale(language)
    if locale is None:
        return {}
    return {
        # Catalan puts a preposition in the name: "de maig", "d’abril".
        _plain(name.removeprefix("de ").removeprefix("d’")): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
    }


@lru_cache(maxsize=4096)
def months_named(word: str, language: str = "", any_language: bool = True) -> tuple[int, ...]:
    """The months that a word can name. "Listopad" is one month in Polish and another in Croatian."""
    name = _plain(word)
    if name in _ENGLISH_MONTHS:
        return (_ENGLISH_MONTHS[name],)
    if len(name) < 3 and name.isascii():
        return ()
    if not _is_default(language) and name in _month_names(language):
        return (_month_names(language)[name],)
    return tuple(_stored_months().get(name, ())) if any_language else ()


@cache
def _stored_months() -> dict[str, list[int]]:
    stored: dict[str, list[int]] = json.loads(MONTHS_FILE.read_bytes())
    return stored


def months_in_all_languages() -> dict[str, list[int]]:
    """What MONTHS_FILE holds, from the Unicode CLDR. Loading all these locales takes a third of a second."""
    found: dict[str, dict[int, None]] = {}
    for language in _MONTH_LANGUAGES.split():
        for name, number in _month_names(language).items():
            found.setdefault(name, {})[number] = None
    return {name: list(numbers) for name, numbers in sorted(found.items())}
