"""What a worker's model is reminded of at each step."""

from typing import NamedTuple

from skills.profile import Memory
from workers.agent.wording import CHARACTERS_PER_TOKEN, clip
from workers.extract.words import share_in, stems

STEP_CHARS = 200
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
    turns = _without_echoes(turns)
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


def _without_echoes(turns: list[Turn]) -> list[Turn]:
    """Only the latest recipe is worth its tokens, as the one to edit. Of quoted rows, the result says all."""
    with_recipe = [
        index
        for index, turn in enumerate(turns)
        if turn.action == "proposal" or (turn.action in ("try", "apply") and '"recipe":' in turn.step)
    ]
    quoted = (index for index, turn in enumerate(turns) if turn.action == "quote")
    cut = {*with_recipe[:-1], *quoted}
    return [
        turn._replace(step=clip(turn.step, STEP_CHARS)) if index in cut else turn
        for index, turn in enumerate(turns)
    ]


def _told(number: int, turn: Turn, whole: bool) -> str:
    opening = f"Step {number}: {turn.thought}"
    if whole:
        return f"{opening}\n{turn.step}\nResult:\n{turn.seen}"
    return f"{opening}\n{clip(turn.step, STEP_CHARS)}\nResult (shortened): {clip(turn.seen, 200)}"
