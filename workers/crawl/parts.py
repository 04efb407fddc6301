"""The other parts of a list that a drop-down list shows one at a time: years, letters, districts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from workers.extract.document import Document
from workers.fetch.forms.addresses import SEARCH, FormAddress
from workers.fetch.forms.choices import DropDown, Option, drop_downs, is_site_search, search, sending
from workers.fetch.forms.pagers import is_page_list
from workers.fetch.forms.submission import Submission
from workers.fetch.pages import Pages
from workers.page import FetchFailed

UNREAD = "a drop-down list there leads to other parts of the list, and could not be worked"
FIRST_PARTS = 3  # that are tried for rows, since a part can be empty


class Parts(NamedTuple):
    control: str  # its name, the same on all pages of its site
    urls: list[str]
    is_certain: bool  # or else the control may be a setting


async def other_parts(pages: Pages, first: Document, asked: str, is_start: bool) -> list[Parts]:
    """For the first page of a list, which was asked for as `asked`. Raises FetchFailed."""
    address = FormAddress.of(asked)
    if address.choice not in ("", SEARCH):
        form = await pages.open(address.base)
        own = [each for each in drop_downs(form) if any(o.choice == address.choice for o in each.options)]
        urls = [url for each in own for url in _addresses(pages, form, each, _wanted(pages, each))]
        return [Parts("", [url for url in urls if url not in (asked, first.url)], True)]
    if not FormAddress.of(first.url).is_plain:
        return []
    found = []
    for drop_down in drop_downs(first):
        if drop_down.shown is None or is_page_list(drop_down.node, first):
            continue
        wanted = [option for option in _wanted(pages, drop_down) if option is not drop_down.shown]
        if not wanted or _is_meant_alone(pages, drop_down, asked, is_start):
            continue
        urls = list(_addresses(pages, first, drop_down, wanted))
        if not urls and drop_down.is_certain and not pages.is_drawn(first):
            raise FetchFailed(FormAddress(first.url, wanted[0].choice).url, UNREAD, "refused")
        # Whoever names several parts as sources has chosen among them.
        if urls and not any(map(pages.web.link_guard.is_source, urls)):
            found.append(Parts(drop_down.name, urls, drop_down.is_certain))
    return found


def ways_in(pages: Pages, document: Document) -> Iterator[str]:
    """Addresses at which the page's forms may show a list that the page itself does not."""
    if not FormAddress.of(document.url).is_plain:
        return
    lists = drop_downs(document)
    named = [(each, option) for each in lists for option in each.named_in(pages.query)]
    yield from _choices(pages, document, named[:1])
    if sent := search(document, pages.web.link_guard.is_logged_in(document.url)):
        yield _search_address(document, sent)
    for each in lists[:2]:
        options = [each.everything] if each.everything else each.options[:FIRST_PARTS]
        yield from _choices(pages, document, [(each, option) for option in options])


def own_search(pages: Pages, document: Document) -> str | None:
    """Where a form that searches the page's own list shows all of it, if its address has no filter."""
    sent = search(document, pages.web.link_guard.is_logged_in(document.url))
    if sent is None or "?" in document.url or is_site_search(sent):
        return None
    return _search_address(document, sent)


def _search_address(document: Document, sent: Submission) -> str:
    return FormAddress(document.url, SEARCH).url if sent.is_post else sent.url


def _choices(pages: Pages, document: Document, choices: list[tuple[DropDown, Option]]) -> Iterator[str]:
    """By the form's address, so that the other parts can be found from it."""
    for drop_down, option in choices:
        if any(_addresses(pages, document, drop_down, [option])):
            yield FormAddress(document.url, option.choice).url


def _wanted(pages: Pages, drop_down: DropDown) -> list[Option]:
    return drop_down.named_in(pages.query) or drop_down.options


def _is_meant_alone(pages: Pages, drop_down: DropDown, asked: str, is_start: bool) -> bool:
    """Whether the user or a recipe's route has chosen this part. Nobody wants only the letter A."""
    if is_start and (drop_down.named_in(pages.query) or drop_down.options[0].label[:2].strip(" -–") == "A"):
        return False
    return drop_down.is_set_by(asked) or (drop_down.holds_addresses and not is_start)


def _addresses(
    pages: Pages, document: Document, drop_down: DropDown, options: Iterable[Option]
) -> Iterator[str]:
    logged_in = pages.web.link_guard.is_logged_in(document.url)
    for option in options:
        sent = sending(document, drop_down, option, logged_in)
        if sent is None or not pages.web.in_scope(sent.url, document.url):
            continue
        url = FormAddress(document.url, option.choice).url if sent.is_post else sent.url
        if sent.form is not None:
            pages.trust([url])  # the form has been shown to only find rows
        yield url
