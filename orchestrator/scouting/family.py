"""From one page that holds rows to all the pages like it."""

import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urljoin

from orchestrator.scouting.atlas import Atlas, LinkList
from orchestrator.scouting.likeness import Likeness, named_beside
from skills.recipe import Hop, Recipe
from workers.matching.draft import Author, Draft, Sample
from workers.reading.document import Document
from workers.reading.links import Link, hop_links, links
from workers.reading.selectors import landmark, same_template

LISTS_TRIED = 4
POLISH_PAGES = 10
_UPWARD = 'a[rel~="up"], link[rel~="up"], a[accesskey="u" i], [class*="breadcrumb" i] a, [aria-label*="breadcrumb" i] a'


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
    def __init__(self, atlas: Atlas, author: Author, query: str, sources: list[str]) -> None:
        self._atlas = atlas
        self._author = author
        self._query = query
        self._sources = sources

    async def around(self, draft: Draft, seed: Sample, is_source: bool) -> Family:
        """The best list that leads to the page and to others like it, or else the page alone."""
        document = seed.document
        likeness = Likeness(draft.layout, seed)
        if not is_source:
            await self._look_upward(document)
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
        own, *probes = await self._atlas.samples(listed, [index, *_probes(index, len(listed.links))])
        assert own is not None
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
        named = named_beside(
            self._query, listed.links, listed.links[self._atlas.index_in(listed, own.document)]
        )
        if not named or family.draft.layout.entry_places:
            return family
        return replace(
            family,
            start=tuple(link.url for link in named),
            route=(),
            pages=len(named),
            listed=None,
            note=_only(named, listed),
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

    async def _look_upward(self, document: Document) -> None:
        """A page that was reached by a cross-reference has its own list further up."""
        folder = urljoin(document.url, "./")
        indexes = [link for link in links(document) if link.url in (folder, folder + "index.html")]
        for link in [*indexes[:1], *links(document, _UPWARD)[-2:]]:
            if self._atlas.pages.may_follow(link.url, document.url) and (
                hub := await self._atlas.open(link.url)
            ):
                self._atlas.lists_on(hub)

    async def widen(self, family: Family) -> Family:
        """Take in the hub's other lists of such pages, and then its sister hubs."""
        if family.listed is None:
            return family
        likeness = Likeness(family.draft.layout, family.samples[0])
        hub: Document | None = family.listed.hub
        family = await self._with_other_lists(family, family.listed, likeness)
        family = await self._within_its_folders(family, likeness)
        while hub is not None and len(family.route) < 4 and hub.url not in self._sources:
            family, hub = await self._climb(family, hub, likeness)
        return family

    async def polish(self, family: Family) -> Family:
        """Fit the layout again on more pages: a few are enough to compare families, but hide rare forms."""
        listed = family.listed
        if listed is None or family.draft.rows > 150 or family.draft.layout.fits:
            return family
        likeness = Likeness(family.draft.layout, family.samples[0])
        more = await self._atlas.samples(
            listed, range(0, len(listed.links), max(len(listed.links) // POLISH_PAGES, 1))
        )
        known = {sample.document.url for sample in family.samples}
        fresh = [s for s in more if s and s.document.url not in known and likeness.holds_for(s)][
            :POLISH_PAGES
        ]
        draft = self._author.refit(family.draft.layout.records, family.samples + fresh) if fresh else None
        return replace(family, draft=draft, samples=family.samples + fresh) if draft else family

    async def through_common_list(self, family: Family, documents: list[Document]) -> Family:
        """The family, by way of a list that leads to all of these pages, if there is one."""
        for document in documents:
            await self._look_upward(document)
        urls = {document.url for document in documents}
        common = [each for each in self._atlas.lists_holding(documents[0]) if urls <= set(each.urls)]
        if not common or (
            family.listed
            and urls <= set(family.listed.urls)
            and family.pages >= 0.5 * len(family.listed.links)
        ):
            return family
        likeness = Likeness(family.draft.layout, family.samples[0])

        async def expected(listed: LinkList) -> float:
            probes = await self._atlas.samples(
                listed, range(0, len(listed.links), max(len(listed.links) // 6, 1))
            )
            share = (sum(map(likeness.holds_for, probes)) + 1) / (len(probes) + 1)
            return share**2 * len(listed.links)

        worths = [(await expected(listed), listed) for listed in common[-3:]]
        listed = max(worths, key=lambda pair: pair[0])[1]
        return replace(
            family, start=(self._atlas.start_of(listed.hub),), route=(Hop(links=listed.css),), listed=listed
        )

    async def reaching(self, family: Family, document: Document) -> Family:
        """The family, widened to take in a page that is known to belong."""
        if not family.route:
            return replace(family, start=(*family.start, document.url))
        await self._look_upward(document)
        lists = self._atlas.lists_holding(document, shortest=1)
        last = family.route[-1]
        lists.sort(
            key=lambda each: (self._atlas.start_of(each.hub) not in family.start, each.css not in last.links)
        )
        if not lists or len(family.route) > 1:
            return family
        selectors = ", ".join(dict.fromkeys([*last.links.split(", "), lists[0].css]))
        start = tuple(dict.fromkeys([*family.start, self._atlas.start_of(lists[0].hub)]))
        family = replace(family, start=start, route=(Hop(links=selectors),))
        if len(start) > 1:
            # Two hubs of one list say that its other hubs belong as well.
            for above in self._atlas.lists_holding(lists[0].hub):
                if set(start) <= set(above.urls):
                    return replace(
                        family, start=(above.hub.url,), route=(Hop(links=above.css), *family.route)
                    )
        return family

    async def _with_other_lists(self, family: Family, listed: LinkList, likeness: Likeness) -> Family:
        selectors, known = [listed.css], set(listed.urls)
        folders = {_folder(url) for url in known}
        for other in sorted(self._atlas.lists_on(listed.hub), key=lambda each: -len(each.links))[:12]:
            new = [i for i, url in enumerate(other.urls) if url not in known]
            alike = sum(_folder(other.urls[i]) in folders for i in new)
            # One stray link counts only if its markup is nearly the list's own.
            if (
                new
                and alike == len(new)
                and (len(new) > 1 or other.css.split(" > ")[-1] == listed.css.split(" > ")[-1])
            ):
                probes = await self._atlas.samples(other, {new[0], new[len(new) // 2], new[-1]})
                if 2 * sum(map(likeness.holds_for, probes)) > len(probes):
                    selectors.append(other.css)
                    known.update(other.urls)
        return replace(family, route=(Hop(links=", ".join(selectors)),))

    async def _within_its_folders(self, family: Family, likeness: Likeness) -> Family:
        """Leave out a list's strays, if they lie in other folders and none that is tried has such rows."""
        assert family.listed is not None
        folders: dict[str, list[int]] = {}
        for index, url in enumerate(family.listed.urls):
            folders.setdefault(_folder(url), []).append(index)
        strays = []
        for folder, indexes in folders.items() if 1 < len(folders) <= 6 else ():
            if not any(_folder(sample.document.url) == folder for sample in family.samples):
                probes = await self._atlas.samples(family.listed, indexes[:: max(len(indexes) // 4, 1)][:5])
                strays += [] if any(p is None or likeness.holds_for(p) for p in probes) else [folder]
        if not strays:
            return family
        address = rf"^(?!(?:{'|'.join(map(re.escape, strays))})/[^/?]*/?(?:\?|$))"
        return replace(family, route=(family.route[0].model_copy(update={"address": address}),))

    async def _climb(
        self, family: Family, hub: Document, likeness: Likeness
    ) -> tuple[Family, Document | None]:
        known = {link.url for link in hop_links(hub, family.route[0])}
        for listed in self._atlas.lists_holding(hub)[:2]:
            if listed.hub.url in known or likeness.holds_for(Sample(listed.hub)):
                continue
            index = self._atlas.index_in(listed, hub)
            probes = await self._atlas.samples(listed, _probes(index, len(listed.links)))
            fruitful = [
                await self._leads_to_rows(p.document, family.route, known, likeness) for p in probes if p
            ]
            if named := named_beside(self._query, listed.links, listed.links[index]):
                note = _only(named, listed) if any(fruitful) else family.note
                return replace(family, start=tuple(link.url for link in named), note=note), None
            if 2 * sum(fruitful) > len(fruitful):
                route = (Hop(links=listed.css), *family.route)
                return replace(family, start=(listed.hub.url,), route=route), listed.hub
        return family, None

    async def _leads_to_rows(
        self, hub: Document, route: tuple[Hop, ...], known: set[str], like: Likeness
    ) -> bool:
        pages = self._atlas.pages
        new = [k for k in hop_links(hub, route[0]) if k.url not in known and pages.may_follow(k.url, hub.url)]
        sample = (
            (await self._atlas.samples(LinkList(hub, f"new {route[0].links}", new), [len(new) // 2]))[0]
            if new
            else None
        )
        if sample and len(route) > 1:
            return await self._leads_to_rows(sample.document, route[1:], set(), like)
        return like.holds_for(sample)


def _only(named: list[Link], listed: LinkList) -> str:
    said = ", ".join(repr(link.text) for link in named)
    return f"The query names {said}, so the other pages listed on {listed.hub.url} were not read."


def _yield(family: Family) -> float:
    assert family.listed is not None
    return float(family.pages * (family.pages / len(family.listed.links)) ** 2)


def _probes(index: int, length: int) -> list[int]:
    """The neighbours, which are the likeliest to be alike, and three far off, which show how far that holds."""
    wanted = [index + 1, index - 1, *((index + step * length // 4) % length for step in (1, 2, 3)), index + 2]
    return [each for each in dict.fromkeys(wanted) if each != index and 0 <= each < length][:5]


def _folder(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[0]
