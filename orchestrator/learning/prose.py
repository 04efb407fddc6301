"""Strategies and tactics, written by a chat model from traced errors. It can change skill text only."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from orchestrator.evaluation.gold import spread
from orchestrator.evaluation.tasks import Task
from orchestrator.learning.causes import Cause, Feedback, by_cause
from orchestrator.learning.proposals import Proposal
from skills.library import Kind, Library
from skills.skill import MAX_DESCRIPTION, is_name
from workers.agent.steps import describe_job
from workers.llm.chat import Chat

TASKS_SHOWN = 3
ERRORS_SHOWN = 4  # of each cause
CAUSES: dict[Kind, tuple[Cause, ...]] = {
    "strategy": ("never planned", "page not found", "wrong merge"),
    "tactic": ("page not found", "wrong record set", "wrong field", "wrong cut"),
}
_READERS = {
    "strategy": "a planner that splits a query into subtasks",
    "tactic": "workers that find pages and write recipes to read them",
}
REFLECT = """Runs that fill a table from web pages made the errors in the data. Write one {kind}.
It is advice for {reader},
that would have prevented them and that will help with other queries on other sites.
To improve a skill shown in the data, give its name and its whole new text. Otherwise give a new name.
Give ways to find values. Never state a value of any table. If no advice would help, leave the body empty."""


class SkillText(BaseModel):
    name: str = Field("", description="Lower-case words joined by hyphens.")
    description: str = Field("", max_length=MAX_DESCRIPTION, description="When the skill applies.")
    body: str = Field("", max_length=4000, description="A few short instructions.")


class SkillTextRefused(Exception):
    """The model gave no text that may go into a skill."""


def shown_tasks(kind: Kind, tasks: Sequence[Task], feedback: Mapping[str, Sequence[Feedback]]) -> list[Task]:
    """At most half of the tasks with such errors, so that the others can test what is written."""
    erring = [task for task in tasks if any(f.cause in CAUSES[kind] for f in feedback.get(task.name, ()))]
    return erring[::2][:TASKS_SHOWN]


async def propose_prose(
    kind: Kind,
    shown: Sequence[Task],
    tasks: Sequence[Task],
    feedback: Mapping[str, Sequence[Feedback]],
    library: Library,
    chat: Chat,
) -> Proposal | None:
    """None if the model has no advice. Raises SkillTextRefused."""
    skills = library.search(" ".join(task.job.query for task in shown), kind, 3)
    parts = [f"Skill {skill.name}: {skill.description}\n{skill.body}" for skill in skills]
    parts += (describe_errors(task, feedback[task.name]) for task in shown)
    problem = "it did not fit the format"

    def check(reply: SkillText) -> str:
        nonlocal problem
        if not reply.body.strip():
            return ""
        if not is_name(reply.name) or not reply.description.strip():
            problem = "a skill needs a description, and a name of lower-case words joined by hyphens"
        elif reply.name not in (skill.name for skill in skills) and library.get(reply.name):
            problem = f"the name {reply.name} belongs to another skill"
        elif value := gold_value_in(
            f"{reply.name.replace('-', ' ')}\n{reply.description}\n{reply.body}", tasks
        ):
            problem = f"it holds the gold value {value!r}, and a skill must hold no answers"
        else:
            return ""
        return f"Refused: {problem}."

    default = SkillText()
    text = await chat.ask(
        "reflector",
        SkillText,
        task=REFLECT.format(kind=kind, reader=_READERS[kind]),
        data="\n\n".join(parts),
        default=default,
        strong=True,
        check=check,
    )
    if text is default:
        raise SkillTextRefused(f"the text was refused: {problem}")
    if not text.body.strip():
        return None

    def write(target: Library, reason: str, scores: Mapping[str, float]) -> None:
        old = target.get(text.name)
        target.put(text.name, kind, text.description, text.body, old.lessons if old else (), reason, scores)

    return Proposal([text.name], kind, f"A {kind} by a chat model", write, [task.name for task in shown])


def gold_value_in(text: str, tasks: Sequence[Task]) -> str:
    """A gold value that the text states. Those that its job states too are no answers."""
    said = _words(text)
    for task in tasks:
        asked = _words(describe_job(task.job, []))
        truths = {column.name for column in task.job.columns if column.type == "boolean"}
        for value in dict.fromkeys(row[name] for row in task.gold for name in row if name not in truths):
            words = _words(value)
            # One or two letters or digits turn up in any advice.
            if len(words.strip().encode()) > 2 and words in said and words not in asked:
                return value
    return ""


def _words(text: str) -> str:
    """Between spaces, so that only whole words match. In scripts without spaces, each character is one."""
    text = re.sub(r"(?<=\d)[,. '](?=\d{3}\b)", "", unicodedata.normalize("NFKC", text).casefold())
    text = "".join(f" {c} " if unicodedata.east_asian_width(c) == "W" else c for c in text)
    words = re.findall(r"[^\W_]+", text)
    return f" {' '.join(words)} "


def describe_errors(task: Task, feedback: Sequence[Feedback]) -> str:
    """The job, and a few of its errors of each cause."""
    errors = [
        f"- {cause}: {each}"
        for cause, group in by_cause(feedback).items()
        for each in spread(group, ERRORS_SHOWN)
    ]
    job = task.job.redacted()[0]
    return "\n".join([describe_job(job, job.sources), "Errors:", *errors])
