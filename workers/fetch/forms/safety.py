"""Whether a form only pages or filters. One that is posted must show that it does. No I/O."""

from urllib.parse import urlencode, urlsplit

from workers.addresses import origin
from workers.extract.document import Document
from workers.extract.nodes import Node
from workers.fetch.forms import words
from workers.fetch.forms.submission import Submission, label_of
from workers.fetch.guard.action_addresses import address_evidence, body_acts
from workers.fetch.guard.action_words import Evidence, as_command, holds_command
from workers.fetch.guard.actions import control_acts

_WHOLE_PAGE = 'input:is([name^="__VIEWSTATE"], [name$="faces.ViewState"])'
_TAKES_INPUT = "textarea, input:is([type=password i], [type=email i], [type=file i], [type=tel i])"


def wraps_the_page(form: Node) -> bool:
    """Such a form holds every control of its page, and only the one that is pressed takes effect."""
    return form.css_first(_WHOLE_PAGE) is not None


def acts(document: Document, sent: Submission, control: Node | None) -> bool:
    """Whether there is a sign that sending it, by pressing `control`, changes something."""
    if address_evidence(sent.url) >= Evidence.LIKELY:
        return True
    if control is not None:
        name = control.attributes.get("name") or ""
        is_command = control.tag != "select" and as_command(label_of(control))
        if is_command or holds_command(name) or control_acts(document.url, _bare(control)):
            return True
    form = sent.form
    if form is None:
        return False
    if origin(sent.action) != origin(document.url) or body_acts(urlencode(sent.fields)):
        return True
    if wraps_the_page(form):
        return False
    names = (field.attributes.get("name") for field in form.css("input, select"))
    described = (urlsplit(sent.action).path, form.id, form.attributes.get("class"), *names)
    return (
        form.css_first(_TAKES_INPUT) is not None
        or any(words.PERSONAL.search(words.said(text)) for text in described)
        or control_acts(document.url, "", _bare(form))
    )


def only_finds(sent: Submission, button: Node | None, logged_in: bool) -> bool:
    """For a search form or a drop-down list. With no `button`, the list sends its form by itself."""
    form = sent.form
    if form is None or not (sent.is_post or logged_in):
        return True  # it is no more than a link
    label = words.said(label_of(button)) if button else ""
    if words.FINDS.search(label):
        return True
    own = (form.attributes.get(name) for name in ("action", "id", "name", "class", "role"))
    is_named_so = not wraps_the_page(form) and bool(words.FINDS.search(words.said(*own)))
    shows = button is None or bool(words.SHOWS.match(label))
    if logged_in:
        return is_named_so and (shows or not sent.is_post)
    return is_named_so or shows


def _bare(node: Node) -> str:
    """A form or a list is judged by its own tag, without what it holds."""
    html = node.html or ""
    inner = node.inner_html if node.tag in ("form", "select") else ""
    return html.replace(inner, "", 1) if inner else html
