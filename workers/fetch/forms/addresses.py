"""The address of a page that only a form leads to: that of the form's page, and what was done there.

A site ignores the added parameters, so a person who opens the address finds the form.
"""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from workers.addresses import normalise

SEARCH = "search"  # the choice of sending a search form as it stands

_ADDED = re.compile(r"(.*?)(?:[?&]rowcall-form=([^&]+))?(?:[?&]rowcall-page=(\d{1,9}))?", re.DOTALL)


class FormAddress(NamedTuple):
    base: str  # the page that a plain GET gives
    choice: str = ""  # SEARCH, or `name=value` of a drop-down list
    page: int = 1

    @classmethod
    def of(cls, url: str) -> "FormAddress":
        parts = _ADDED.fullmatch(url) if "rowcall-" in url else None
        return cls(parts[1], unquote(parts[2] or ""), int(parts[3] or 1)) if parts else cls(url)

    @property
    def is_plain(self) -> bool:
        return not self.choice and self.page <= 1

    @property
    def url(self) -> str:
        added = [f"rowcall-form={quote(self.choice, safe='=')}"] if self.choice else []
        if self.page > 1:
            added.append(f"rowcall-page={self.page}")
        return normalise(f"{self.base}{'&' if '?' in self.base else '?'}{'&'.join(added)}")
