"""A site's own search form. No I/O."""

from workers.extract.document import Document
from workers.fetch.forms.submission import form_of, submit
from workers.fetch.guard.actions import form_acts

_TYPED = "input:is([type=text i], :not([type]))"
# The likeliest first.
_SEARCH_BOXES = (
    "input[type=search i], input[role=searchbox]",
    f"[role=search] {_TYPED}, search {_TYPED}, form[action*=search i] {_TYPED}",
    f"{_TYPED}:is([name=q], [name=s], [name*=query i], [name*=search i], [name*=keyword i], [id*=search i],"
    " [placeholder*=search i], [aria-label*=search i])",
)
_ANY_BOX = f"form:not([method=post i]):not(:has([type=password i], [type=email i], textarea)) {_TYPED}"


def search_boxes(logged_in: bool) -> tuple[str, ...]:
    """In an account, a box with no sign of searching may add a task or rename a file."""
    return _SEARCH_BOXES if logged_in else (*_SEARCH_BOXES, _ANY_BOX)


def search_address(document: Document, words: str, logged_in: bool) -> str | None:
    """Where the page's search form leads with these words, if it is one that a plain GET can send."""
    for css in search_boxes(logged_in):
        for box in document.select(css):
            form, name = form_of(document, box), box.attributes.get("name")
            if form is None or not name:
                continue
            if (form.attributes.get("method") or "get").lower() != "get" or form_acts(document, form):
                continue
            address = submit(document, form, None, {name: words}).url
            if address.startswith(("http:", "https:")):
                return address
    return None
