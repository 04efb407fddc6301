"""A later page of a list may word its headers differently from the first."""

import re

from skills.recipe import Records
from workers.extract.arrangements import arranged
from workers.extract.document import Document
from workers.extract.tables import Table, header_key

Forms = dict[str, frozenset[str]]  # by header: what the cells under it look like
_SAMPLE = 12


def forms_of(document: Document, rule: Records) -> Forms:
    """Of the first table that has all the rule's headers."""
    table = _exact(document, rule)
    return _forms(document, table) if table else {}


def has_other_headers(document: Document, rule: Records) -> bool:
    return rule.kind == "table" and _exact(document, rule) is None


def match_headers(document: Document, rule: Records, known: Forms) -> None:
    """Lets the first page's headers name this page's columns, where their cells leave no choice."""
    for table in arranged(document, rule):
        lacking = [name for name in known if name not in table.columns]
        if len(table.headers) != len(known) or not lacking or len(lacking) == len(known):
            continue
        forms = _forms(document, table)
        new = [name for name in forms if name not in known]
        fitting = {old: [name for name in new if forms[name] & known[old]] for old in lacking}
        for old, names in fitting.items():
            if len(names) == 1 and sum(names[0] in others for others in fitting.values()) == 1:
                table.columns[old] = table.columns[names[0]]
                table.reworded[old] = table.headers[table.columns[old]]
                document.memo.pop("last reading", None)


def _exact(document: Document, rule: Records) -> Table | None:
    found = arranged(document, rule) if rule.kind == "table" else []
    return next((t for t in found if all(header_key(name) in t.columns for name in rule.headers)), None)


def _forms(document: Document, table: Table) -> Forms:
    forms = {}
    for name, index in table.columns.items():
        cells = (row.cells[index] for row in table.rows[:_SAMPLE])
        forms[name] = frozenset(_form(text) for cell in cells if cell and (text := document.text([cell])))
    return forms


def _form(text: str) -> str:
    """ "$1,299.00" and "$5.50" are alike, and so are any two names."""
    if sum(map(str.isalpha, text)) > 2 * sum(map(str.isdigit, text)) + 2:
        return "words"
    return re.sub(r"\d+(?:[, ]\d{3})*", "9", text)
