"""Splitting text into words, in any script."""

import unicodedata

import regex

# These scripts put no spaces between words (Korean none before particles); ー is Japanese vowel length.
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_RUN = regex.compile(rf"([{_CJK}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_CJK}]]+)", regex.V1)
# "unitPrice" and "HTMLPage" are two words each; "URLs" is one.
_CAMEL_JOINT = regex.compile(
    r"(?<=[\p{Ll}\p{N}])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})"
)


def words(text: str) -> list[str]:
    """Lower-cased words, with camelCase and snake_case split, and CJK as overlapping pairs."""
    found: list[str] = []
    for cjk, word in _RUN.findall(unicodedata.normalize("NFKC", text)):
        if cjk:
            found.extend(cjk[start : start + 2] for start in range(max(len(cjk) - 1, 1)))
        elif word[1:].islower() or word.isdigit():
            found.append(word.lower())
        else:
            found.extend(part.lower() for part in _CAMEL_JOINT.split(word))
    return found
