"""Cuts made to measure: from a text, and the value that must come out of it."""

import re
from collections.abc import Iterator

from skills.recipe import Cut

_TOKEN = re.compile(r"\s*(?:\w+|[^\w\s])\s*")
_WORD_GOES_ON = re.compile(r"[A-Za-z_]{2}|\d\d")
_QUOTES = {"'": "['‘’]", '"': '["“”]', "-": "[-–—−]"}


def cuts_to(value: str, text: str) -> Iterator[Cut]:
    """Candidates, the simplest first. The caller tries each on all the examples."""
    pattern = r"\s*".join(_QUOTES.get(char) or re.escape(char) for char in value if not char.isspace())
    for number, line in enumerate(lines := text.split("\n")):
        if len(lines) > 1 and (number < 3 or number == len(lines) - 1):
            yield from _cuts(pattern, line, number if number < 3 else -1)
        if len(lines) > 1 and len(line) < 120:
            for cut in _cuts(pattern, line, None):
                if re.search(r"\w", anchor := (cut.after or cut.before).strip()) and not cut.pattern:
                    yield cut.model_copy(update={"line_with": anchor})
    yield from _cuts(pattern, text.replace("\n", " "), None)


def _cuts(pattern: str, text: str, line: int | None) -> Iterator[Cut]:
    for match in list(re.finditer(pattern, text, re.IGNORECASE))[:2]:
        left, right = text[: match.start()], text[match.end() :]
        if (
            _WORD_GOES_ON.match(left[-1:] + match[0][0])
            or _WORD_GOES_ON.match(match[0][-1] + right[:1])
            or len(left) > 400
        ):
            continue
        afters = _contexts(left, at_end=True) if left.strip() else [""]
        befores = _contexts(right, at_end=False) if right.strip() else [""]
        for after in afters:
            for before in befores:
                yield Cut(line=line, after=after, before=before)
                if before.strip() and len(before) < 12:
                    yield Cut(line=line, after=after, pattern=rf"^(.+?){re.escape(before)}")
            yield Cut(line=line, after=after, pattern=rf"^{_kind_of(match[0])}")
            if not right.strip() and len(after.strip()) < 3 and after:
                yield Cut(line=line, pattern=rf"^.*{re.escape(after)}(.+)")
        yield Cut(line=line, pattern=_kind_of(match[0]))
        if not right.strip():
            yield Cut(line=line, pattern=_kind_of(match[0]) + "$")
        if not left.strip() and right.strip():
            # All but the last word, as for a type before a name.
            yield Cut(line=line, pattern=r"^(.+?)\s*[\w:.]+\W*$")


def _contexts(text: str, at_end: bool) -> list[str]:
    """The stretches of one to three tokens that touch the value, and the bare mark or space among them."""
    tokens = _TOKEN.findall(text[-80:] if at_end else text[:80])
    stretches = ["".join(tokens[-n:] if at_end else tokens[:n]) for n in range(1, min(len(tokens), 3) + 1)]
    trimmed = [each.lstrip() if at_end else each.rstrip() for each in stretches]
    edge = text[-1] if at_end else text[0]
    found = [each for each in trimmed if not re.search(r"\d", each)]
    spaced = [stretches[0]] if stretches and not re.search(r"\w", stretches[0]) else []
    return list(dict.fromkeys([*found, *spaced, *([edge] if not edge.isalnum() else [])]))


def _kind_of(value: str) -> str:
    if re.fullmatch(r"\d+(?:\.\d+)+", value):
        return r"\d+(?:\.\d+)+"
    if value.isdigit():
        return r"\d+"
    return (
        r"\w+" if re.fullmatch(r"\w+", value) else r"[\w.-]*\w" if re.fullmatch(r"[\w.-]+", value) else r"\S+"
    )
