"""How far a family of pages reaches: over a hub's other lists, and over its sister hubs."""

import re
from dataclasses import replace

from orchestrator.discovery.atlas import Atlas, LinkList
from orchestrator.discovery.family import Family, only_note, spots_to_probe
from orchestrator.discovery.likeness import Likeness, named_beside
from skills.recipe import Hop
from workers.extract.document import Document
from workers.extract.links import hop_links
from workers.induction.draft import Sample


class Reach:
    def __init__(self, atlas: Atlas, query: str) -> None:
        self._atlas = atlas
        self._query = query
        self._sources = atlas.pages.web.sources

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

    async def through_common_list(self, family: Family, documents: list[Document]) -> Family:
        """The family, by way of a list that leads to all of these pages, if there is one."""
        for document in documents:
            await self._atlas.look_upward(document)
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
        await self._atlas.look_upward(document)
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
            probes = await self._atlas.samples(listed, spots_to_probe(index, len(listed.links)))
            fruitful = [
                await self._leads_to_rows(p.document, family.route, known, likeness) for p in probes if p
            ]
            if named := named_beside(self._query, listed, listed.links[index]):
                note = only_note(named, listed) if any(fruitful) else family.note
                return replace(family, start=tuple(link.url for link in named), note=note), None
            if 2 * sum(fruitful) > len(fruitful):
                route = (Hop(links=listed.css), *family.route)
                return replace(family, start=(listed.hub.url,), route=route), listed.hub
            if any(fruitful):
                note = (
                    f"Some other pages listed on {listed.hub.url} lead to such rows too, and were not read."
                )
                return replace(family, note=note), None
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


def _folder(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[0]
