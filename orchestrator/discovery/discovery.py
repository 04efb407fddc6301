"""From a source and a job to a recipe."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from orchestrator.discovery.groups import PageGroup
from orchestrator.discovery.likeness import Likeness
from orchestrator.discovery.link_index import LinkIndex
from orchestrator.discovery.naming_column import with_naming_column_first
from orchestrator.discovery.search import Search
from skills.adaptation import LearnedColumn
from skills.library import Library
from skills.profile import Exploration, Profile
from skills.recipe import Recipe
from workboard.job import Job
from workboard.trace import Trace
from workers.addresses import origin, source_url
from workers.crawl.parts import own_search, ways_in
from workers.extract.document import Document
from workers.extract.links import links
from workers.extract.paging import next_pages
from workers.extract.selectors import same_template
from workers.fetch.browser.signs import can_draw
from workers.fetch.forms.choices import drop_downs
from workers.fetch.forms.pagers import turns
from workers.fetch.pages import Pages
from workers.induction.candidates.survey import spread
from workers.induction.draft import Sample
from workers.induction.examples import Example
from workers.induction.features.meaning import Meanings
from workers.induction.naming.patterns import with_patterns
from workers.induction.proposer import Proposer
from workers.induction.reader import Reader
from workers.induction.scorer import shipped
from workers.llm.encoder import Encoder
from workers.page import FetchFailed

PLAIN_IS_ENOUGH = 0.3
VOTERS = 5
FORMS_SENT = 6  # for one source
FEW_ROWS = 15  # beside a search form, these may be only the latest


class Discovery:
    """Finds the pages of a source that hold a job's rows, and a recipe for them, with no chat model."""

    def __init__(
        self, pages: Pages, encoder: Encoder, profile: Profile, library: Library, trace: Trace
    ) -> None:
        self._pages = pages
        self._encoder = encoder
        self._profile = profile
        self._library = library
        self._trace = trace
        self._page_each: dict[tuple[str, ...], bool] = {}
        self._voting = asyncio.Lock()

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self._encoder, shipped().vectors)

    @cached_property
    def _memory(self) -> Sequence[LearnedColumn]:
        return self._library.learned_columns()

    def reader(self, job: Job, examples: Sequence[Example] = ()) -> Reader:
        lessons = self._library.lessons() if self._profile.use_tactics else []
        kind = Reader if job.columns else Proposer
        reader = kind(
            self._with_patterns(job),
            shipped(),
            self.meanings,
            examples,
            self._profile.matching,
            lessons,
            self._memory,
        )
        self._library.consulted.reader |= bool(reader.adapted and reader.adapted.is_familiar)
        return reader

    def _with_patterns(self, job: Job) -> Job:
        """A pin may name a pattern by its digits, and then a saved recipe has it."""

        def saved() -> Iterator[str]:
            recipes = filter(None, (skill.recipe for skill in self._library.all("site")))
            layouts = (layout for recipe in recipes for layout in recipe.layouts)
            yield from (reading.cut.pattern for layout in layouts for reading in layout.readings)

        pinned = (
            c.model_copy(update={"field": with_patterns(c.field, saved())}) if c.field else c
            for c in job.columns
        )
        return job.model_copy(update={"columns": list(pinned)})

    async def find(self, job: Job, source: str, examples: Sequence[Example] = ()) -> PageGroup | None:
        """Plain pages first. If they miss the rows and the source runs scripts, the browser has a try."""
        pages, exploration = self._pages, self._profile.exploration
        opened: list[Document] = []
        group = await self._find(pages, exploration, job, source, examples, opened)
        group = await self._behind_forms(group, opened, job, examples) or group
        if group and _is_enough(group) and (group.rows >= 2 or len(job.sources) > 1):
            return group
        first = await pages.abridged().open(source)
        if not pages.can_render or not can_draw(first):
            return group
        few = exploration.model_copy(update={"trials": 3})
        other = await self._find(pages.rendered(), few, job, source, examples)
        if other and (group is None or other.draft.score > group.draft.score + 0.1):
            return replace(other, rendered=True)
        return group

    async def around(
        self, reader: Reader, source: str, url: str, hubs: Sequence[Document]
    ) -> PageGroup | None:
        """For a page at which a person pointed. `hubs` are pages that lead there."""
        search = Search(self._pages, reader, self._profile.exploration, self._trace, source_url(source))
        return await search.from_page(url, hubs)

    async def _behind_forms(
        self, group: PageGroup | None, opened: list[Document], job: Job, examples: Sequence[Example]
    ) -> PageGroup | None:
        """Rows that a form on one of the `opened` pages shows, if they are better than `group`."""
        if not opened:
            return None
        own = own_search(self._pages, opened[0])
        if group is None or not _is_enough(group):
            urls = [url for document in opened for url in ways_in(self._pages, document)]
        elif group.rows >= FEW_ROWS or len(job.sources) > 3 or _goes_on(self._pages, group):
            return None
        elif len(group.recipe.columns) < len(job.columns):
            urls = list(ways_in(self._pages, opened[0]))
        else:
            urls = [own] if own else []
        few = self._profile.exploration.model_copy(update={"trials": 3})
        known = {document.visible_text for document in opened}
        for url in list(dict.fromkeys(urls))[:FORMS_SENT]:
            self._pages.trust([url])
            try:
                reply = await self._pages.open(url)
            except FetchFailed:
                continue
            if reply.visible_text in known:
                continue
            known.add(reply.visible_text)
            found = await self._find(self._pages, few, job, url, examples)
            if found and found.start == (reply.url,) and _is_better(found, group, url == own):
                return replace(found, start=(url,))
        return None

    async def _find(
        self,
        pages: Pages,
        exploration: Exploration,
        job: Job,
        source: str,
        examples: Sequence[Example],
        opened: list[Document] | None = None,
    ) -> PageGroup | None:
        """The pages that are looked at are added to `opened`, the source first."""

        async def search_with(reader: Reader) -> PageGroup | None:
            # An example may be any row.
            for view in (pages.abridged(not reader.examples), pages.abridged(False)):
                search = Search(view, reader, exploration, self._trace, source)
                group = await search.run()
                if not _needs_all_links(group, search.index):
                    break
            if opened is not None:
                opened.extend(filter(None, search.index.opened.values()))
            return group

        if examples:
            reader = self.reader(job, examples)
            # Of many sources, most hold no example, and searching each in full for one would take long.
            may_hold = len(job.sources) <= 3 or reader.on_page(Sample(await pages.open(source)))
            if may_hold and (group := await search_with(reader)):
                return group
        page_each = await self._is_page_each(job)

        def reader_for(asked: Job) -> Reader:
            reader = self.reader(asked)
            reader.page_each = page_each
            return reader

        group = await search_with(reader_for(job))
        if job.key or not job.columns:
            return group
        sample = group.samples[0] if group else Sample(await pages.abridged().open(source))
        reordered = with_naming_column_first(job, sample, reader_for)
        return group if reordered is job else await search_with(reader_for(reordered)) or group

    async def _is_page_each(self, job: Job) -> bool:
        """Whether most of the sources are one record each. Then the lists on the others are only extras."""
        if len(job.sources) <= 3 or not job.columns:
            return False
        key = (*job.sources, *(column.name for column in job.columns))
        async with self._voting:
            if key not in self._page_each:
                index, reader = LinkIndex(self._pages.abridged()), self.reader(job)
                waiting, lead = spread(job.sources, VOTERS), 0
                while -len(waiting) < lead <= len(waiting):  # the rest can still turn the vote
                    document = await index.open(waiting.pop(0))
                    if document and (drafts := reader.drafts(Sample(document))):
                        lead += 1 if drafts[0].layout.records.kind == "page" else -1
                self._page_each[key] = lead > 0
        return self._page_each[key]


def _needs_all_links(group: PageGroup | None, index: LinkIndex) -> bool:
    """A sample of a long table's rows shows how to read them, but not which of their links are meant."""
    sampled = [each for each in index.opened.values() if each and each.slices and each.select("td a[href]")]
    is_the_table = group is not None and not group.route and group.samples[0].document in sampled[:1]
    return bool(sampled) and not is_the_table


def _is_enough(group: PageGroup) -> bool:
    return max(group.draft.score, group.draft.explained) >= PLAIN_IS_ENOUGH


def _is_better(found: PageGroup, group: PageGroup | None, is_same_list: bool) -> bool:
    """It fits the job better, or shows more of the same list."""
    if group is None:
        return True
    gain = found.draft.score - group.draft.score
    return gain > 0.1 or (is_same_list and gain > -0.1 and found.rows > group.rows and _is_enough(found))


def _goes_on(pages: Pages, group: PageGroup) -> bool:
    """Whether its list has a pager, or shows one part of several."""
    first = group.listed.hub if group.listed else group.samples[0].document
    return (
        any(link.same_list for link in next_pages(first))
        or bool(turns(first, pages.web.link_guard.is_logged_in(first.url)))
        or any(each.shown for each in drop_downs(first))
    )


def lend(group: PageGroup, own: Document, other: Document) -> Recipe | None:
    """The recipe found from the source page `own`, made over for another source that is built alike."""
    recipe = group.recipe
    if recipe.start == (own.url,) and not recipe.route:
        fits = Likeness(group.draft.layout, group.samples[0]).holds_for(Sample(other))
        return recipe.model_copy(update={"start": (other.url,)}) if fits else None
    old, new = origin(own.url), origin(other.url)
    same_place = own.url.removeprefix(old) == other.url.removeprefix(new)
    if (
        old == new
        or not same_place
        or same_template(own, other) < 0.9
        or any(hop.address for hop in recipe.route)
    ):
        return None
    start = tuple(new + url.removeprefix(old) for url in recipe.start)
    known = {other.url, *(link.url for link in links(other))}
    return recipe.model_copy(update={"start": start}) if known.issuperset(start) else None
