"""Values that no convention affects: blanks, booleans and addresses."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

from workboard.values.reading import Reading, tidy

_UNKNOWN = re.compile(
    r"[-—―_.…?*†‡ ]*|\(?(?:n[./]? ?[ad]\.?|k\. ?a\.|#n/a|nan|null|none|unknown|tb[adc]|no data"
    r"|not (?:available|applicable|known|stated)"
    r"|unbekannt|inconnue?|desconocid[oa]|н/д|不详|未知|暂无|不明)\)?",
    re.I,
)
_TRUE = "true t yes y on 1 ja oui vrai wahr sí si sì sim verdadero verdadeiro vero waar tak ano igen kyllä "
_TRUE += "evet da да так истина 是 有 はい あり 예 네 ✓ ✔ ☑ ✅ √ 🗸"
_FALSE = "false f no n off 0 nein non faux falsch falso não nao nee onwaar nej nei nie ne nem ei hayır "
_FALSE += "нет ні ложь 否 不是 无 無 没有 いいえ なし 아니요 아니오 ✗ ✘ ✕ ✖ ❌ × ☐"
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_FOOTNOTE = re.compile(r"\[\w{1,3}\]")
_MARK_OR_WORD = re.compile(r"\w+|[^\s\ufe0e\ufe0f.!*†‡]")
_AT = r"\s?[\[({<]\s?(?:at|ät|@|arroba|arobase|chiocciola)\s?[\])}>]\s?"
_DOT = r"\s?[\[({<]\s?(?:dot|punkt|point|punto|\.)\s?[\])}>]\s?| (?:dot|punkt) "
_NAME = rf"[\w+-]+(?:(?:\.|{_DOT})[\w+-]+)"
# A bare "at" is a mask only beside a masked dot: "jobs at example.com" is a phrase.
_MASKED = re.compile(rf"({_NAME}*)(?:{_AT}|@| at (?=.*(?:{_DOT})))({_NAME}+)", re.I)


def unmasked(text: str) -> str:
    """An e-mail address in place of "ann [at] example [dot] org". Any other text stays as it is."""
    if len(text) > 100 or not (masked := _MASKED.fullmatch(text)):
        return text
    return "@".join(re.sub(_DOT, ".", part, flags=re.I) for part in masked.groups())


def means_unknown(text: str) -> bool:
    return _UNKNOWN.fullmatch(tidy(text)) is not None


@lru_cache(maxsize=256)
def read_boolean(text: str) -> Reading:
    said, _, remark = _FOOTNOTE.sub("", tidy(text).lower()).partition("(")
    # Every part must agree, so that "✓ Yes" is read and "no idea" is not.
    answers = {_BOOLEANS.get(part) for part in _MARK_OR_WORD.findall(said)}
    if len(answers) != 1 or None in answers:
        return Reading(None, "not a yes or a no")
    return Reading(answers.pop(), "", "the answer comes with a remark" if remark else "")


def read_url(text: str) -> Reading:
    address = text.strip()
    try:
        parts = urlsplit(address)
    except ValueError:
        return Reading(None, "not a well-formed address")
    needed = {"http": parts.hostname, "https": parts.hostname, "file": parts.path, "mailto": parts.path}
    if not needed.get(parts.scheme):
        return Reading(None, "not an absolute http, https, file or mailto address")
    if " " in parts.netloc or not address.isprintable() or re.search(r" \w+://", address):
        return Reading(None, "not a single address")
    return Reading(address, "", "the address holds a space" if " " in address else "")
