"""How close a column's words are to a page's, by the encoder and by spelling. Answers are remembered."""

import re
from collections.abc import Sequence

from workers.induction.expectation import Expectation, as_asked, as_shown
from workers.induction.field import Names
from workers.induction.kinds import KINDS
from workers.induction.wants import Want, share_in, stems
from workers.llm.encoder import Encoder

_UNKNOWN_SCRIPT = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")
_FIGURES = re.compile(r"\d(?:[\d,.]*\d)?")
_NO_NAME = (0.0,) * 6


class Meanings:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._names: dict[tuple[str, str], tuple[float, ...]] = {}
        self._kinds: dict[str, dict[str, float]] = {}
        self._expectations: dict[str, Expectation] = {}
        self._asked: dict[tuple[str, tuple[str, ...]], float] = {}

    def closeness(self, text: str, other: str) -> float:
        if _UNKNOWN_SCRIPT.search(text) and _UNKNOWN_SCRIPT.search(other):
            # The encoder finds all such texts alike; shared characters say more.
            ours, theirs = ({char for char in each if char.isalnum()} for each in (text, other))
            return float(len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5)
        first, second = self._encoder.embed([text, other])
        return float(first @ second)

    def of_names(self, want: Want, names: Names) -> tuple[float, ...]:
        """The best of the names: by meaning and by words, against the column's name and its description."""
        best: tuple[float, ...] = _NO_NAME
        for name, trust in names.items():
            best = tuple(map(max, best, [trust * value for value in self._of_name(want, name)]))
        return best

    def _of_name(self, want: Want, name: str) -> tuple[float, ...]:
        key = (want.column.name, name)
        if key not in self._names:
            theirs, ours = stems(name), stems(want.name)
            recall, precision = share_in(ours, theirs), share_in(theirs, ours)
            # Narrow tables head a column with its initials.
            initials = "".join(word[0] for word in want.name.upper().split())
            if name.isupper() and name.split()[-1].replace(".", "") == initials:
                recall = precision = 1.0
                theirs = ours
            self._names[key] = (
                _above_chance(self.closeness(want.name, name)),
                _above_chance(self.closeness(want.meaning, name)),
                2 * recall * precision / (recall + precision or 1),
                share_in(theirs, ours + stems(want.meaning)),
                float(recall == precision == 1),
                self._expected_label(want, name),
            )
        return self._names[key]

    def _expected(self, want: Want) -> Expectation:
        if want.column.name not in self._expectations:
            asked = self._encoder.embed([as_asked(want.name, want.meaning)])[0]
            self._expectations[want.column.name] = Expectation(asked)
        return self._expectations[want.column.name]

    def _expected_label(self, want: Want, name: str) -> float:
        odds = self._expected(want).of_label(self._encoder.embed([name])[0])
        return min(max(odds + 2.5, 0.0) / 7, 1.2)

    def of_form(self, want: Want, values: Sequence[str]) -> float:
        """From -1 to about 1: whether the values look as the column's should."""
        if want.column.type in ("integer", "number"):
            values = [number[0] for value in values[:8] if (number := _FIGURES.search(value))]
        elif want.column.type != "text":
            return 0.0
        return max(self._expected(want).of_form(values[:8]) / 4, -1.0) if values else 0.0

    def of_values(self, want: Want, values: Sequence[str]) -> tuple[float, float]:
        """Whether the values read like the column's: by plain likeness, and as expected."""
        about = f"{want.name}: {want.meaning} {', '.join(want.examples)}".strip()
        shown = as_shown(values)
        expected = self._expected(want).of_text(self._encoder.embed([shown])[0])
        return self.closeness(about, shown) - 0.15, min(max(expected / 5, -1.0), 1.0)

    def of_kind(self, want: Want, kind: str) -> float:
        """How much closer the column is to this kind of value than to the others."""
        if want.column.name not in self._kinds:
            close = {each: self.closeness(f"{want.name}: {want.meaning}", each) for each in KINDS}
            mean = sum(close.values()) / len(close)
            self._kinds[want.column.name] = {each: 3 * (value - mean) for each, value in close.items()}
        return self._kinds[want.column.name][kind]

    def asks_for(self, want: Want, gloss: tuple[str, ...]) -> float:
        """From 0 to 1: whether a clause of the description says what a cut does."""
        key = (want.column.name, gloss)
        if key not in self._asked:
            self._asked[key] = max((self._says(want, phrase) for phrase in gloss), default=0.0)
        return self._asked[key]

    def _says(self, want: Want, phrase: str) -> float:
        if " " not in phrase:
            return 0.7 * (phrase in f"{want.name} {want.meaning}".lower().split())
        best = 0.0
        for clause in want.clauses:
            ours = tuple(word for word in stems(phrase) if word != "without")
            said = share_in(ours, stems(clause))
            close = self.closeness(phrase, clause) if share_in(ours[:1], stems(clause)) else 0.0
            if close and said > 0.6 and ("without" not in phrase or close > 0.7 or "without" in clause):
                # Of two cuts that the clause mentions, the one that accounts for more of it wins.
                best = max(best, 0.6 * said + 0.7 * share_in(stems(clause), stems(phrase)))
            best = max(best, min((close - 0.62) / 0.25, 1.0))
        return best


def _above_chance(cosine: float) -> float:
    return max(cosine - 0.15, 0.0) / 0.85
