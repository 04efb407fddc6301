"""With no source, no rows and no chat model: the search hit that looks most like the table."""

from orchestrator.wide.context import Context, together
from workers.agent.wording import clip
from workers.induction.draft import Sample
from workers.search import SearchUnavailable

TRIED = 6


async def likeliest_list(context: Context) -> str | None:
    """Raises SearchUnavailable."""
    faults: list[str] = []
    job = context.board.job
    hits = await context.search(clip(job.query, 350), faults)
    if faults and not hits:
        raise SearchUnavailable(faults[0])
    documents = await together(context.open(hit.url, faults) for hit in hits[:TRIED])
    reader = context.discovery.reader(job, context.examples)
    scores = {}
    for place, document in enumerate(each for each in documents if each):
        lists = (draft.score for draft in reader.drafts(Sample(document)) if draft.rows > 1)
        # The engine has compared the whole question with the page, and the reader only its columns.
        scores[document.url] = (max(lists, default=0.0) + 0.1) / (1 + place / 2)
    return max(scores, key=scores.__getitem__, default=None)
