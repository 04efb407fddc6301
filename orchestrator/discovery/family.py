"""From one page that holds rows to all the pages like it."""

from dataclasses import dataclass, replace
from typing import Any

from orchestrator.discovery.atlas import Atlas, LinkList
from orchestrator.discovery.likeness import Likeness, is_named_by_title, named_beside
from skills.recipe import Hop, Recipe
from workers.extract.links import Link, entries
from workers.extract.selectors import landmark, same_template
from workers.induction.draft import Author, Draft, Sample
from workers.induction.subsets import section_test

LISTS_TRIED = 4
POLISH_PAGES = 10


@dataclass(frozen=True)
class Family:
    draft: Draft
    samples: list[Sample]
    start: tuple[str, ...]
    route: tuple[Hop, ...] = ()
    pages: float = 1.0  # an estimate
    listed: LinkList | None = None
    note: str = ""
    rendered: bool = False
    partners: tuple[Recipe, ...] = ()  # for columns that other pages hold

    @property
    def rows(self) -> float:
        return self.draft.rows / len(self.samples) * self.pages

    @property
    def is_aside(self) -> bool:
        """A short list on a page of the same kind is no index: it only points to a few related ones."""
        if self.listed is None or self.draft.layout.records.kind != "page" or self.pages > 15:
            return False
        return same_template(self.listed.hub, self.samples[0].document) >= 0.6

    @property
    def outline(self) -> dict[str, Any]:
        """For the trace."""
        return {
            "records": self.draft.layout.records.model_dump(exclude_defaults=True),
            "start": self.start[:3],
            "route": [hop.links for hop in self.route],
            "rows": round(self.rows),
            "score": round(self.draft.score, 3),
        }

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            start=self.start, route=self.route, layouts=(self.draft.layout,), rendered=self.rendered
        )


class FamilyFinder:
    def __init__(self, atlas: Atlas, author: Author, query: str) -> None:
        self._atlas = atlas
        self._author = author
        self._query = query
        self._sources = atlas.pages.web.sources

    async def around(self, draft: Draft, seed: Sample, is_source: bool) -> Family:
        """The best list that leads to the page and to others like it, or else the page alone."""
        document = seed.document
        likeness = Likeness(draft.layout, seed)
        if not is_source:
            await self._atlas.look_upward(document)
        lists = [] if is_source else self._atlas.lists_holding(document)
        # The longest list is often an index of everything; one that is mostly of this kind is worth more.
        tried = list({tuple(each.urls): each for each in reversed(lists)}.values())[::-1][:LISTS_TRIED]
        found = [await self._probe(listed, draft, seed, likeness) for listed in tried]
        families = [self._refitted(each) for each in sorted(filter(None, found), key=_yield)[-1:]]
        if best := next(filter(None, families), None):
            return best
        return await self._lettered(draft, seed, likeness) or await self._alone(
            draft, seed, likeness, is_source
        )

    async def _alone(self, draft: Draft, seed: Sample, likeness: Likeness, is_source: bool) -> Family:
        samples = [Sample(seed.document)]
        for url in self._sources[:4] if is_source else ():
            other = await self._atlas.open(url)
            if other and other is not seed.document and likeness.holds_for(Sample(other)):
                samples.append(Sample(other))
        unchanged = len(samples) == 1 and not draft.layout.entry_places
        refitted = draft if unchanged else self._author.refit(draft.layout.records, samples)
        return Family(refitted or replace(draft, score=0.0), samples, (self._atlas.start_of(seed.document),))

    async def _probe(self, listed: LinkList, draft: Draft, seed: Sample, likeness: Likeness) -> Family | None:
        index = self._atlas.index_in(listed, seed.document)
        own, *probes = await self._atlas.samples(listed, [index, *spots_to_probe(index, len(listed.links))])
        assert own is not None
        if draft.layout.entry_places and own.entry is not seed.entry:
            # What the entries of one list hold, those of another may not.
            draft = self._author.refit(draft.layout.records, [own]) or draft
            likeness = Likeness(draft.layout, own)
        hits = [
            probe
            for probe in probes
            if probe and probe.document is not own.document and likeness.holds_for(probe)
        ]
        one_record_each = draft.layout.records.kind == "page"
        # Neighbours are alike in any list, so those far off say more about the whole of it.
        weights = [0.4, 0.4, *[1.0] * len(probes)][: len(probes)]
        share = (sum(w for w, probe in zip(weights, probes, strict=True) if probe in hits) + 0.3) / (
            sum(weights) + 0.3
        )
        if not hits:
            # A list of pages from many templates, each of which may still be about one such thing.
            others = [
                self._author.refit(draft.layout.records, [p])
                for p in probes[:3]
                if p and one_record_each and same_template(p.document, own.document) < 0.3
            ]
            if 2 * sum(other is not None and other.score >= 0.6 * draft.score for other in others) <= min(
                len(probes), 3
            ):
                return None
            share = 0.8
        start = (self._atlas.start_of(listed.hub),)
        return Family(draft, [own, *hits], start, (Hop(links=listed.css),), share * len(listed.links), listed)

    def _refitted(self, family: Family) -> Family | None:
        draft = self._author.refit(family.draft.layout.records, family.samples)
        if draft is None or (listed := family.listed) is None:
            return None
        if len(family.samples) == 1:
            # Learned from one page of a mixed list, it would misread the pages of other templates.
            layout = draft.layout.model_copy(update={"fits": landmark(family.samples[0].document)})
            draft = replace(draft, layout=layout)
        family = replace(family, draft=draft)
        return (
            family
            if draft.layout.records.kind == "page"
            else self._as_named(family, listed, family.samples[0])
        )

    def _as_named(self, family: Family, listed: LinkList, own: Sample) -> Family:
        link = listed.links[self._atlas.index_in(listed, own.document)]
        named = named_beside(self._query, listed, link)
        if not named and is_named_by_title(
            self._query, own.document, [s.document for s in family.samples[1:]]
        ):
            named = [link]
        if not named or family.draft.layout.entry_places:
            return family
        # What differs only between the other pages says nothing about these.
        kept = [
            each for each in family.samples if each is own or any(each.document.url == k.url for k in named)
        ]
        samples = [Sample(each.document) for each in kept]
        return replace(
            family,
            draft=self._author.refit(family.draft.layout.records, samples) or family.draft,
            samples=samples,
            start=tuple(link.url for link in named),
            route=(),
            pages=len(named),
            listed=None,
            note=only_note(named, listed),
        )

    async def _lettered(self, draft: Draft, seed: Sample, likeness: Likeness) -> Family | None:
        """A list that is split by initial, with the letters on each of its pages."""
        for listed in self._atlas.lists_on(seed.document):
            if len(listed.links) > 2 and sum(len(k.text) <= 3 for k in listed.links) >= 0.8 * len(
                listed.links
            ):
                probes = await self._atlas.samples(listed, {0, len(listed.links) // 2})
                hits = [Sample(probe.document) for probe in probes if probe and likeness.holds_for(probe)]
                samples = [Sample(seed.document), *hits]
                if hits and (refitted := self._author.refit(draft.layout.records, samples)):
                    hop = Hop(links=listed.css, stay=True)
                    return Family(refitted, samples, (seed.document.url,), (hop,), len(listed.links))
        return None

    async def polish(self, family: Family) -> Family:
        """Fit the layout again on more pages: a few are enough to compare families, but hide rare forms."""
        listed = family.listed
        in_doubt = any(reading.doubt for reading in family.draft.layout.readings)
        if listed is None or family.draft.rows > (1000 if in_doubt else 150) or family.draft.layout.fits:
            return family
        likeness = Likeness(family.draft.layout, family.samples[0])
        clues = [clue for clue in self._author.clues if len(clue) > 3]
        described = [
            i for i, link in enumerate(listed.links) if any(link.text.endswith(clue) for clue in clues)
        ]
        evenly = range(0, len(listed.links), max(len(listed.links) // POLISH_PAGES, 1))
        more = await self._atlas.samples(listed, dict.fromkeys([*described[:3], *evenly]))
        known = {sample.document.url for sample in family.samples}
        fresh = [s for s in more if s and s.document.url not in known and likeness.holds_for(s)][
            :POLISH_PAGES
        ]
        draft = self._author.refit(family.draft.layout.records, family.samples + fresh) if fresh else None
        return replace(family, draft=draft, samples=family.samples + fresh) if draft else family


def within_sections(family: Family, query: str, known: list[Sample]) -> Family:
    """Of pages that are one record each, only those listed under the headings that the query names."""
    listed, layout = family.listed, family.draft.layout
    if listed is None or layout.records.kind != "page" or len(family.route) > 1:
        return family
    everything = entries(listed.hub, listed.links)
    urls = {sample.document.url for sample in known}
    sure = [entry for entry, link in zip(everything, listed.links, strict=True) if link.url in urls]
    tests = tuple(
        test.model_copy(update={"place": test.place.model_copy(update={"scope": "entry"})})
        for test in section_test(query, everything, sure)
    )
    layout = layout.model_copy(update={"only": layout.only + tests})
    return replace(family, draft=replace(family.draft, layout=layout))


def only_note(named: list[Link], listed: LinkList) -> str:
    said = ", ".join(repr(link.text) for link in named)
    return f"The query names {said}, so the other pages listed on {listed.hub.url} were not read."


def _yield(family: Family) -> float:
    assert family.listed is not None
    return float(family.pages * (family.pages / len(family.listed.links)) ** 2) * (
        0.2 if family.is_aside else 1.0
    )


def spots_to_probe(index: int, length: int) -> list[int]:
    """The neighbours, which are likeliest to be alike, and three far off, to see how far that holds."""
    wanted = [index + 1, index - 1, *((index + step * length // 4) % length for step in (1, 2, 3)), index + 2]
    return [each for each in dict.fromkeys(wanted) if each != index and 0 <= each < length][:5]
