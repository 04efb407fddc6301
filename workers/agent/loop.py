"""Think, act, observe: one subtask under a chat model."""

from skills.recipe import Recipe
from workboard.files import JOURNAL
from workers.agent.memory import Turn, recollect
from workers.agent.monitors import as_traced, is_milestone, stuck
from workers.agent.outline import as_json
from workers.agent.steps import TASK, Step
from workers.agent.tools import Brief, Tools, shared_notes
from workers.context import Context
from workers.models.chat import Chat
from workers.search import Searcher

GIVE_UP_AFTER = 2  # steps in a row without a valid reply
_NO_REPLY = Step(action="board")
_SELF_CHECK = (
    "Before you finish, check your rows against the goal: are any missing, extra or cut wrongly? "
    "Mend what is wrong, or finish again."
)


class Agent:
    def __init__(self, context: Context, chat: Chat, searcher: Searcher, brief: Brief) -> None:
        self._context = context
        self._chat = chat
        self._brief = brief
        self._tools = Tools(context, brief, searcher)
        self._profile = context.profile
        self.turns: list[Turn] = []
        self._pending: Step | None = None
        self.first_proposal: Recipe | None = None
        self.steps = 0  # decided by a model in this process
        self._restore()

    async def propose(self, recipe: Recipe, origin: str) -> None:
        """Start from a recipe that cost no model call."""
        result = await self._tools.use(Step(action="try", recipe=recipe))
        self.first_proposal = None if result.failed else recipe
        self._take(Turn("proposal", f"Proposed by {origin}, unchecked: {as_json(recipe)}", "", result.text))

    async def look_at(self, url: str) -> None:
        await self._act(Step(action="open", url=url))

    async def work(self) -> tuple[bool, str]:
        """Whether the model finished, and its last words."""
        unanswered = 0
        while len(self.turns) < self._profile.steps and unanswered < GIVE_UP_AFTER:
            step = self._pending or await self._decide()
            if step is _NO_REPLY:
                unanswered += 1
                self._take(
                    Turn("none", "(no valid reply)", "", "Reply in the format.", failed=True), save=False
                )
                continue
            unanswered = 0
            turn = await self._act(step)
            if step.action == "finish" or (step.then_finish and turn.rows and not turn.failed):
                if self._profile.style != "self_check" or any(each.action == "check" for each in self.turns):
                    return True, step.text or step.thought
                seen = await self._tools.use(Step(action="board"))
                self._take(Turn("check", _SELF_CHECK, "", seen.text), save=False)
        return (
            False,
            "no valid replies came" if unanswered else f"its {self._profile.steps} steps were used up",
        )

    async def _decide(self) -> Step:
        self.steps += 1
        reason = stuck(self.turns, self._profile.cascade)
        step = await self._ask(strong=bool(reason))
        if not reason and self._chat.can_escalate:
            reason = (
                "invalid reply"
                if step is _NO_REPLY
                else "milestone"
                if is_milestone(step, self._profile.cascade)
                else ""
            )
            if reason:
                second = await self._ask(strong=True, draft=None if step is _NO_REPLY else step)
                step = step if second is _NO_REPLY else second
        if reason and self._chat.can_escalate:
            self._context.trace.step(self._brief.id, "escalate", self._brief.id, reason=reason)
        if step is not _NO_REPLY:
            self._pending = step
            self._save()
        return step

    async def _ask(self, strong: bool, draft: Step | None = None) -> Step:
        profile = self._profile
        notes = shared_notes(self._context, self._brief.id)
        data = [
            self._brief.handed_over,
            notes and f"Notes from other workers:\n{notes}",
            recollect(self.turns, self._brief.topic, profile.memory),
            draft
            and f"A colleague suggests this step. Repeat it if right, or give a better:\n{draft.signature}",
            f"You have {profile.steps - len(self.turns)} steps left.",
        ]
        return await self._chat.ask(
            "worker",
            Step,
            task="\n".join([TASK, *self._manner(), "", self._brief.text]),
            guidance=self._guidance(),
            data="\n\n".join(part for part in data if isinstance(part, str) and part),
            default=_NO_REPLY,
            strong=strong,
            max_output_tokens=profile.output_tokens.worker,
        )

    def _manner(self) -> list[str]:
        retrieval = self._profile.retrieval
        lines = [
            f"With a search, give the query and then {retrieval.rewordings} other wordings of it."
        ] * bool(retrieval.rewordings)
        if retrieval.hypothetical:
            lines.append("With a search, also put in `text` a sentence as the wanted page might have it.")
        if self._profile.style == "plan_first" and not any(turn.action == "note" for turn in self.turns):
            lines.append("Your first step must be a note with your plan for this subtask.")
        return lines

    def _guidance(self) -> str:
        tactics = (
            self._context.library.search(self._brief.topic, "tactic", 3) if self._profile.use_tactics else []
        )
        return "\n\n".join(filter(None, [self._profile.advice.worker, *(skill.body for skill in tactics)]))

    async def _act(self, step: Step) -> Turn:
        result = await self._tools.use(step)
        turn = Turn(step.action, step.signature, step.thought, *result)
        self._pending = None
        self._take(turn, step.url)
        return turn

    def _take(self, turn: Turn, url: str = "", save: bool = True) -> None:
        self.turns.append(turn)
        if save:
            self._save()
        # The journal only grows, so its length names the state of the board after this step.
        journal = (self._context.board.folder / JOURNAL).stat().st_size
        details = {"url": url, "turn": len(self.turns), **as_traced(turn), "journal": journal}
        self._context.trace.step(self._brief.id, turn.action, self._brief.id, **details)

    def _save(self) -> None:
        """A resumed run goes on from here, and pays for no step twice."""
        state = {
            "turns": self.turns,
            "pending": self._pending and self._pending.model_dump(mode="json"),
            "proposal": self._brief.proposal and self._brief.proposal.model_dump(mode="json"),
            "dropped_values": self._brief.dropped_values,
        }
        self._context.board.remember(f"agent {self._brief.id}", state)

    def _restore(self) -> None:
        if state := self._context.board.recall(f"agent {self._brief.id}"):
            self.turns = [Turn(*turn) for turn in state["turns"]]
            self._pending = state["pending"] and Step.model_validate(state["pending"])
            self._brief.proposal = state["proposal"] and Recipe.model_validate(state["proposal"])
            self._brief.dropped_values = state["dropped_values"]
