"""A template's recipe: induced from accepted values, and trusted as far as it was checked."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from pydantic import BaseModel

from skills.recipe import Layout, Reading, Recipe, Records
from workboard.claims import Claim
from workboard.job import Job
from workboard.values import Value, read_column, rejection
from workers.extract.document import Document
from workers.extract.replay import read_layout
from workers.extract.selectors import landmark
from workers.induction.candidates.record_sets import PAGE
from workers.induction.draft import Sample
from workers.induction.examples import Example, agrees, example_of
from workers.induction.reader import Reader
from workers.wide.names import compact
from workers.wide.subject import Subject

LESSONS_NEEDED = 3
LESSONS_KEPT = 12
CHECKS_NEEDED = 3
MOST_INDUCTIONS = 5
MOST_WRONG = 0.2  # of a column's checks
# The forms of a cell that a recipe leaves empty, and how often each must have been right.
ABSENT, HINTED = "absent", "absent, though the page has the column's words"
_ABSENCES_NEEDED = {ABSENT: 4, HINTED: 12}
_WITHOUT_READING = 5  # times as many


class Lesson(BaseModel):
    """What a model or the user says that a row's page holds."""

    name: str
    url: str
    cells: dict[str, str]  # "" for a cell that is empty


class ColumnRecord(BaseModel):
    """A column's readings, and how they fared, by the form of what they gave."""

    readings: tuple[Reading, ...] = ()
    right: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    checks: int = 0  # values that were right, on pages that it was not induced from
    is_saved: bool = False  # an earlier run has checked it

    @property
    def is_sound(self) -> bool:
        return self.checks >= CHECKS_NEEDED and self.wrong.keys() <= _ABSENCES_NEEDED.keys()

    def can_be_trusted(self, form: str) -> bool:
        if self.wrong[form]:
            return False
        if form in _ABSENCES_NEEDED:
            return self.right[form] >= _ABSENCES_NEEDED[form] * (1 if self.readings else _WITHOUT_READING)
        right, wrong = (
            sum(n for f, n in c.items() if f not in _ABSENCES_NEEDED) for c in (self.right, self.wrong)
        )
        return self.checks >= CHECKS_NEEDED and self.right[form] > 0 and wrong <= MOST_WRONG * (right + wrong)


class Template(BaseModel):
    shape: str  # of its addresses
    is_list: bool = False  # a page holds many rows
    address: str = ""  # a pattern that gives a row's page
    records: Records = PAGE
    key: tuple[Reading, ...] = ()  # in a list
    fits: str = ""
    columns: dict[str, ColumnRecord] = {}
    lessons: list[Lesson] = []
    inductions: int = 0
    is_stale: bool = True  # it has missed a lesson since it was induced
    is_reused: bool = False
    used: int = 0  # rows
    checked_at: int = 0  # the value of `used` at the last spot check
    guesses: int = 0  # addresses that led to their row, less those that did not

    @property
    def layout(self) -> Layout:
        readings = (*self.key, *(reading for each in self.columns.values() for reading in each.readings))
        return Layout(
            records=self.records, readings=readings, required=tuple({r.column: 0 for r in self.key})
        )

    @property
    def recipe(self) -> Recipe:
        return Recipe(start=(self.address or self.shape,), layouts=(self.layout,), paged=False)

    def gives(self, column: str) -> bool:
        has_readings = column in self.columns and self.columns[column].readings
        return bool(has_readings) or any(lesson.cells.get(column) for lesson in self.lessons)

    def read(self, subject: Subject, job: Job) -> dict[str, Claim]:
        claims = read_row(subject, self.layout).items()
        return {n: c for n, c in claims if n in self.columns and not rejection(c.text, job.column(n))}

    def note(self, lesson: Lesson, subject: Subject, job: Job, hinted: Callable[[str], bool]) -> bool:
        """Check the recipe against a lesson. False if it was wrong where it had been trusted."""
        claims, holds = self.read(subject, job), True
        for name, text in lesson.cells.items():
            record, claim = self.columns.setdefault(name, ColumnRecord()), claims.get(name)
            form = form_of(claim, claim is None and hinted(name))
            if _is_right(claim, text, job, name):
                record.right[form] += 1
                record.checks += claim is not None
            else:
                holds &= not record.can_be_trusted(form)
                record.wrong[form] += 1
                self.is_stale = True
        self.lessons = [*(each for each in self.lessons if each.name != lesson.name), lesson][-LESSONS_KEPT:]
        return holds

    @property
    def can_learn(self) -> bool:
        return self.is_stale and len(self.lessons) >= LESSONS_NEEDED and self.inductions < MOST_INDUCTIONS

    def learn(self, layout: Layout, subjects: Sequence[Subject], job: Job, key: str) -> None:
        """Take those of a layout's readings that give more of the lessons, whose pages are `subjects`."""
        self._take_frame(layout, subjects, key)
        before = [self.read(subject, job) for subject in subjects]
        after = [read_row(subject, layout) for subject in subjects]
        for name in {name: 0 for lesson in self.lessons for name in lesson.cells}:
            old, new = (self._tally(name, rows, job) for rows in (before, after))
            if new.right.total() > max(old.right.total(), 1) and new.wrong.total() <= old.wrong.total():
                own = (r.model_copy(update={"doubt": ""}) for r in layout.readings if r.column == name)
                self.columns[name] = new.model_copy(update={"readings": tuple(own)})

    def adopt(self, layout: Layout, subjects: Sequence[Subject], job: Job, key: str) -> None:
        """With no model to check them, all of a layout's readings, unless the library has better."""
        self._take_frame(layout, subjects, key)
        rows = [read_row(subject, layout) for subject in subjects]
        for name in {reading.column: 0 for reading in layout.readings if reading.column != key}:
            if name not in self.columns or not self.columns[name].is_saved:
                record = self.columns[name] = self._tally(name, rows, job)
                record.readings = tuple(reading for reading in layout.readings if reading.column == name)
                record.checks = record.right.total()

    def _take_frame(self, layout: Layout, subjects: Sequence[Subject], key: str) -> None:
        if layout.records != self.records:
            self.records, self.columns = layout.records, {}
        self.key = tuple(r for r in layout.readings if r.column == key) if self.is_list else ()
        mark = landmark(subjects[0].document)
        self.fits = mark if all(subject.document.select(mark) for subject in subjects) else ""

    def _tally(self, name: str, rows: Sequence[Mapping[str, Claim]], job: Job) -> ColumnRecord:
        record = ColumnRecord()
        for lesson, row in zip(self.lessons, rows, strict=True):
            if name not in lesson.cells:
                continue
            if claim := row.get(name):
                is_right = _is_right(claim, lesson.cells[name], job, name)
                (record.right if is_right else record.wrong)[form_of(claim)] += 1
            elif lesson.cells[name]:
                record.wrong.update(list(_ABSENCES_NEEDED))
        return record


def form_of(claim: Claim | None, is_hinted: bool = False) -> str:
    """A recipe that is right on "Paris, France" may be wrong on "Passy (Paris)", so each form is checked."""
    if claim is None:
        return HINTED if is_hinted else ABSENT
    marks = set(re.sub(r"\d", "0", "".join(re.findall(r"[\d,;:()/\[&]", claim.text))))
    size = "long" if len(claim.text) > 120 else ""
    parts = min(claim.quote.count(","), 2) if claim.quote != claim.text else ""
    return f"{''.join(sorted(marks))} {size} {parts}"


def read_row(subject: Subject, layout: Layout) -> dict[str, Claim]:
    """What a layout says of one row: the page's record, or the only one in a list that has its name."""
    document = subject.document
    if not layout.readings:
        return {}
    if layout.records == PAGE:
        rows = _page_rows(document, layout)
    else:
        if (layout, "by name") not in document.memo:
            document.memo[layout, "by name"] = _by_name(document, layout)
        rows = document.memo[layout, "by name"].get(compact(subject.name), [])
    return {claim.column: claim for claim in rows[0]} if len(rows) == 1 else {}


def induce(
    make_reader: Callable[[Job, Sequence[Example]], Reader],
    job: Job,
    key: str,
    lessons: Sequence[Lesson],
    documents: Sequence[Document],
    is_list: bool,
) -> Layout | None:
    """`key` is the column that holds the rows' names. Lessons may be few, or lack cells."""
    columns = [each for each in job.columns if each.name == key or each.name not in job.key]
    job = job.model_copy(update={"columns": columns, "key": [key]})
    examples = [
        example_of(each.url, {key: each.name} | {n: _typed(t, job, n) for n, t in each.cells.items()}, job)
        for each in lessons
    ]
    reader = make_reader(job, examples)
    samples = [Sample(each) for each in {document.url: document for document in documents}.values()]
    if is_list:
        lists = (draft for draft in reader.drafts(samples[0]) if draft.layout.records != PAGE)
        draft = max(lists, key=lambda each: (each.explained, each.score), default=None)
        return draft.layout if draft and key in draft.layout.required else None
    draft = reader.refit(PAGE, samples)
    if draft is None:
        return None
    layout = reader.fill_gaps(draft.layout.model_copy(update={"required": ()}), samples)
    return layout.model_copy(update={"readings": tuple(r for r in layout.readings if r.column != key)})


def _page_rows(document: Document, layout: Layout) -> list[list[Claim]]:
    """A column at a time, since a row's page is known to be its own however few of the values it has."""
    claims = []
    for name in {reading.column: 0 for reading in layout.readings}:
        own = Layout(records=PAGE, readings=tuple(r for r in layout.readings if r.column == name))
        claims += [claim for row in read_layout(document, own).rows for claim in row]
    return [claims]


def _by_name(document: Document, layout: Layout) -> dict[str, list[list[Claim]]]:
    found: dict[str, list[list[Claim]]] = {}
    for row in read_layout(document, layout).rows:
        name = next((claim.text for claim in row if claim.column in layout.required), "")
        found.setdefault(compact(name), []).append(row)
    return found


def _is_right(claim: Claim | None, text: str, job: Job, name: str) -> bool:
    given = claim.text if claim else ""
    return given == text or (
        bool(given and text) and agrees(given, _typed(text, job, name), job.column(name))
    )


def _typed(text: str, job: Job, name: str) -> Value | None:
    return read_column([text], job.column(name))[0].value if text else None
