"""The templates that a Lookup meets: reading with their recipes, teaching them, and saving them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from orchestrator.wide.context import Context
from orchestrator.wide.rows import Attempt
from skills.recipe import Layout, Recipe
from workboard.claims import Claim
from workboard.job import Job
from workers.wide.addresses import address_pattern, address_shape, is_pattern
from workers.wide.excerpts import Cues, has_cue
from workers.wide.names import Names, is_named
from workers.wide.subject import Extent, Subject, subject_of
from workers.wide.templates import CHECKS_NEEDED, ColumnRecord, Lesson, Template, induce

FIRST_SPOT_CHECK = 20  # rows
SPOT_CHECK_GROWTH = 8


class Templates:
    def __init__(
        self, context: Context, job: Job, name_column: str, names: Names, known: dict[str, Template]
    ) -> None:
        self.known = known
        self.failed: set[str] = set()  # a check has shown that the rows which they read may be wrong
        self.used: dict[str, Recipe] = {}  # each template's recipe, as it was when it last read a page
        self._context = context
        self._job = job
        self.name_column = name_column
        self._names = names
        self._journalled = {shape: each.model_copy(deep=True) for shape, each in known.items()}

    def of(self, subject: Subject) -> Template:
        """A page that is not the row's own is a list, and is a template by itself."""
        url, is_list = subject.document.url, subject.extent < Extent.TITLED
        shape = url if is_list else address_shape(url, subject.name)
        if shape not in self.known:
            self.known[shape] = self._saved(Template(shape=shape, is_list=is_list), subject)
        return self.known[shape]

    def with_address(self, columns: Sequence[str]) -> list[Template]:
        giving = (
            each
            for each in self.known.values()
            if each.address and any(name in each.columns and each.gives(name) for name in columns)
        )
        return sorted(giving, key=lambda each: -each.used)[:3]

    def lists(self) -> list[str]:
        return [each.shape for each in self.known.values() if each.is_list and each.key][:3]

    def lists_row(self, attempt: Attempt) -> bool:
        """Whether a list that has a recipe has all that the row wants."""
        lists = (subject for subject in attempt.subjects if subject.extent < Extent.TITLED)
        return any(
            set(attempt.wanted) <= self.of(each).read(each, self._job).keys()
            for each in lists
            if attempt.wanted
        )

    def claims(self, subject: Subject) -> dict[str, Claim]:
        template = self.of(subject)
        if claims := template.read(subject, self._job):
            self.used[template.shape] = template.recipe
        return claims

    def pointed(self, subject: Subject, cues: Mapping[str, Cues], columns: Sequence[str]) -> list[Cues]:
        """Each column's cues, with the passage that its recipe points to, if that has never been wrong."""
        template = self.of(subject)
        claims, found = template.read(subject, self._job), []
        for name in columns:
            at = (
                subject.position_of(claims[name])
                if name in claims and template.columns[name].is_right
                else None
            )
            found.append(cues[name]._replace(likely=None if at is None else subject.number_at(at)))
        return found

    def readable(self, attempt: Attempt, standing: Callable[[Subject], object]) -> Iterator[Subject]:
        """The pages that are so clearly the row's that no model need look at them."""
        row, subjects = attempt.row, attempt.subjects
        for subject in subjects:
            if subject.extent == Extent.TITLED or standing(subject) != standing(subjects[0]):
                continue
            template, document = self.of(subject), subject.document
            twins = [s for s in subjects if self.of(s) is template and standing(s) == standing(subject)]
            says_which = all(is_named(part, f"{document.title} {document.url}") for part in row.key.values())
            if len(twins) == 1 and (says_which or not row.shares_name):
                yield subject

    def read(self, attempt: Attempt, subject: Subject, cues: Mapping[str, Cues]) -> None:
        """Fill what the template's recipe is trusted with, unless this row is due for a spot check."""
        template = self.of(subject)
        claims, trusted = self.claims(subject), []
        for name in attempt.wanted:
            cell = template.cell(name, claims.get(name), subject, lambda each: has_cue(subject, cues[each]))
            if name in template.columns and claims and template.columns[name].can_be_trusted(cell):
                trusted.append(name)
        if not trusted:
            return
        template.used += 1
        if template.used >= max(FIRST_SPOT_CHECK, SPOT_CHECK_GROWTH * template.checked_at):
            template.checked_at = template.used
            return
        for name in trusted:
            if name in claims:
                attempt.cells[name] = claims[name], subject, template.shape
            else:
                attempt.settled.add(name)

    def teach(self, subject: Subject, cells: dict[str, str], cues: Mapping[str, Cues]) -> None:
        template, lesson = self.of(subject), Lesson(name=subject.name, url=subject.document.url, cells=cells)
        if not template.note(lesson, subject, self._job, lambda name: has_cue(subject, cues[name])):
            self.failed.add(template.shape)

    async def learn(self) -> None:
        for template in [each for each in self.known.values() if each.can_learn]:
            template.is_stale = False
            template.inductions += 1
            if len(subjects := await self.reopened(template.lessons)) < len(template.lessons):
                continue
            self.find_address(template)
            if layout := self.induce(template, template.lessons, subjects):
                template.learn(layout, subjects, self._job, self.name_column)

    def find_address(self, template: Template) -> None:
        if not template.is_list:
            template.address = address_pattern((each.name, each.url) for each in template.lessons)

    async def reopened(self, lessons: Sequence[Lesson]) -> list[Subject]:
        documents = [(await self._context.open(each.url, []), each.name) for each in lessons]
        return [
            s for document, name in documents if document and (s := subject_of(document, name, self._names))
        ]

    def induce(
        self, template: Template, lessons: Sequence[Lesson], subjects: Sequence[Subject]
    ) -> Layout | None:
        documents, reader = [each.document for each in subjects], self._context.discovery.reader
        return induce(reader, self._job, self.name_column, lessons, documents, template.is_list)

    def changed(self) -> list[Template]:
        """Since this was last asked. A template that has taught nothing is not worth keeping."""
        found = [
            each for shape, each in self.known.items() if each.columns and each != self._journalled.get(shape)
        ]
        self._journalled |= {each.shape: each.model_copy(deep=True) for each in found}
        return found

    def save(self) -> None:
        """The columns that were checked and never wrong."""
        for template in self.known.values():
            sound = {name: each for name, each in template.columns.items() if each.is_sound}
            if sound and template.inductions:
                layout = template.model_copy(update={"columns": sound}).layout.model_copy(
                    update={"fits": template.fits}
                )
                columns = [
                    self._job.column(name) for name in dict.fromkeys(r.column for r in layout.readings)
                ]
                recipe = Recipe(
                    start=template.recipe.start, layouts=(layout,), paged=False, columns_meant=tuple(columns)
                )
                self._context.library.save_template(template.shape, recipe)

    def _saved(self, template: Template, subject: Subject) -> Template:
        """With what the library has for such pages. A model checks it once before it is used."""
        library, job = self._context.library, self._job
        for recipe in library.templates_for(template.shape, job.columns):
            layout = recipe.layouts[0]
            if layout.fits and not subject.document.select(layout.fits):
                continue
            key = tuple(r for r in layout.readings if r.column == self.name_column)
            if template.is_list and (not key or (template.key and layout.records != template.records)):
                continue
            template.records, template.key = layout.records, key if template.is_list else ()
            template.address = template.address or next(filter(is_pattern, recipe.start), "")
            for name in recipe.columns:
                if name != self.name_column and name not in template.columns:
                    readings = tuple(r for r in layout.readings if r.column == name)
                    template.columns[name] = ColumnRecord(
                        readings=readings, checks=CHECKS_NEEDED - 1, is_saved=True
                    )
                    template.is_reused, template.is_stale = True, False
        return template
