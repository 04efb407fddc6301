"""Scouting with examples: find the pages that hold them, and the recipe that gives them all."""

import asyncio
import math
from collections import defaultdict
from dataclasses import replace

from orchestrator.discovery.atlas import Atlas, LinkList
from orchestrator.discovery.family import Family, FamilyFinder, within_sections
from orchestrator.discovery.frontier import Frontier, Lead
from orchestrator.discovery.reach import Reach
from skills.profile import Exploration
from skills.recipe import Hop, Place, Recipe
from workboard.job import Job
from workboard.trace import Trace
from workers.crawl.listing import Lister, Target
from workers.crawl.pager import Pager
from workers.extract.document import Document
from workers.extract.links import entries, hop_links
from workers.extract.paging import next_pages
from workers.fetch.pages import Pages
from workers.induction.draft import Draft, Sample
from workers.induction.examples import Example
from workers.induction.teacher import Teacher
from workers.llm.encoder import Encoder
from workers.page import FetchFailed

ROUNDS = 4
TRIALS_PER_ROUND = 20
SWEEPS_PER_ROUND = 3
MAX_SWEPT = 20_000
MAX_LATER_PAGES = 200
PATIENCE = 5  # more pages to try once every example is explained, since an index may merely repeat them
EXPLAINED = 0.8
_ENTRY = Place(kind="element", scope="entry")


class Tracker:
    def __init__(
        self,
        pages: Pages,
        encoder: Encoder,
        exploration: Exploration,
        trace: Trace,
        job: Job,
        teacher: Teacher,
    ) -> None:
        self._pages = pages
        self._exploration = exploration
        self._trace = trace
        self._job = job
        self._teacher = teacher
        self._encoder = encoder
        self.atlas = Atlas(pages)
        self._finder = FamilyFinder(self.atlas, teacher, "")
        self._reach = Reach(self.atlas, "")
        self._best: tuple[float, Family, list[Sample]] | None = None
        self._sightings: dict[Example, list[tuple[float, Sample]]] = {each: [] for each in teacher.examples}
        self._swept: set[tuple[tuple[str, ...], tuple[Hop, ...]]] = set()
        self._held: dict[tuple[tuple[str, ...], tuple[Hop, ...]], set[Example]] = defaultdict(set)
        self._seen: set[str] = set()

    async def find(self, source: str) -> Family | None:
        self._frontier = Frontier(self._job.query, self._teacher.clues, source, self._encoder)
        lead: Lead | None = Lead(source, 0.0, 0)
        patience = PATIENCE
        trials = self._exploration.trials
        for round_number in range(min(ROUNDS, trials // 8 + 1)):
            for _ in range(min(TRIALS_PER_ROUND, trials)):
                if lead is None or (patience := patience - self._is_explained) < 0:
                    break
                if sample := await self.atlas.follow(lead.url, lead.listed, lead.index):
                    self._frontier.add_page(sample.document, self.atlas.lists_on(sample.document), lead.depth)
                    await self._study(sample, is_source=lead.depth == 0)
                    if lead.depth == 0 and self._is_explained:
                        patience = 0
                lead = self._frontier.next()
            if self._is_explained or (self._best and round_number):
                break
            for document in self._paged_lists():
                for sample in await self._sweep((document.url,), (), first_only=True):
                    await self._study(sample, is_source=False)
            for listed in () if self._is_explained else self._longest_lists():
                for sample in await self._sweep((listed.hub.url,), (Hop(links=listed.css),), first_only=True):
                    await self._study(sample, is_source=False)
                if self._is_explained:
                    break
            if not round_number:
                self._frontier.add_addresses(await self._pages.sitemap(source))
                lead = lead or self._frontier.next()
        if self._best is None:
            return None
        _, family, self._teacher.located = self._best
        if len(self._teacher.located) > 1 and len(family.route) < 2 and not family.note:
            documents = [each.document for each in self._teacher.located]
            await self._seek_list_of(documents)
            common = await self._reach.through_common_list(family, documents)
            family = family if common is family else await self._reach.widen(common)
        family = await self._covering(await self._finder.polish(family))
        is_whole = len(self._teacher.located) >= len(self._sightings)
        return within_sections(family, self._job.query, self._teacher.located) if is_whole else family

    async def _seek_list_of(self, documents: list[Document]) -> None:
        """Pages that were reached by cross-references have a list that names them all, somewhere."""
        urls = {document.url for document in documents}
        if len({self.atlas.start_of(document) for document in documents}) < 2:
            return
        for document in documents:
            await self.atlas.look_upward(document)
        for _ in range(TRIALS_PER_ROUND):
            if any(urls <= set(each.urls) for each in self.atlas.lists) or not (
                lead := self._frontier.next()
            ):
                return
            if document_on_way := await self.atlas.open(lead.url):
                self._frontier.add_page(document_on_way, self.atlas.lists_on(document_on_way), lead.depth)

    @property
    def _is_explained(self) -> bool:
        if self._best is None:
            return False
        _, family, located = self._best
        held = {example for sample in located for example in self._teacher.on_page(sample)}
        return len(held) == len(self._sightings) and family.draft.explained >= EXPLAINED

    def _paged_lists(self) -> list[Document]:
        opened = (document for document in self.atlas.opened.values() if document)
        paged = (each for each in opened if any(page.same_list for page in next_pages(each)))
        return [each for each in paged if each.url not in self.atlas.first_pages][:SWEEPS_PER_ROUND]

    def _longest_lists(self) -> list[LinkList]:
        fresh = [
            each for each in self.atlas.lists if ((each.hub.url,), (Hop(links=each.css),)) not in self._swept
        ]
        fresh.sort(
            key=lambda each: (
                -len(set(each.urls) - self._seen) * (0.2 + self._frontier.relevance(each.hub.title))
            )
        )
        return fresh[:SWEEPS_PER_ROUND]

    def _sight(self, sample: Sample) -> bool:
        """Notes the examples on a page. Whether it shows one about as fully as any page so far."""
        self._seen.add(sample.document.url)
        news = False
        for example, share in self._teacher.on_page(sample).items():
            earlier = self._sightings[example]
            if share >= max((seen for seen, _ in earlier), default=0.0) - 0.05:
                earlier.append((share, sample))
                news = True
        return news

    async def _study(self, sample: Sample, is_source: bool) -> None:
        if not self._sight(sample):
            return
        self._teacher.located = []
        drafts = self._teacher.drafts(sample)
        scores = [(draft.layout.records.kind, round(draft.score, 2)) for draft in drafts]
        self._trace.step("scout", "try page", url=sample.document.url, scores=scores)
        good = [draft for draft in drafts if draft.score >= max(drafts[0].score - 0.08, 0.5)]
        for draft in [*good[:2], *(d for d in good[2:] if d.layout.records.kind == "page")]:
            await self._develop(draft, sample, is_source)

    async def _develop(self, draft: Draft, sample: Sample, is_source: bool) -> None:
        self._teacher.located = [sample]
        finder = FamilyFinder(self.atlas, self._teacher, self._job.query)
        family = await Reach(self.atlas, self._job.query).widen(await finder.around(draft, sample, is_source))
        if draft.examples < len(self._sightings):
            # The part of the site that the query names is enough only if it has every example.
            if not await self._has_all(family, sample) and family.note:
                family = await self._reach.widen(await self._finder.around(draft, sample, is_source))
                await self._has_all(family, sample)
            self._teacher.located += self._companions(draft, sample)
            refitted = self._teacher.refit(draft.layout.records, family.samples)
            if refitted and not family.draft.layout.fits:
                family = replace(family, draft=refitted)
        topic = self._frontier.relevance(sample.document.title or sample.document.url)
        worth = family.draft.score + 0.015 * math.log(max(min(family.rows, 1000), 1)) + 0.08 * topic
        worth += 0.04 * bool(family.note)  # the query names these pages
        self._trace.step(
            "scout", "weigh family", url=sample.document.url, **family.outline, worth=round(worth, 3)
        )
        if self._best is None or worth > self._best[0]:
            self._best = (worth, family, self._teacher.located)

    async def _has_all(self, family: Family, seed: Sample) -> bool:
        """Looks through the family's pages, unless that was done before."""
        way = (family.start, family.route)
        for found in await self._sweep(*way):
            self._sight(found)
            self._held[way].update(self._teacher.on_page(found))
        return len(self._held[way].union(self._teacher.on_page(seed))) == len(self._sightings)

    def _companions(self, draft: Draft, seed: Sample) -> list[Sample]:
        """For each example that is not on the seed page, the page most like it that has the example."""
        found = []
        for example, sightings in self._sightings.items():
            ranked = [
                (self._teacher.holds(draft.layout, each, example), share, -i, each)
                for i, (share, each) in enumerate([(0.0, seed), *sightings[-12:]])
            ]
            held, _, _, best = max(ranked, key=lambda each: each[:3])
            if held and best is not seed and best not in found:
                found.append(best)
        return found

    async def _sweep(
        self, start: tuple[str, ...], route: tuple[Hop, ...], first_only: bool = False
    ) -> list[Sample]:
        """Looks through all the pages of a route for examples, keeping only the pages that have some."""
        if (start, route) in self._swept:
            return []
        self._swept.add((start, route))
        wanting = {
            e for e, seen in self._sightings.items() if not first_only or all(share < 1 for share, _ in seen)
        }
        found: list[Sample] = []
        lister = Lister(self._pages, Recipe(start=start, route=route, layouts=()), lambda _: None, [_ENTRY])
        async for listed in lister.walk():
            everything = listed.targets if route else await self._with_later_pages(listed.targets)
            for first in range(0, len(everything), 16):
                targets = everything[first : first + 16]
                for sample in filter(None, await asyncio.gather(*map(self._glance, targets))):
                    present = self._teacher.on_page(sample)
                    if wanting.intersection(present):
                        found.append(await self._with_entry(sample, listed.url, start, route))
                        wanting -= {e for e, share in present.items() if share == 1 and first_only}
                if (found and first_only) or len(self._seen) > MAX_SWEPT:
                    return sorted(found, key=lambda each: -max(self._teacher.on_page(each).values()))[:3]
                if self._best is None and len(self._seen) > 500 and self._all_seen(found):
                    return found
        return found

    async def _with_later_pages(self, targets: list[Target]) -> list[Target]:
        found = []
        for target in targets:
            pager = Pager(self._pages, set(), lambda _: None)
            if first := await self.atlas.open(target.url):
                async for number, document in pager.walk(first):
                    found.append(Target(document.url, ()))
                    self.atlas.first_pages.setdefault(document.url, first.url)
                    if number < MAX_LATER_PAGES and pager.is_news(document.root.text()):
                        pager.go_on_from(document, number)
        return found

    def _all_seen(self, found: list[Sample]) -> bool:
        whole = {
            e
            for s in [*found, *self._teacher.located]
            for e, share in self._teacher.on_page(s).items()
            if share == 1
        }
        return len(whole) == len(self._sightings)

    async def _glance(self, target: Target) -> Sample | None:
        self._seen.add(target.url)
        try:
            return Sample(await self._pages.open(target.url), target.entry)
        except FetchFailed:
            return None

    async def _with_entry(
        self, sample: Sample, hub_url: str, start: tuple[str, ...], route: tuple[Hop, ...]
    ) -> Sample:
        document = self.atlas.opened.setdefault(sample.document.url, sample.document) or sample.document
        hub = await self.atlas.open(hub_url) if route else None
        if hub is None:
            return Sample(document)
        self.atlas.lists_on(hub)
        if len(route) == 1 and hub.url not in start:
            self.atlas.first_pages[hub.url] = start[0]
        links, _ = self._pages.sift(hub, hop_links(hub, route[-1]))
        pairs = zip(links, entries(hub, links), strict=True)
        return Sample(document, next((entry for link, entry in pairs if link.url == document.url), None))

    async def _covering(self, family: Family) -> Family:
        """The route must reach every page that holds an example."""
        lister = Lister(self._pages, family.recipe, lambda _: None)
        reached = {target.url async for listed in lister.walk() for target in listed.targets}
        if not family.route:
            reached |= {
                each.url for each in await self._with_later_pages([Target(url, ()) for url in family.start])
            }
        for sample in self._teacher.located:
            if sample.document.url not in reached:
                family = await self._reach.reaching(family, sample.document)
        return family
