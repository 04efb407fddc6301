"""Plain text, laid out as a page of fixed-pitch type so that its aligned columns become tables."""

import re
from unicodedata import east_asian_width

from workers.documents.aligned import find_aligned
from workers.documents.flow import Sheet, flow
from workers.documents.lines import Line, Rule, Word
from workers.documents.markup import Block
from workers.documents.sheets import check_cells

_PITCH, _SIZE, _LEADING = 6, 10, 12
_MAX_COLUMNS = 200
_MAX_RULES = 200  # rules only refine a table, and each is compared with every row
_RULE = re.compile(r"[ |+:]*[-=_─═]{3}[-=_─═┼ |+:]*")
_SEPARATOR = re.compile(r"\.{4,}|(?:\. ){4,}|(?<!\S)[|│](?!\S)")
# Two spaces after a sentence are a typist's habit, not a column.
_PHRASE = re.compile(r"\S+(?:(?: |(?<=[a-z]{3}[.?!])  )\S+)*")


def plain_blocks(text: str) -> list[Block]:
    lines: list[Line] = []
    rules: list[Rule] = []
    top = width = 0
    for raw in text.splitlines():
        raw = _SEPARATOR.sub(lambda match: " " * len(match[0]), raw.expandtabs())
        if _RULE.fullmatch(raw):
            if len(rules) < _MAX_RULES:
                rules.append(Rule(0, len(raw) * _PITCH, top - 1))
            continue
        phrases, left, end = [], 0, 0
        for match in _PHRASE.finditer(raw):
            left += (match.start() - end) * _PITCH
            right = left + _width(match[0]) * _PITCH
            phrases.append(Word(match[0], left, right, top, top + _SIZE))
            left, end = right, match.end()
        if len(phrases) > _MAX_COLUMNS:
            phrases = [phrases[0]._replace(text=raw, right=left)]
        if phrases:
            lines.append(Line(phrases))
            width = max(width, len(phrases))
            check_cells(width * len(lines))
        top += _LEADING
    return flow([Sheet("", list(find_aligned(lines, rules, "")), [])], keep_lines=True)


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(each) in "WF") for each in text)
