"""Text that stands in for a value: the start of a longer text, or a notice that the value is on its way."""

import re

CLIPPED = "the page cuts this text short, and the whole of it was not found"
PLACEHOLDER = "this is a placeholder that a script was to replace"

_MORE = (
    r"(?:read|see|show|view) (?:more|all)|more|continue reading|mehr(?: lesen)?|weiterlesen"
    r"|(?:lire la )?suite|(?:voir|lire) plus|(?:leer|ver) más|(?:leia|ler|ver) mais"
    r"|leggi tutto|lees meer|läs mer"
    r"|więcej|далее|подробнее|更多|続きを読む|더 ?보기"
)
_CUT = re.compile(
    rf"\s*[\[(]?(?:…+|⋯+|\.{{3,}}|\. \. \.)[\])]?(?:\s*[\[(]?(?:{_MORE})[\])]?\W{{0,3}})?$", re.IGNORECASE
)
_WAITING = (
    r"(?:loading|fetching|updating|checking|calculating|retrieving|lädt|laden|wird geladen|chargement"
    r"|cargando|carregando|caricamento|bezig met laden|laddar|laster|indlæser|ladataan|ładowanie|wczytywanie"
    r"|načítání|betöltés|yükleniyor|memuat|загрузка|завантаження|جار[يٍ]? التحميل|טוען|加载中|正在加载|載入中"
    r"|読み込み中|로딩 ?중|불러오는 중)"
)
_PLEASE_WAIT = (
    r"please wait|bitte warten|wird geladen|veuillez patienter|chargement en cours|espere,? por favor|aguarde"
    r"|attendere|even geduld|подождите|加载中|正在加载|載入中|読み込み中|로딩 ?중"
)
_PLACEHOLDER = re.compile(
    rf"{_WAITING}(?:,?(?: \w+){{1,2}})? ?(?:…|\.{{2,}})|(?:{_WAITING}\W+)?(?:{_PLEASE_WAIT})[ .…!]*"
    r"|\{\{[^{}]+\}\}|\[object Object\]",
    re.IGNORECASE,
)
_MAY_BE_PLACEHOLDER = re.compile(rf"{_PLACEHOLDER.pattern}|{_WAITING}|…|\.\.\.", re.IGNORECASE)


def is_placeholder(text: str) -> bool:
    """As "Loading…" or "{{ price }}"."""
    return len(text) < 60 and bool(_PLACEHOLDER.fullmatch(text.strip()))


def may_be_placeholder(text: str) -> bool:
    """Also "Loading" with no dots, which is a true value for a ship, and dots with no word."""
    return len(text) < 60 and not text[-1:].isdigit() and bool(_MAY_BE_PLACEHOLDER.fullmatch(text.strip()))


def has_ellipsis(text: str) -> bool:
    return "…" in text or "..." in text or "⋯" in text or ". . ." in text


def is_clipped(text: str) -> bool:
    """Whether it ends in an ellipsis, with or without a "Read more"."""
    if not has_ellipsis(text[-40:]):
        return False
    start = clipped_start(text)
    return start != text and any(map(str.isalnum, start)) and not is_placeholder(text)


def clipped_start(text: str) -> str:
    """What stands before the ellipsis."""
    return text[:-40] + _CUT.sub("", text[-40:])
