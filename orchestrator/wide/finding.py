"""Finding the pages that are about one row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from orchestrator.tasks.kinds import LookupTask
from orchestrator.wide.authority import Sites
from orchestrator.wide.context import Context
from orchestrator.wide.rows import Attempt, Row
from workers.addresses import origin
from workers.extract.document import Document
from workers.extract.links import is_readable, links
from workers.extract.words import stems
from workers.search import Hit
from workers.wide.addresses import address_for
from workers.wide.excerpts import Cues
from workers.wide.names import Names, compact, is_named
from workers.wide.subject import Extent, Subject, site_name, subject_of, title_extent
from workers.wide.templates import Template

KEY = "{key}"
OPENED = 3  # hits of one search, at a time
LINKS_ONWARD = 2
HOPELESS = -4  # more wrong guesses than right ones


class Finder:
    def __init__(self, context: Context, task: LookupTask, sites: Sites, names: Names) -> None:
        self.successes: Counter[str] = Counter()  # rows filled, by site
        self._context = context
        self._sites = sites
        self._names = names
        self._query = context.board.job.query
        asked = " ".join(name.replace("_", " ") for name in task.columns[:3])
        given = (each if KEY in each else f"{KEY} {each}" for each in task.searches)
        self._wordings = list(dict.fromkeys([*given, KEY, f'"{KEY}"', f"{KEY} {asked}".strip()]))[:4]

    async def follow_links(self, attempt: Attempt, lists: Sequence[str]) -> None:
        """The row's own addresses, and the links that bear its name on the lists that have it."""
        for url in [*attempt.row.links, *lists]:
            subject = await self._open(attempt, url)
            if subject and subject.extent < Extent.TITLED:
                for own in _links_by_name(subject.document).get(compact(attempt.row.name), [])[:1]:
                    await self._follow(attempt, own, subject)

    async def guess(self, attempt: Attempt, templates: Iterable[Template]) -> None:
        """Addresses that a pattern gives. One that leads nowhere costs a request, and nothing else."""
        for template in templates:
            url = address_for(template.address, attempt.row.name)
            if template.guesses > HOPELESS and url not in attempt.opened:
                subject = await self._open(attempt, url, faults=[])
                is_own = subject is not None and subject.extent >= Extent.TITLED
                template.guesses = min(template.guesses + (1 if is_own else -1), -HOPELESS)

    async def search(self, attempt: Attempt) -> bool:
        """With the next wording. False if none is left."""
        if attempt.searched >= len(self._wordings):
            return False
        row = attempt.row
        query = self._wordings[attempt.searched].replace(KEY, row.words.replace('"', " "))
        attempt.searched += 1
        faults: list[str] = []
        for site in self._sites.filters:
            hits = await self._context.search(query, faults, site=site)
            hits = [hit for hit in hits if self._sites.allow(hit.url) and hit.url not in attempt.opened]
            ranked = sorted(hits, key=lambda hit: self._promise(hit, row), reverse=True)
            best = [hit for hit in ranked if self._promise(hit, row)[0] == self._promise(ranked[0], row)[0]]
            for hit in best[:OPENED]:
                await self._open(attempt, hit.url)
            attempt.waiting += [
                h.url for h in ranked if self._promise(h, row)[0] and h.url not in attempt.opened
            ]
            if any(each.extent >= Extent.TITLED for each in attempt.subjects):
                return True
        attempt.faults += faults  # they matter only while the row has no page of its own
        return True

    async def look_further(self, attempt: Attempt, cues: Sequence[Cues]) -> None:
        """One link onward from the row's own page, and the next hits."""
        wanted = frozenset().union(*(each.strong | each.weak for each in cues))
        for subject in [each for each in attempt.subjects if each.extent >= Extent.TITLED][:1]:
            for url in list(dict.fromkeys(self._onward(subject, wanted)))[:LINKS_ONWARD]:
                await self._follow(attempt, url, subject)
        waiting = [url for url in dict.fromkeys(attempt.waiting) if url not in attempt.opened]
        for url in waiting[:OPENED]:
            await self._open(attempt, url)

    def has_own_page(self, attempt: Attempt) -> bool:
        """One on the best site, and with some of what is known of the row, since it may have a namesake."""
        return any(
            each.extent == Extent.PAGE
            and not self._sites.rank(each.document.url)
            and (not attempt.row.taught or _agreement(each, attempt.row))
            for each in attempt.subjects
        )

    def standing(self, subject: Subject, row: Row) -> tuple[int, ...]:
        """Higher is better. Pages that stand equally high may be about namesakes."""
        document = subject.document
        is_asked_for = len(name := site_name(document.title)) > 5 and is_named(name, self._query)
        rank = self._sites.rank(document.url)
        return subject.extent >= Extent.TITLED, -rank, subject.extent, _agreement(subject, row), is_asked_for

    def _promise(self, hit: Hit, row: Row) -> tuple[int, int, int]:
        said = title_extent(hit.title, row.name, self._names) or is_named(
            row.name, f"{hit.snippet} {hit.url}"
        )
        return int(said), -self._sites.rank(hit.url), self.successes[origin(hit.url)]

    def _onward(self, subject: Subject, wanted: frozenset[str]) -> Iterator[str]:
        own = subject.document.url
        folder = own.rpartition("/")[0] + "/"
        near = [link for link in links(subject.document) if origin(link.url) == origin(own)]
        yield from (link.url for link in near if stems(link.text) and stems(link.text) <= wanted)
        if is_named(subject.name, folder.removeprefix(origin(own))):  # the row has a folder of its own
            yield from (link.url for link in near if link.url.startswith(folder))

    async def _follow(self, attempt: Attempt, url: str, found_on: Subject) -> None:
        if is_readable(url) and self._context.pages.may_follow(url, found_on.document.url):
            await self._open(attempt, url)

    async def _open(self, attempt: Attempt, url: str, faults: list[str] | None = None) -> Subject | None:
        if url in attempt.opened or not self._sites.allow(url):
            return None
        attempt.opened.append(url)
        document = await self._context.open(url, attempt.faults if faults is None else faults)
        if document is None or any(each.document.url == document.url for each in attempt.subjects):
            return None
        if subject := subject_of(document, attempt.row.name, self._names, url):
            attempt.subjects.append(subject)
            attempt.subjects.sort(
                key=lambda s: (self.standing(s, attempt.row), self.successes[origin(s.document.url)]),
                reverse=True,
            )
        return subject


def _agreement(subject: Subject, row: Row) -> int:
    others = [
        text for text in (*row.key.values(), *row.known.values()) if text != row.name and len(text) < 80
    ]
    return sum(subject.says(text) + is_named(text, subject.document.title) for text in others if text)


def _links_by_name(document: Document) -> Mapping[str, list[str]]:
    if "links by name" not in document.memo:
        found: dict[str, list[str]] = document.memo.setdefault("links by name", {})
        for link in links(document):
            found.setdefault(compact(link.text), []).append(link.url)
    by_name: dict[str, list[str]] = document.memo["links by name"]
    return by_name
