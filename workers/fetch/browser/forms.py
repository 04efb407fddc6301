"""A site's own search form. No I/O."""

from urllib.parse import urlencode

from workers.extract.document import Document, Node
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
            form = box.parent
            while form is not None and form.tag != "form":
                form = form.parent
            if form is None or not box.attributes.get("name"):
                continue
            if (form.attributes.get("method") or "get").lower() != "get" or form_acts(document, form):
                continue
            action = form.attributes.get("action") or ""
            target = document.resolve(action) if action else document.url
            if target.startswith(("http:", "https:")):
                return f"{target.partition('#')[0].partition('?')[0]}?{urlencode(_fields(form, box, words))}"
    return None


def _fields(form: Node, box: Node, words: str) -> list[tuple[str, str]]:
    fields = []
    for control in form.css("input[name]:not([disabled]), select[name]:not([disabled])"):
        attributes = control.attributes
        name, kind = attributes["name"] or "", (attributes.get("type") or "").lower()
        if control.mem_id == box.mem_id:
            fields.append((name, words))
        elif control.tag == "select":
            if option := control.css_first("option[selected]") or control.css_first("option"):
                fields.append((name, option.attributes.get("value", option.text(strip=True)) or ""))
        elif kind in ("checkbox", "radio"):
            if "checked" in attributes:
                fields.append((name, attributes.get("value") or "on"))
        elif kind not in ("button", "reset", "image", "file", "submit"):
            fields.append((name, attributes.get("value") or ""))
    return fields
