"""What a worker's model is reminded of at each step."""

from typing import NamedTuple

from skills.profile import Memory
from workers.agent.wording import CHARACTERS_PER_TOKEN, clip
from workers.extract.words import share_in, stems

_IMPORTANCE = {"try": 0.5, "apply": 0.4, "proposal": 0.5, "quote": 0.3}


class Turn(NamedTuple):
    action: str
    step: str
    thought: str
    seen: str
    failed: bool = False
    rows: int = 0


def recollect(turns: list[Turn], topic: str, memory: Memory) -> str:
    """The last result in full; of the earlier ones as many as fit, and a line for each of the rest."""
    if not turns:
        return ""
    last = len(turns) - 1
    order = list(range(last - 1, -1, -1)) if memory.kind != "none" else []
    if memory.kind == "packed":
        asked = stems(f"{topic} {turns[-1].thought}")
        order.sort(
            key=lambda i: (
                -(
                    share_in(asked, stems(turns[i].seen))
                    + 0.8 ** (last - i)
                    + _IMPORTANCE.get(turns[i].action, 0)
                )
            )
        )
    room = memory.tokens * CHARACTERS_PER_TOKEN - len(turns[last].seen)
    whole = {last}
    for index in order:
        if (size := len(turns[index].seen) + len(turns[index].step)) <= room:
            whole.add(index)
            room -= size
    shown = sorted({last, *order})
    return "\n\n".join(_told(index + 1, turns[index], index in whole) for index in shown)


def _told(number: int, turn: Turn, whole: bool) -> str:
    if whole:
        return f"Step {number}: {turn.thought}\n{turn.step}\nResult:\n{turn.seen}"
    return (
        f"Step {number}: {turn.thought}\n{clip(turn.step, 200)}\nResult (shortened): {clip(turn.seen, 200)}"
    )
