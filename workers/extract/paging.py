"""How a list goes on to other pages, and how long it says it is."""

import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlsplit

from workers.extract.document import Document
from workers.extract.json_paging import next_json_page
from workers.extract.links import Link, link_at
from workers.extract.nodes import Node, squash

MOST_ARROWS = 3  # to different addresses, that the pagers of one page have
POSTED = "data-rowcall-posted"  # marks the <base> that a posted page is saved with

_NEXT = re.compile(
    r"(?:(?:go to |page )?(?:next|older|more|suivante?|weiter|nächste|siguiente|próxim[ao]"
    r"|seguinte|successiv[ao]|avanti|volgende|nästa|następna|далее|следующая"
    r"|(?:load|show|view) more)\b.{0,16}|下一?[页頁]|次(?:へ|のページ)?|다음)"
    r"\W*|[›»>→⟩❯▶]{1,2}",
    re.IGNORECASE,
)
_MORE = re.compile(
    r"(?:(?:show|view) )?more\b(?!\W*$| results)|(?:next|older) (?!page|\d|posts|entries|results)\w",
    re.IGNORECASE,
)
_PAGE_WORDS = re.compile(r"\d+|\b(?:pages?|pg|p|index|default|seite|pagina|html?|php|aspx?)(?![a-z])|[\W_]")
# "list-2.html" is a page of a list; "ch02s05.html" may as well be a chapter.
_COUNTS_PAGES = re.compile(r"\?|(?:[-_/.]|page|/p|index)\d+(?:\.\w+|/)?$|/[^/\d]*$", re.IGNORECASE)
_COUNTED = "results|items|products|entries|records|matches|résultats|ergebnisse|resultados"
# A count stands alone or with words of finding, unlike "orders of 50 items" and "50 items per page".
_BEFORE_COUNT = (
    r"(?:^|[(|·•:–—]\s*|[.,-]\s+|\d\s+(?:of|von|sur|de)\s+|\b(?:showing|displaying|found"
    r"|returned|total(?: of)?|all|there are|has|lists|holds|contains|insgesamt|alle)\s+)(?:about )?"
)
_AFTER_COUNT = (
    r"(?=\s*(?:$|[.,:;()|·•–—-]|(?:found|were|for\s+\D|match\w*|listed|available|total|sorted|shown"
    r"|in (?!(?:your |the |my )?(?:basket|cart|bag|one|a|each)\b)"
    r"|gefunden|für|trouvés?|pour|encontrados|para)))"
)
_OFFER = re.compile(
    r"[$€£%]|\b(?:free|delivery|shipping|discount|basket|cart|minimum|maximum|limit"
    r"|per page|versand|livraison)\b",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"\d\s*(?:-|–|to)\s*\d[\d,.]*\s+(?:of|von|sur|de|di|van)\s+(?:about )?(\d[\d,.]*)"
    rf"|{_BEFORE_COUNT}(\d[\d,.]*)\s+(?:{_COUNTED})\b{_AFTER_COUNT}"
    r"|共\s*(\d[\d,]*)\s*[条件个]",
    re.IGNORECASE,
)


class NextPage(NamedTuple):
    url: str
    number: int | None
    # False for a "next" link to an unrelated address: in a manual, that is the next chapter.
    same_list: bool
    says_next: bool = True  # False for "More about us" or an arrow, which may lead anywhere


def answering_address(document: Document) -> str:
    """The page's address or, for a posted page, the one that the form was sent to."""
    base = document.tree.css_first(f"base[{POSTED}]") if "rowcall-" in document.url else None
    return (base and base.attributes.get("href")) or document.url


def next_pages(document: Document) -> list[NextPage]:
    found = {url: NextPage(url, None, True)} if (url := next_json_page(document)) else {}
    arrows: defaultdict[str, set[str]] = defaultdict(set)
    mores: defaultdict[str, set[str]] = defaultdict(set)
    own = _skeleton(answering_address(document))
    for node in document.select('a[href], link[rel~="next"]'):
        text = node.text(strip=True)
        numbered = text.isdecimal() and len(text) < 6
        if not numbered and not (len(text) < 30 and _says_next(node, text)):
            continue
        link = link_at(document, node)
        if link is None:
            continue
        same_list = _skeleton(link.url) == own
        if numbered and same_list and _in_a_pager(link, int(text)):
            found[link.url] = NextPage(link.url, int(text), True)
        elif not numbered:
            counts_pages = same_list and bool(_COUNTS_PAGES.search(link.url))
            is_near = _folder(link.url) == _folder(document.url)
            says_next = not _MORE.match(text) and (is_near or any(map(str.isalpha, text)))
            found.setdefault(link.url, NextPage(link.url, None, counts_pages, says_next))
            if not any(map(str.isalnum, text)):
                arrows[text].add(link.url)
            elif not counts_pages:
                mores[text].add(link.url)
    # "More" on every card leads to that card's own page, so the list has lost nothing if one is dead.
    for url in (url for urls in mores.values() if len(urls) > MOST_ARROWS for url in urls):
        found[url] = found[url]._replace(says_next=False)
    # An arrow in each row of a list moves or starts that row's record.
    in_rows = {url for urls in arrows.values() if len(urls) > MOST_ARROWS for url in urls}
    return [page for page in found.values() if page.number or page.url not in in_rows]


def _says_next(node: Node, text: str) -> bool:
    if _NEXT.fullmatch(squash(node.text())):
        return True
    attributes = node.attributes
    if "next" in (attributes.get("rel") or "").split():
        return True
    if any(map(str.isalnum, text)):
        return False
    return bool(_NEXT.fullmatch(Link("", node).text)) or "next" in (attributes.get("class") or "").lower()


def _folder(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0]


def _skeleton(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.netloc, _PAGE_WORDS.sub("", parts.path.lower().replace("_", "-"))


def _in_a_pager(link: Link, number: int) -> bool:
    """Page numbers stand beside their neighbours, unlike the ids and figures in a table's rows."""
    node = link.node.parent
    for _ in range(3):
        if node is None or 1900 <= number <= 2100:
            break
        text = node.text(separator=" ")
        numbers = {int(digits) for digits in re.findall(r"\d{1,6}", text)}
        if len(numbers) > 1:
            return bool(numbers & {number - 1, number + 1}) and sum(map(str.isalpha, text)) < 80
        node = node.parent
    return False


def same_title(title: str, other: str) -> bool:
    return _PAGE_WORDS.sub("", title.lower()) == _PAGE_WORDS.sub("", other.lower())


def stated_total(document: Document) -> int | None:
    """The length that a list states for itself, when the page states just one."""
    short_lines = (line for line in document.visible_text.split("\n") if len(line) < 120)
    stated = {
        int(re.sub(r"\D", "", match[match.lastindex or 1]))
        for line in short_lines
        for match in _TOTAL.finditer(line)
        if match.lastindex != 2 or not _OFFER.search(line)
    } - {0}
    return stated.pop() if len(stated) == 1 else None
