"""Text as it is compared."""

import unicodedata

import regex

# Marks on other scripts, such as Devanagari vowels or Japanese voicing, make a different word.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
_SEPARATORS = regex.compile(r"(?:(?![#%‰&*@′″])[\p{P}\p{Cf}\s])+")
_DASHES = regex.compile(r"[\p{Pd}−]")


def fold_case(text: str) -> str:
    """The text without case and accents."""
    if text.isascii():
        return text.lower()
    plain = _DASHES.sub("-", _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold())))
    return unicodedata.normalize("NFC", plain)


def fold_spelling(text: str) -> str:
    """The text without case, accents, spacing and the punctuation that carries no meaning."""
    return _SEPARATORS.sub(_meaningful_part, fold_case(text)) or text


def _meaningful_part(match: "regex.Match[str]") -> str:
    marks, (start, end) = match[0], match.span()
    before, after = match.string[max(start - 1, 0) : start], match.string[end : end + 1]
    if after.isdigit():
        if before.isdigit():  # 1.5, 1-5, 1 5 and 15
            return "".join(marks.split()) or " "
        if marks[-1] in "-." and (not before or marks[-2:-1].isspace()):  # -5, .5 and 5
            return marks[-1]
    return "-" if marks == "-" and not after else ""  # A- and A
