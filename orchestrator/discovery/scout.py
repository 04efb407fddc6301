"""The scout: tries the likeliest pages of a source until it has a recipe worth running."""

import math
import re
from dataclasses import replace

from orchestrator.discovery.atlas import Atlas
from orchestrator.discovery.family import Family, FamilyFinder, within_sections
from orchestrator.discovery.frontier import Frontier, Lead
from orchestrator.discovery.likeness import Likeness
from orchestrator.discovery.reach import Reach
from orchestrator.discovery.worth import Appraisal, appraise, close_rival, fullest
from skills.profile import Exploration
from workboard.job import Job
from workboard.trace import Trace
from workers.fetch.pages import Pages
from workers.induction.draft import Author, Draft, Sample
from workers.llm.encoder import Encoder

OTHER_ROWS = "other records match the job about as well"
SITEMAP_AFTER = 6
WORTH_RUNNING = 0.25
SURE = 0.7
VERY_SURE = 0.9
HOPEFUL_TRIALS = 3
HOPED_FOR = 0.8
WORTH_DEVELOPING = 0.15  # how far below the best a single page may score and still have its family tried


class Scout:
    def __init__(
        self, pages: Pages, encoder: Encoder, exploration: Exploration, trace: Trace, job: Job, author: Author
    ) -> None:
        self._pages = pages
        self._exploration = exploration
        self._trace = trace
        self._job = job
        self._author = author
        self._encoder = encoder
        self._appraised: list[Appraisal] = []
        self._best: Family | None = None
        self._best_worth = 0.0
        self._sitemap: list[str] | None = None
        self.atlas = Atlas(pages)
        self._finder = FamilyFinder(self.atlas, author, job.query)
        self._reach = Reach(self.atlas, job.query)

    async def find(self, source: str) -> Family | None:
        frontier = Frontier(self._job.query, self._author.clues, source, self._encoder)
        lead: Lead | None = Lead(source, 0.0, 0)
        put_off: list[tuple[Lead, Sample]] = []
        found_at = 0
        for trial in range(self._exploration.trials):
            if lead is None:
                break
            if sample := await self.atlas.follow(lead.url, lead.listed, lead.index):
                lists = self.atlas.lists_on(sample.document)
                before = self._best_worth
                # The first pages are mostly on the way to the rows, so a close look can wait.
                drafts = self._author.drafts(sample, HOPED_FOR if trial < HOPEFUL_TRIALS else self._to_beat)
                if trial < HOPEFUL_TRIALS and not drafts:
                    put_off.append((lead, sample))
                await self._develop(drafts, sample, lead, frontier)
                if trial >= HOPEFUL_TRIALS - 1 and self._to_beat < VERY_SURE:
                    await self._catch_up(put_off, frontier)
                found_at = trial if self._best_worth > before + 0.02 else found_at
                if self._best and trial - found_at >= self._patience(self._best, source):
                    break
                frontier.add_page(sample.document, lists, lead.depth)
            lead = frontier.next()
            if self._sitemap is None and (lead is None or trial >= SITEMAP_AFTER):
                self._sitemap = await self._pages.sitemap(source)
                frontier.add_addresses(self._sitemap)
                lead = lead or frontier.next()
        if self._to_beat < VERY_SURE:
            await self._catch_up(put_off, frontier)
        if self._best is None or not self._is_worth_running(self._best):
            return None
        chosen = fullest(max(self._appraised, key=lambda each: each.worth), self._appraised)
        best = await self._reach.widen(await self._finder.polish(chosen.family))
        best = within_sections(best, self._job.query, best.samples[:1])
        if rival := close_rival(chosen, self._appraised):
            best = _in_doubt(best, rival)
        return await self._with_partner(best) if self._exploration.kind == "combine" else best

    @property
    def _tried(self) -> list[Family]:
        return [each.family for each in self._appraised]

    @property
    def _to_beat(self) -> float:
        return self._best.draft.score if self._best else WORTH_RUNNING

    async def _catch_up(self, put_off: list[tuple[Lead, Sample]], frontier: Frontier) -> None:
        while put_off:
            lead, sample = put_off.pop(0)
            await self._develop(self._author.drafts(sample, self._to_beat), sample, lead, frontier)

    async def _develop(self, drafts: list[Draft], sample: Sample, lead: Lead, frontier: Frontier) -> None:
        """Find the family of each promising draft, and keep the best so far."""
        for draft in self._promising(drafts, sample, self._best):
            if draft.score < self._to_beat - 2 * WORTH_DEVELOPING:
                continue
            family = await self._finder.around(draft, sample, lead.depth == 0)
            if lead.depth and not lead.listed and not family.route and self._sitemap:
                family = await self._over_sitemap(family, self._sitemap)
            self._appraised.append(found := self._appraise(family, frontier, lead))
            if found.worth > self._best_worth:
                self._best, self._best_worth = family, found.worth
                listed = family.listed
                if listed and family.draft.score >= SURE and family.pages > 0.7 * len(listed.links):
                    frontier.skip(listed.urls)

    async def _with_partner(self, best: Family) -> Family:
        """Columns that the best family lacks may come from another that has the same key."""
        missing = {column.name for column in self._job.columns} - set(best.recipe.columns)
        for other in sorted(self._tried, key=lambda family: -family.draft.score):
            layout = other.draft.layout
            sure = [
                r
                for r in layout.readings
                if not r.doubt and (r.column in missing or r.column in self._job.key)
            ]
            if self._job.key and {r.column for r in sure} > set(self._job.key):
                recipe = (await self._reach.widen(other)).recipe
                narrowed = layout.model_copy(update={"readings": tuple(sure)})
                return replace(best, partners=(recipe.model_copy(update={"layouts": (narrowed,)}),))
        return best

    def _is_worth_running(self, family: Family) -> bool:
        """Any list has names, so a key alone must be a sure one, and of a real list."""
        readings = family.draft.layout.readings
        others = [
            reading for reading in readings if reading.column not in (self._job.key or [readings[0].column])
        ]
        if len(self._job.columns) > len(readings) and not others:
            return not any(reading.doubt for reading in readings) and family.rows >= 10
        return family.draft.score >= WORTH_RUNNING

    def _promising(self, drafts: list[Draft], sample: Sample, best: Family | None) -> list[Draft]:
        scores = [(draft.layout.records.kind, round(draft.score, 2)) for draft in drafts]
        self._trace.step("scout", "try page", url=sample.document.url, scores=scores)
        floor = max(WORTH_RUNNING, best.draft.score - WORTH_DEVELOPING if best else 0.0)
        sets = [draft for draft in drafts if draft.layout.records.kind != "page"]
        sets.sort(key=lambda draft: -draft.score - 0.025 * math.log(draft.rows))
        good = [draft for draft in sets if draft.score >= max(floor, sets[0].score - WORTH_DEVELOPING)]
        # A page that is one record shows its worth only beside its sisters, so it gets more leeway.
        floor = max(
            WORTH_RUNNING - 0.1,
            floor - (0.0 if best and best.rows >= 10 else 0.15),
            sets[0].score - 0.25 if sets else 0.0,
        )
        pages = [draft for draft in drafts if draft not in sets and draft.score >= floor]
        families = (
            family for family in self._tried if family.draft.layout.records.kind == "page" and family.listed
        )
        if any(f.listed and sample.document.url in f.listed.urls and len(f.samples) > 2 for f in families):
            pages = []  # its sisters have had their turn
        if self._exploration.kind == "path":
            return [draft for draft in drafts if draft in good + pages][:1]
        return sorted(good[: self._exploration.width] + pages, key=lambda draft: -draft.score)

    def _appraise(self, family: Family, frontier: Frontier, lead: Lead) -> Appraisal:
        found = appraise(family, self._job, frontier.relevance, lead.depth == 0)
        self._trace.step(
            "scout",
            "weigh family",
            url=lead.url,
            **family.outline,
            keys=found.keys[:: max(len(found.keys) // 6, 1)][:8],
            signs={name: round(value, 3) for name, value in found.signs.items() if value},
            worth=round(found.worth, 3),
        )
        return found

    def _patience(self, best: Family, source: str) -> int:
        """How many more pages to try in the hope of something better."""
        readings = best.draft.layout.readings
        complete = len({reading.column for reading in readings}) >= len(self._job.columns)
        sure = complete and not any(reading.doubt for reading in readings) and best.rows >= 2
        patience = self._exploration.patience
        if any(each.family is best and each.signs["lacks_known_key"] for each in self._appraised):
            return patience
        if sure and best.draft.score >= SURE:
            # A few rows on the source itself may be only its featured ones.
            settled = best.rows >= 15 and (best.start == (source,) or best.draft.score >= VERY_SURE)
            return 0 if settled else patience // 2
        return patience if complete and best.draft.score >= 0.55 else 2 * patience

    async def _over_sitemap(self, family: Family, sitemap: list[str]) -> Family:
        """For pages that no list leads to, the addresses of one form stand in for the list."""
        seed = family.samples[0]
        form = _address_form(seed.document.url)
        urls = [url for url in sitemap if _address_form(url) == form]
        likeness = Likeness(family.draft.layout, seed)
        others = [await self.atlas.open(url) for url in urls[:: max(len(urls) // 4, 1)][:4]]
        hits = [
            Sample(each)
            for each in others
            if each and each is not seed.document and likeness.holds_for(Sample(each))
        ]
        if 2 * len(hits) < len(others) or not hits:
            return family
        draft = self._author.refit(family.draft.layout.records, [seed, *hits]) or family.draft
        return replace(family, draft=draft, samples=[seed, *hits], start=tuple(urls), pages=len(urls))


def _in_doubt(family: Family, rival: Family) -> Family:
    """Every cell is doubtful where the rows themselves may be the wrong ones."""
    layout = family.draft.layout
    readings = tuple(r.model_copy(update={"doubt": r.doubt or OTHER_ROWS}) for r in layout.readings)
    note = f"Other records, such as those on {rival.samples[0].document.url}, match the job about as well."
    draft = replace(family.draft, layout=layout.model_copy(update={"readings": readings}))
    return replace(family, draft=draft, note=f"{family.note} {note}".strip())


def _address_form(url: str) -> str:
    return re.sub(r"\d+", "0", url.rstrip("/").rpartition("/")[0])
