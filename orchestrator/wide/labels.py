"""The words that announce each column's values: the planner's guesses, and what pages turn out to say."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from workboard.claims import Claim
from workboard.job import Job
from workers.extract.claim_places import IN_TEXT, page_text
from workers.extract.words import words
from workers.wide.excerpts import Cues
from workers.wide.subject import Subject

LEARNED = 3  # words for each column


class Labels:
    def __init__(self, job: Job, planned: Mapping[str, Sequence[str]]) -> None:
        self.cues: dict[str, Cues] = {}
        self.fresh: dict[str, list[str]] = defaultdict(list)  # met since the last `take`
        self._job = job
        self._planned = planned
        self._met: dict[str, Counter[str]] = defaultdict(Counter)
        self.take({})

    def note(self, claim: Claim, subject: Subject) -> None:
        if claim.place.startswith(IN_TEXT):
            at = int(claim.place.removeprefix(IN_TEXT)) + max(claim.quote.find(claim.text), 0)
            before = words(page_text(subject.document)[max(at - 30, 0) : at])[-2:]
            self.fresh[claim.column] += [word for word in before if len(word) > 3 and word.isalpha()][-1:]

    def learned(self, column: str) -> list[str]:
        return [word for word, count in self._met[column].most_common(LEARNED) if count > 1]

    def take(self, met: Mapping[str, Sequence[str]]) -> None:
        """Only between waves, so that a resumed wave picks the same passages."""
        for name, own in met.items():
            self._met[name].update(own)
        self.fresh = defaultdict(list)
        self.cues = {
            each.name: Cues.of(each, [*self._planned.get(each.name, ()), *self.learned(each.name)])
            for each in self._job.columns
        }
