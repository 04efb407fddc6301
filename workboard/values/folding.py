"""Text as it is compared."""

import unicodedata

import regex

# Marks on other scripts, such as Devanagari vowels or Japanese voicing, make a different word.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
_DASHES = regex.compile(r"[\p{Pd}−]")


def fold_case(text: str) -> str:
    """The text without case and accents."""
    if text.isascii():
        return text.lower()
    plain = _DASHES.sub("-", _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold())))
    return unicodedata.normalize("NFC", plain)
