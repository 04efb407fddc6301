"""A wave of rows with no chat model: the embedded reader chooses the fields, taught by the user's cells."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from orchestrator.wide.context import Context, together
from orchestrator.wide.finding import Finder
from orchestrator.wide.labels import Labels
from orchestrator.wide.learning import Templates
from orchestrator.wide.rows import Attempt
from workboard.claims import Claim
from workboard.job import Job
from workers.induction.columns import ColumnSpec, Question
from workers.wide.excerpts import first_look
from workers.wide.sentences import BY_LABEL, cue_before, read_sentences
from workers.wide.subject import Extent, Subject
from workers.wide.templates import LESSONS_KEPT, LESSONS_NEEDED, Lesson, Template

MOST_TEMPLATES = 12  # induced in one wave; on the open web each row may have a site of its own
PAGES_READ = 3
NEAR = 1500  # characters of the likeliest passages


@dataclass
class EmbeddedClimb:
    context: Context
    job: Job
    finder: Finder
    templates: Templates
    labels: Labels

    async def fill(self, attempts: Sequence[Attempt]) -> None:
        await together(map(self._find, attempts))
        await self._learn(attempts)
        for attempt in attempts:
            self._read(attempt)

    async def _find(self, attempt: Attempt) -> None:
        finder = self.finder
        await finder.follow_links(attempt, self.templates.lists())
        await finder.guess(attempt, self.templates.with_address(attempt.wanted))
        while not finder.has_own_page(attempt) and not self.templates.lists_row(attempt):
            is_near = attempt.searched and any(each.extent >= Extent.TITLED for each in attempt.subjects)
            if is_near or not await finder.search(attempt):
                return

    def _pages(self, attempt: Attempt) -> list[Subject]:
        """The best page, and those beside it on its site. Another site's may be about a namesake."""
        subjects, row = attempt.subjects, attempt.row
        if subjects and subjects[0].extent < Extent.TITLED:
            return subjects[:PAGES_READ]
        site = subjects[0].document.url.split("/")[:3] if subjects else []
        equal = (
            s for s in subjects if self.finder.standing(s, row) == self.finder.standing(subjects[0], row)
        )
        kinds = {
            self.templates.of(s).shape: s
            for s in reversed(list(equal))
            if s.document.url.split("/")[:3] == site
        }
        return list(reversed(kinds.values()))[:PAGES_READ]

    async def _learn(self, attempts: Sequence[Attempt]) -> None:
        groups: dict[str, list[tuple[Lesson, Subject]]] = defaultdict(list)
        for attempt in attempts:
            for subject in self._pages(attempt):
                lesson = Lesson(name=subject.name, url=subject.document.url, cells=dict(attempt.row.taught))
                groups[self.templates.of(subject).shape].append((lesson, subject))
                for name, text in lesson.cells.items():
                    self.labels.fresh[name] += cue_before(subject, text)
        for shape in sorted(groups, key=lambda shape: -len(groups[shape]))[:MOST_TEMPLATES]:
            template = self.templates.known[shape]
            if self._needs_learning(template, len(groups[shape])):
                await self._induce(template, groups[shape])

    def _needs_learning(self, template: Template, pages: int) -> bool:
        if (
            all(c.name in template.columns or c.name in self.job.key for c in self.job.columns)
            and template.is_reused
        ):
            return False
        if template.is_list and pages + len(template.lessons) < LESSONS_NEEDED:
            return False
        return len(template.lessons) < min(pages, LESSONS_KEPT // 2) or not template.inductions

    async def _induce(self, template: Template, group: list[tuple[Lesson, Subject]]) -> None:
        earlier = await self.templates.reopened(template.lessons)
        kept = {subject.name: subject for subject in earlier}
        group = [*((each, kept[each.name]) for each in template.lessons if each.name in kept), *group]
        group = sorted(group, key=lambda pair: -len(pair[0].cells))[:LESSONS_KEPT]
        template.lessons, subjects = [lesson for lesson, _ in group], [subject for _, subject in group]
        template.inductions += 1
        self.templates.find_address(template)
        if layout := self.templates.induce(template, template.lessons, subjects):
            template.adopt(layout, subjects, self.job, self.templates.name_column)
            for name in [] if template.is_list else self._contradicted(template, subjects):
                del template.columns[name]

    def _contradicted(self, template: Template, subjects: Sequence[Subject]) -> list[str]:
        """The unconfirmed columns that the pages' own words speak against, on most of the pages."""
        against: Counter[str] = Counter()
        pages: Counter[str] = Counter()
        for subject in subjects:
            said = self._from_sentences(subject)
            for name, claim in template.read(subject, self.job).items():
                other, at = said.get(name), subject.position_of(claim)
                pages[name] += 1
                if other and (other.doubt == BY_LABEL or claim.doubt):
                    against[name] += other.text not in claim.text
                elif all(each.place.kind == "element" for each in template.columns[name].readings):
                    # A field with no label, far from the top and from the column's words, is a stray.
                    near = first_look(subject, [self.labels.cues[name]], NEAR)
                    against[name] += at is not None and subject.number_at(at) not in near
        unconfirmed = (name for name, each in template.columns.items() if not each.checks)
        return [name for name in unconfirmed if 2 * against[name] > pages[name]]

    def _read(self, attempt: Attempt) -> None:
        pages = self._pages(attempt)
        for subject in pages:
            template, claims = self.templates.of(subject), self.templates.claims(subject)
            filled = {n: (claims[n], subject, template.shape) for n in attempt.wanted if n in claims}
            template.used += bool(filled)
            attempt.cells |= filled
        for subject in pages[:1] if attempt.wanted else ():
            said, columns = self._from_sentences(subject), self.templates.of(subject).columns
            for name in attempt.wanted:
                # Where pages have a label for a value, one that lacks the label lacks the value.
                has_label = name in columns and any(r.place.kind == "label" for r in columns[name].readings)
                if name in said and (said[name].doubt == BY_LABEL or not has_label):
                    attempt.cells[name] = said[name], subject, ""

    def _from_sentences(self, subject: Subject) -> dict[str, Claim]:
        cues = {name: [*self.labels.learned(name), *self.labels.fresh[name]] for name in self.labels.cues}
        return read_sentences(subject, self._specs, self.context.discovery.meanings, cues)

    @cached_property
    def _specs(self) -> list[ColumnSpec]:
        return [spec for spec in Question.of(self.job).columns if not spec.is_key]
