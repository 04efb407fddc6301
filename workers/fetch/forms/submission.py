"""What a browser would send for a form. No I/O."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from workers.addresses import normalise
from workers.extract.document import Document
from workers.extract.nodes import Node, squash
from workers.extract.paging import answering_address

BUTTONS = "button:not([type=button i], [type=reset i]), input:is([type=submit i], [type=image i])"


class Submission(NamedTuple):
    """A form that is sent, or with no `form` an address that a script goes to."""

    action: str
    fields: tuple[tuple[str, str], ...] = ()
    is_post: bool = False
    form: Node | None = None

    @property
    def url(self) -> str:
        if self.is_post or self.form is None:
            return normalise(self.action)
        return normalise(f"{self.action.partition('#')[0].partition('?')[0]}?{urlencode(self.fields)}")


def form_of(document: Document, control: Node) -> Node | None:
    if name := control.attributes.get("form"):
        return next((form for form in document.select("form") if form.id == name), None)
    form = control.parent
    while form is not None and form.tag != "form":
        form = form.parent
    return form


def is_button(control: Node) -> bool:
    """Whether pressing it sends its form."""
    kind = (control.attributes.get("type") or "").lower()
    if control.tag == "button":
        return kind not in ("button", "reset")
    return control.tag == "input" and kind in ("submit", "image")


def label_of(control: Node) -> str:
    attributes = control.attributes
    if text := squash((attributes.get("value") or "") if control.tag == "input" else control.text()):
        return text
    picture = control.css_first("[alt]")
    described = attributes.get("aria-label") or attributes.get("title")
    return squash(described or (picture and picture.attributes["alt"]) or "")


def value_of(option: Node) -> str:
    return option.attributes.get("value", squash(option.text())) or ""


def chosen_option(select: Node) -> Node | None:
    return select.css_first("option[selected]") or select.css_first("option")


def submit(document: Document, form: Node, button: Node | None, changes: Mapping[str, str]) -> Submission:
    """The form as it stands, but for `changes`."""
    fields = [(name, changes.get(name, value)) for name, value in _fields(form)]
    names = {name for name, _ in fields}
    fields += [(name, value) for name, value in changes.items() if name not in names]
    own = button.attributes if button else {}
    if name := own.get("name"):
        is_picture = (own.get("type") or "").lower() == "image"
        fields += [(f"{name}.x", "1"), (f"{name}.y", "1")] if is_picture else [(name, own.get("value") or "")]
    action = own.get("formaction") or form.attributes.get("action")
    method = own.get("formmethod") or form.attributes.get("method") or "get"
    target = document.resolve(action) if action and action[0] != "#" else answering_address(document)
    return Submission(target, tuple(fields), method.lower() == "post", form)


def _fields(form: Node) -> list[tuple[str, str]]:
    fields = []
    for control in form.css(":is(input, select, textarea)[name]:not([disabled])"):
        attributes = control.attributes
        name, kind = attributes["name"] or "", (attributes.get("type") or "").lower()
        if control.tag == "select" and "multiple" in attributes:
            fields += [(name, value_of(option)) for option in control.css("option[selected]")]
        elif control.tag == "select":
            if option := chosen_option(control):
                fields.append((name, value_of(option)))
        elif control.tag == "textarea":
            fields.append((name, control.text()))
        elif kind in ("checkbox", "radio"):
            if "checked" in attributes:
                fields.append((name, attributes.get("value") or "on"))
        elif kind not in ("button", "reset", "image", "file", "submit"):
            fields.append((name, attributes.get("value") or ""))
    return fields
