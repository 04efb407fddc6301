"""A wave of rows climbs the first four rungs, with a chat model for what no recipe is trusted with."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.wide.context import Context, together
from orchestrator.wide.finding import Finder
from orchestrator.wide.labels import Labels
from orchestrator.wide.learning import Templates
from orchestrator.wide.rows import Attempt
from workboard.job import Job
from workers.llm.chat import Chat
from workers.wide.excerpts import first_look, has_cue, second_look
from workers.wide.filling import NO_REPLY, RowQuestion, fill
from workers.wide.subject import Extent, Subject

# In characters. A token is about four.
OPENING = 450
PER_COLUMN = 220
MOST_AT_FIRST = 3000
SECOND_LOOK = 3000
PAGES_SHOWN = 3
KNOWN_SHOWN = 4


@dataclass
class ModelClimb:
    context: Context
    chat: Chat
    job: Job
    goal: str
    finder: Finder
    templates: Templates
    labels: Labels

    async def fill(self, attempts: Sequence[Attempt]) -> None:
        await together(map(self._find, attempts))
        for attempt in attempts:  # in order, so that a resumed run spot-checks the same rows
            self._use_recipes(attempt)
        await self._ask([(each, self._first_excerpts(each)) for each in attempts if each.wanted])
        left = [each for each in attempts if each.wanted]
        await together(map(self._find_more, left))
        await self._ask([(each, self._further_excerpts(each)) for each in left], strong=True)
        for attempt in attempts:
            self._teach(attempt)
        await self.templates.learn()

    async def _find(self, attempt: Attempt) -> None:
        finder = self.finder
        await finder.follow_links(attempt, self.templates.lists())
        await finder.guess(attempt, self.templates.with_address(attempt.wanted))
        if finder.has_own_page(attempt) or self.templates.lists_row(attempt):
            return
        while await finder.search(attempt) and not any(s.extent > Extent.SENTENCES for s in attempt.subjects):
            if attempt.subjects and attempt.searched > 1:
                break

    def _use_recipes(self, attempt: Attempt) -> None:
        for subject in self.templates.readable(attempt, lambda each: self.finder.standing(each, attempt.row)):
            self.templates.read(attempt, subject, self.labels.cues)

    async def _find_more(self, attempt: Attempt) -> None:
        if missing := [name for name in attempt.wanted if name not in attempt.empty]:
            if not attempt.searched or not attempt.cells:
                await self.finder.search(attempt)
            await self.finder.look_further(attempt, [self.labels.cues[name] for name in missing])

    def _first_excerpts(self, attempt: Attempt) -> list[tuple[Subject, set[int]]]:
        """Of the best pages, those whose kind has given each column. Namesakes are shown together."""
        standings = [self.finder.standing(each, attempt.row) for each in attempt.subjects]
        equal = [each for each, own in zip(attempt.subjects, standings, strict=True) if own == standings[0]]
        by_page: dict[Subject, list[str]] = defaultdict(list)
        for name in attempt.wanted:
            counts = [self.templates.of(each).gives(name) for each in equal]
            for subject, count in zip(equal, counts, strict=True):
                if count == max(counts):
                    by_page[subject].append(name)
        chosen = list(by_page.items())
        return [(subject, self._first_look(subject, columns)) for subject, columns in chosen[:PAGES_SHOWN]]

    def _first_look(self, subject: Subject, columns: Sequence[str]) -> set[int]:
        budget = min(OPENING + PER_COLUMN * len(columns), MOST_AT_FIRST)
        return first_look(subject, self.templates.pointed(subject, self.labels.cues, columns), budget)

    def _further_excerpts(self, attempt: Attempt) -> list[tuple[Subject, set[int]]]:
        """The rest of the pages that were shown, and new ones for the cells that should not be empty."""
        cues = [self.labels.cues[name] for name in attempt.wanted]
        missing = [name for name in attempt.wanted if name not in attempt.empty]
        budget = SECOND_LOOK if missing else SECOND_LOOK // 5
        found = [
            (each, second_look(each, cues, budget // (1 + place), shown, bool(missing) and not place))
            for place, (each, shown) in enumerate(list(attempt.shown.items())[:2])
        ]
        if attempt.refused:  # a slip in copying can be mended only from the same passages
            found = [(each, numbers | attempt.shown[each]) for each, numbers in found]
        # Once a page of the row's own was read, one that only mentions it needs a column's words as well.
        has_own = any(each.extent > Extent.SENTENCES for each in attempt.shown)
        new = [
            each
            for each in attempt.subjects
            if each not in attempt.shown
            and missing
            and (each.extent > Extent.SENTENCES or not has_own or any(has_cue(each, own) for own in cues))
        ]
        found += [(each, self._first_look(each, missing)) for each in new[:PAGES_SHOWN]]
        return [(subject, numbers) for subject, numbers in found if numbers]

    async def _ask(
        self, asked: Sequence[tuple[Attempt, list[tuple[Subject, set[int]]]]], strong: bool = False
    ) -> None:
        asked = [(attempt, excerpts) for attempt, excerpts in asked if excerpts]
        questions = [_question(attempt, excerpts) for attempt, excerpts in asked]
        answers = await fill(self.chat, self.job, self.goal, questions, strong)
        for (attempt, excerpts), answer in zip(asked, answers, strict=True):
            for subject, numbers in excerpts:
                attempt.shown.setdefault(subject, set()).update(numbers)
            attempt.cells |= {name: (claim, subject, "") for name, (claim, subject) in answer.cells.items()}
            attempt.empty |= answer.empty
            attempt.refused |= answer.refused
            self.context.dropped_values += len(answer.refused)
            if answer.failed:
                attempt.faults.append(NO_REPLY)

    def _teach(self, attempt: Attempt) -> None:
        """Each page that was shown to the model, and that gave values, is a lesson for its template."""
        unstated = {n: "" for n in attempt.wanted if n not in attempt.refused and not attempt.faults}
        for subject in attempt.shown:
            own = {name: cell for name, cell in attempt.cells.items() if cell[1] is subject}
            quoted = {
                name: claim for name, (claim, _, template) in own.items() if not template and not claim.doubt
            }
            for claim in quoted.values():
                self.labels.note(claim, subject)
            if own and (cells := unstated | {name: claim.text for name, claim in quoted.items()}):
                self.templates.teach(subject, cells, self.labels.cues)


def _question(attempt: Attempt, excerpts: list[tuple[Subject, set[int]]]) -> RowQuestion:
    known = {**attempt.row.key, **dict(list(attempt.row.known.items())[:KNOWN_SHOWN])}
    remarks = [f"(For {name}, {why}.)" for name, why in attempt.refused.items() if name in attempt.wanted]
    return RowQuestion(known, attempt.wanted, excerpts, remarks)
