"""From a source and a job to a recipe."""

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.discovery.family import Family
from orchestrator.discovery.likeness import Likeness
from orchestrator.discovery.scout import Scout
from orchestrator.discovery.tracker import Tracker
from skills.library import Library
from skills.profile import Exploration, Profile
from skills.recipe import Recipe
from workboard.job import Job
from workboard.trace import Trace
from workers.addresses import origin
from workers.extract.document import Document
from workers.extract.links import links
from workers.extract.selectors import same_template
from workers.fetch.browser.signs import can_draw
from workers.fetch.pages import Pages
from workers.induction.draft import Author, Sample
from workers.induction.evidence import Judge
from workers.induction.examples import Example
from workers.induction.matcher import Matcher
from workers.induction.proposer import Proposer
from workers.induction.teacher import Teacher
from workers.llm.encoder import Encoder

PLAIN_IS_ENOUGH = 0.35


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

    def author(self, job: Job, examples: Sequence[Example] = ()) -> Author:
        """What writes layouts for the job."""
        if not job.columns:
            return Proposer()
        lessons = self._library.lessons() if self._profile.use_tactics else []
        judge = Judge(self._encoder, self._profile.matching, lessons)
        return Teacher(job, examples, judge) if examples else Matcher(job, judge)

    async def find(self, job: Job, source: str, examples: Sequence[Example] = ()) -> Family | None:
        """Plain pages first. If they miss the rows and the source runs scripts, the browser has a try."""
        pages, exploration = self._pages, self._profile.exploration
        family = await self._find(pages, exploration, job, source, examples)
        if family and family.draft.score >= PLAIN_IS_ENOUGH and family.rows >= 2:
            return family
        first = await pages.open(source)
        if not pages.can_render or not can_draw(first):
            return family
        few = exploration.model_copy(update={"trials": 3})
        other = await self._find(pages.rendered(), few, job, source, examples)
        if other and (family is None or other.draft.score > family.draft.score + 0.1):
            return replace(other, rendered=True)
        return family

    async def _find(
        self, pages: Pages, exploration: Exploration, job: Job, source: str, examples: Sequence[Example]
    ) -> Family | None:
        author = self.author(job, examples)
        if not isinstance(author, Teacher):
            return await Scout(pages, self._encoder, exploration, self._trace, job, author).find(source)
        family = await Tracker(pages, self._encoder, exploration, self._trace, job, author).find(source)
        # With several sources, the examples may all be from another one.
        return family or await self._find(pages, exploration, job, source, ())


def lend(family: Family, own: Document, other: Document) -> Recipe | None:
    """The recipe found from the source page `own`, made over for another source that is built alike."""
    recipe = family.recipe
    if recipe.start == (own.url,) and not recipe.route:
        fits = Likeness(family.draft.layout, family.samples[0]).holds_for(Sample(other))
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
