"""Fetched pages, opened for reading."""

from workers.reading.document import Document
from workers.reading.embedded import parse_json
from workers.web.client import Web
from workers.web.page import FetchFailed, Page


class Pages:
    def __init__(self, web: Web) -> None:
        self.web = web

    async def open(self, url: str) -> Document:
        """Raises FetchFailed or OutOfPages."""
        return document_of(await self.web.get(url))

    def may_follow(self, url: str, found_on: str) -> bool:
        return self.web.in_scope(url, found_on)


def document_of(page: Page) -> Document:
    if page.is_html:
        return Document(page.url, page.text)
    if page.media_type.endswith("json"):
        try:
            return Document(page.url, "", data=parse_json(page.text))
        except (ValueError, RecursionError) as error:
            raise FetchFailed(page.url, f"it is not valid JSON: {error}", "refused") from None
    raise FetchFailed(page.url, f"its type, {page.media_type}, cannot be read", "refused")
