"""The part of WideSearch's scoring that takes a chat model: keys in other words, and `llm_judge` cells."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from orchestrator.evaluation.score import Row, Score
from orchestrator.evaluation.widescore import Rulings
from orchestrator.evaluation.widesearch import WideTask
from workers.llm.chat import Chat, ChatUnavailable, OutOfBudget

ROLE = "judge"
_BATCH = 20
_BATCH_CHARS = 12_000

_ALIGN = (
    "The data has two numbered lists of values from one table column. Pair each value in `found` with the "
    "value in `reference` that names the same thing in other words or another format. "
    "Leave out a value that has no such partner. Values that are only similar are not a pair."
)
_GRADE = (
    "The data has a criterion and numbered pairs of table cells. For every pair, say whether `response` "
    "is right under the criterion, given that `reference` is right."
)


class KeyPair(BaseModel):
    found: int
    reference: int


class KeyPairs(BaseModel):
    pairs: list[KeyPair]


class Grade(BaseModel):
    number: int
    right: bool


class Grades(BaseModel):
    grades: list[Grade]


async def judge(task: WideTask, rows: Sequence[Row], chat: Chat) -> Score:
    """What the model does not answer stays unjudged."""
    rulings = Rulings()
    try:
        for name in task.job.key:
            if task.rules[name].aligns_keys:
                await _align(task, rows, name, rulings, chat)
        unjudged = task.score(rows, rulings).unjudged
        for name in task.rules:
            pairs = [(miss.got or "", miss.wanted or "") for miss in unjudged if miss.column == name]
            for batch in _batches(list(dict.fromkeys(pairs))):
                await _grade(task, name, batch, rulings, chat)
        notes = ["The judge gave no valid reply to some questions."] if chat.usage.defaulted else []
    except (ChatUnavailable, OutOfBudget) as error:
        notes = [f"Judging stopped early. {error}"]
    score = task.score(rows, rulings)
    notes += [f"{name}: the judge took {old!r} for {new!r}." for (name, old), new in rulings.keys.items()]
    return replace(score, notes=score.notes + notes)


async def _align(task: WideTask, rows: Sequence[Row], name: str, rulings: Rulings, chat: Chat) -> None:
    prepare = task.rules[name].prepare
    ours, theirs = (
        dict.fromkeys(row[name].read for row in table if row[name].filled)
        for table in (task.read(rows), task.reference)
    )
    settled = set(map(prepare, ours)) & set(map(prepare, theirs))
    # One part of a key repeats from row to row, so a value that has a partner may still have another.
    taken = settled if len(task.job.key) == 1 else set()
    found = [text for text in ours if prepare(text) not in settled]
    reference = [text for text in theirs if prepare(text) not in taken]
    for start in range(0, len(found) if reference else 0, 5 * _BATCH):
        batch = found[start : start + 5 * _BATCH]
        data = {"column": name, "found": dict(enumerate(batch)), "reference": dict(enumerate(reference))}
        reply = await chat.ask(
            ROLE,
            KeyPairs,
            task=_ALIGN,
            data=json.dumps(data, ensure_ascii=False),
            default=KeyPairs(pairs=[]),
            strong=True,
            check=partial(_unlisted, len(batch), len(reference)),
        )
        rulings.keys |= {(name, batch[pair.found]): reference[pair.reference] for pair in reply.pairs}


async def _grade(
    task: WideTask, name: str, pairs: Sequence[tuple[str, str]], rulings: Rulings, chat: Chat
) -> None:
    numbered = [{"number": n, "response": got, "reference": wanted} for n, (got, wanted) in enumerate(pairs)]
    data = {"column": name, "criterion": task.rules[name].criterion or "Same meaning.", "pairs": numbered}
    reply = await chat.ask(
        ROLE,
        Grades,
        task=_GRADE,
        data=json.dumps(data, ensure_ascii=False),
        default=Grades(grades=[]),
        strong=True,
        check=partial(_ungraded, len(pairs)),
    )
    rulings.cells |= {(name, *pairs[grade.number]): grade.right for grade in reply.grades}


def _unlisted(found: int, reference: int, reply: KeyPairs) -> str:
    fits = all(0 <= pair.found < found and 0 <= pair.reference < reference for pair in reply.pairs)
    return "" if fits else "Use only the numbers that the lists have."


def _ungraded(count: int, reply: Grades) -> str:
    fits = sorted(grade.number for grade in reply.grades) == list(range(count))
    return "" if fits else f"Give exactly one grade for each number from 0 to {count - 1}."


def _batches(pairs: Sequence[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    batch: list[tuple[str, str]] = []
    for pair in pairs:
        batch.append(pair)
        if len(batch) == _BATCH or sum(len(got) + len(wanted) for got, wanted in batch) > _BATCH_CHARS:
            yield batch
            batch = []
    if batch:
        yield batch
