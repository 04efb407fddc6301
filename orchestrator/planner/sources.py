"""The plan that code writes for a run with no chat model: one Crawl for each source."""

from collections import Counter
from collections.abc import Sequence

from orchestrator.scheduler import Plan
from orchestrator.tasks.kinds import CrawlTask, ExploreTask
from workboard.board import Board
from workers.addresses import origin


async def plan_sources(board: Board, sources: Sequence[str]) -> Plan:
    for task in board.tasks(ExploreTask):  # from a command with a chat model
        board.withdraw(task)
    yield source_crawls(sources)
    yield [task for task in board.tasks(CrawlTask) if task.partner_of]


def source_crawls(sources: Sequence[str]) -> list[CrawlTask]:
    """In the order to start them: hosts alternate, so that many sources on one do not hold up the others."""
    met: Counter[str] = Counter()
    turns = []
    for number, source in enumerate(sources, 1):
        met[origin(source)] += 1
        task = CrawlTask(
            id=f"s{number}", title=f"Find and read the rows on {source}", rank=(number,), source=source
        )
        turns.append((met[origin(source)], task))
    return [task for _, task in sorted(turns, key=lambda turn: turn[0])]
