"""How an agent's searches went. A model may finish content with too little, so code keeps count."""

from collections.abc import Iterable

from workers.agent.workspace import SearchOutcome, TurnTaken


class Searches:
    def __init__(self, turns: Iterable[TurnTaken]) -> None:
        # By the step's signature: a search that was made again counts as it went last.
        self.outcomes: dict[str, SearchOutcome] = {
            each.turn.step: each.search for each in turns if each.search
        }

    @property
    def all_failed(self) -> bool:
        return {outcome.state for outcome in self.outcomes.values()} == {"failed"}

    @property
    def faults(self) -> list[SearchOutcome]:
        return [outcome for outcome in self.outcomes.values() if outcome.state != "complete"]
