"""The plan of a run with a chat model: rounds of Explore tasks, for as long as they fill more cells."""

from collections.abc import Sequence

from orchestrator import scheduler
from orchestrator.planner.disputes import settle_disputes
from orchestrator.planner.prompts import make_plan, review
from orchestrator.planner.replies import Plan, PlannedSubtask, SavedPlan, SavedReview
from orchestrator.tasks.explore import ending_of
from orchestrator.tasks.kinds import CrawlTask, ExploreTask
from orchestrator.verdict.stopping import stated_total
from skills.library import Library
from skills.profile import Profile
from workboard.board import Board
from workboard.errors import RowcallError
from workboard.merge.cells import merge
from workboard.trace import Trace
from workboard.transform.result import AppliedShaping, shaping_of
from workboard.transform.shaping import shape
from workers.agent.wording import clip
from workers.fetch.pages import Pages
from workers.llm.chat import Chat
from workers.page import FetchFailed

TITLE_LENGTH = 60


class ChatPlanner:
    def __init__(
        self, board: Board, trace: Trace, pages: Pages, chat: Chat, library: Library, profile: Profile
    ) -> None:
        self._board = board
        self._trace = trace
        self._pages = pages
        self._chat = chat
        self._library = library
        self._profile = profile
        self._tasks: list[ExploreTask] = []

    async def plan(self, results: dict[str, scheduler.TaskResult], rounds: int) -> scheduler.Plan:
        """`results` are the scheduler's, which it fills as tasks end."""
        board = self._board
        for crawl in board.tasks(CrawlTask):
            if not crawl.parent:  # from a command with no chat model
                board.withdraw(crawl)
        plan = await self._first_plan()
        yield self._as_tasks(plan.subtasks)
        filled = -1
        for number in range(2, rounds + 1):
            if (asked := board.get(SavedReview, str(number))) is None:
                if (filled_now := sum(board.filled().values())) <= filled:
                    break
                filled, asked = filled_now, await self._review(results)
                board.put(asked, str(number))
            if not asked.subtasks:
                break
            yield self._as_tasks(asked.subtasks)
        await settle_disputes(board, self._chat)
        if plan.strategy:
            self._library.record_use(plan.strategy, board.row_count() > 0)

    async def _first_plan(self) -> Plan:
        board, sources = self._board, self._pages.web.sources
        if saved := board.get(SavedPlan):
            plan: Plan | None = saved.plan
        else:
            glimpses = await self._glimpses()
            plan = await make_plan(self._chat, board.job, sources, glimpses, self._library, self._profile)
        if plan is None:
            if not board.job.columns:
                raise RowcallError(
                    "The model gave no valid plan. Name the columns with --column, or use a larger model."
                )
            return Plan(subtasks=[PlannedSubtask(goal=board.job.query, source=s) for s in sources or [""]])
        board.put(SavedPlan(plan=plan))
        if not board.job.columns:
            board.set_columns(plan.new_columns(board.job), board.job.key or plan.key)
        elif helpers := plan.new_columns(board.job):
            board.add_columns(helpers)
        board.put(AppliedShaping(shaping=board.job.shaping.joined_with(plan.shaping)))
        self._trace.step("planner", "plan", plan=plan.model_dump(mode="json", exclude_defaults=True))
        return plan

    async def _glimpses(self) -> str:
        """Enough to tell the sources apart. Their text is kept from the planner, which it must not steer."""
        lines = self._pages.outside.descriptions.splitlines()
        for source in self._pages.web.sources[:8]:
            try:
                document = await self._pages.open(source)
                lines.append(f"{source}: {clip(document.title, TITLE_LENGTH)}")
            except FetchFailed as failure:
                lines.append(str(failure))
        return "\n".join(lines)

    def _as_tasks(self, subtasks: Sequence[PlannedSubtask]) -> list[ExploreTask]:
        tasks = [
            ExploreTask(
                id=f"t{number}",
                title=subtask.goal,
                rank=(number,),
                after=tuple(f"t{other}" for other in subtask.after),
                goal=subtask.goal,
                is_list=subtask.kind == "list",
                source=subtask.source,
                columns=tuple(subtask.columns),
            )
            for number, subtask in enumerate(subtasks, len(self._tasks) + 1)
        ]
        self._tasks += tasks
        return tasks

    async def _review(self, results: dict[str, scheduler.TaskResult]) -> SavedReview:
        job, sources, state = self._board.job, self._pages.web.sources, self._state(results)
        reply = await review(self._chat, job, sources, state, len(self._tasks), self._profile)
        self._trace.step("reviewer", "review", verdict=reply.verdict, more=len(reply.subtasks))
        return SavedReview(subtasks=reply.subtasks)

    def _state(self, results: dict[str, scheduler.TaskResult]) -> str:
        board, shaping = self._board, shaping_of(self._board)
        merged = shape(merge(board, shaping.prefer), board.job, shaping)
        table = merged.table
        sample = table.gather_every(max(table.height // 12, 1)).head(25).rows()
        lines = [
            f"Subtask {number}: {task.goal}\n  Outcome: {ending_of(results, task.id).words}"
            for number, task in enumerate(self._tasks, 1)
        ]
        lines += [f"Applied: {line}" for line in shaping.describe()]
        lines += merged.notes
        if total := stated_total(board, results):
            lines.append(f"The sites state {total} rows.")
        lines += [f"Lost {failure.url}: {failure.reason}" for failure in board.failures()[:5]]
        lines.append(f"{table.height} rows. Filled:")
        lines.append(", ".join(f"{name} {rate:.0%}" for name, rate in merged.fill_rate.items()))
        lines.append(" | ".join(table.columns))
        lines += [
            " | ".join("" if value is None else clip(str(value), 70) for value in row) for row in sample
        ]
        return "\n".join(lines)
