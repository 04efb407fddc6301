"""What pressing a control or choosing an option sends, where that can be told without running scripts."""

import re
from urllib.parse import unquote

from workers.extract.document import Document
from workers.extract.nodes import Node
from workers.fetch.forms.submission import Submission, form_of, is_button, submit, value_of

_LITERAL = r"""(?:'[^']*'|"[^"]*"|\d+)"""
_POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*['"]([^'"]*)['"]\s*,\s*['"]([^'"]*)"""
)
_FACES = re.compile(r"(?:jsfcljs|\.cljs|addSubmitParam)\([^{]*\{([^}]*)\}")
_PAIR = re.compile(rf"({_LITERAL})\s*:\s*({_LITERAL})")
_CALL = re.compile(r"(?<![\w.])(\w+)\(([^()]*)\)")
_OWN_VALUE = re.compile(r"this\.(?:value|options\[(?:this\.)?selectedIndex\]\.value)|\$\(this\)\.val\(\)")
_SETS = re.compile(rf"""([\w$-]+)['"\])]*\.(?:value\s*=\s*|val\()({_LITERAL})\s*(?:[;)}}\n]|$)""")
_GOES = re.compile(
    rf"location(?:\.href)?(?:\s*=|\.assign\()\s*({_LITERAL}(?:\s*\+\s*{_LITERAL})*)\s*(?:[;)}}\n]|$)"
)
_IS_ADDRESS = re.compile(r"(?:https?:/|\.{0,2})/\S*|\S*\?\S+=\S*|\S+\.(?:s?html?|php|aspx?|jsp|cfm)")


def press(document: Document, control: Node) -> Submission | None:
    form = form_of(document, control)
    href = control.attributes.get("href") or ""
    code = control.attributes.get("onclick") or ""
    if href.lower().startswith("javascript:"):
        code += f";{unquote(href[11:])}"
    button = control if is_button(control) else None
    if scripted := _run(document, code, form, button, {}):
        return scripted
    # Any other handler may send something else in the form's place.
    return submit(document, form, button, {}) if form and button and not code else None


def choose(document: Document, select: Node, option: Node, button: Node | None) -> Submission | None:
    """`button` is pressed if the list does not send its form by itself."""
    form, name, value = form_of(document, select), select.attributes.get("name"), value_of(option)
    code = _OWN_VALUE.sub(lambda _: f"'{value}'", select.attributes.get("onchange") or "")
    if scripted := _run(document, code, form, None, {name: value} if name else {}):
        return scripted
    if is_address(value):
        return Submission(document.resolve(value))
    if form is None or not name or (button is None and form.attributes.get("method", "get") != "get"):
        return None
    return submit(document, form, button, {name: value})


def is_address(value: str) -> bool:
    return bool(_IS_ADDRESS.fullmatch(value))


def _run(
    document: Document, code: str, form: Node | None, button: Node | None, changes: dict[str, str]
) -> Submission | None:
    code = code.replace("\\'", "'")
    if form and (event := _POSTBACK.search(code)):
        if button and "__doPostBack" not in code:
            return submit(document, form, button, changes)
        return submit(
            document, form, None, changes | {"__EVENTTARGET": event[1], "__EVENTARGUMENT": event[2]}
        )
    if form and (parameters := _FACES.search(code)):
        added = {_text(name): _text(value) for name, value in _PAIR.findall(parameters[1])}
        return submit(document, form, None, changes | added)
    code = _with_functions(document, code)
    if goes := _GOES.search(code):
        return Submission(document.resolve("".join(map(_text, re.findall(_LITERAL, goes[1])))))
    assigned = _SETS.findall(code)
    if "submit(" not in code and not (button and assigned):
        return None
    for name, value in assigned:
        fields = (
            f for f in document.select("form :is(input, select)[name]") if name in (f.id, f.attrs["name"])
        )
        if (field := next(fields, None)) is None:
            return None
        form, changes = form_of(document, field), changes | {field.attrs["name"] or "": _text(value)}
    return submit(document, form, button, changes) if form and (changes or button) else None


def _with_functions(document: Document, code: str) -> str:
    """With the bodies of the page's own short functions that it calls, their arguments filled in."""
    for name, arguments in _CALL.findall(code):
        defined = re.compile(rf"function\s+{name}\s*\(([\w\s,]*)\)\s*\{{([^{{}}]{{0,600}})\}}")
        for script in document.select("script:not([src])"):
            if function := defined.search(script.text()):
                body = function[2]
                for parameter, given in zip(
                    re.findall(r"\w+", function[1]), arguments.split(","), strict=False
                ):
                    pieces = re.split(rf"(?<=[=+(])\s*{parameter}\b(?![.\[])", body)
                    body = given.strip().join(pieces)
                code += f";{body}"
    return code


def _text(literal: str) -> str:
    return literal.strip("'\"")
