"""What every part of a run is handed."""

from dataclasses import dataclass

from workboard.board import Board
from workboard.trace import Trace
from workers.pages import Pages


@dataclass(frozen=True)
class Context:
    pages: Pages
    board: Board
    trace: Trace

    def lose(self, actor: str, subtask: str, url: str, reason: str) -> None:
        """Record a page that should hold rows and gave none."""
        self.board.fail(actor, subtask, url, reason)
        self.trace.step(actor, "lose page", subtask, url=url, reason=reason)
