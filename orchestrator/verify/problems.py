"""What a check came to."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Kind = Literal["page", "quote", "value", "row", "file", "changed", "unreachable"]
_CHARACTERS_SHOWN = 80


class Problem(NamedTuple):
    kind: Kind
    where: str  # a file's name or an address
    message: str
    row: int | None = None  # from 0, as in the evidence
    column: str | None = None


@dataclass
class Verification:
    rows: int = 0
    cells: int = 0  # the filled ones
    computed: int = 0
    given: int = 0
    pages: int = 0
    live_pages: int = 0
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    def summary(self) -> dict[str, Any]:
        problems = [problem._asdict() for problem in self.problems]
        counts = Counter(problem.kind for problem in self.problems)
        return {"version": 1, "ok": self.ok, **vars(self), "problems": problems, "counts": counts}


def shown(value: object) -> str:
    if value is None:
        return "nothing"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return repr(text[:_CHARACTERS_SHOWN]) + "..." * (len(text) > _CHARACTERS_SHOWN)
