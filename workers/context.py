"""What every part of a run is handed."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from skills.library import Library
from skills.profile import Profile
from workboard.board import Board
from workboard.trace import Trace
from workers.listing import Listed
from workers.models.encoder import Encoder
from workers.pages import Pages

if TYPE_CHECKING:
    from skills.recipe import Recipe
    from workers.worker import Findings, Worker


class Crew(Protocol):
    """Workers on other machines."""

    size: int  # subtasks that they can have under way

    def worker(self, name: str, context: "Context", recipe: "Recipe", findings: "Findings") -> "Worker": ...


@dataclass(frozen=True)
class Context:
    pages: Pages
    board: Board
    trace: Trace
    library: Library
    encoder: Encoder
    profile: Profile = field(default_factory=Profile)
    preview: bool = False
    crew: Crew | None = None
    rank: int = 0  # rows of a lower rank come first in the table, whenever they were read
    listed: dict[str, Listed] = field(default_factory=dict)  # by subtask, so that a page can be read again

    def lose(self, actor: str, subtask: str, url: str, reason: str) -> None:
        """Record a page that should hold rows and gave none."""
        self.board.fail(actor, subtask, url, reason)
        self.trace.step(actor, "lose page", subtask, url=url, reason=reason)

    def withdraw(self, prefix: str, keep: str | None = None) -> None:
        """Take the rows of the subtasks whose names start with `prefix` off the board."""
        for subtask in self.board.subtasks():
            kept = keep is not None and subtask.id.startswith(keep)
            if subtask.id.startswith(prefix) and not kept and subtask.state != "withdrawn":
                self.board.set_state(subtask.id, "withdrawn")
