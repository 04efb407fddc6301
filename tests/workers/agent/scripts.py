"""Runs under a scripted model."""

import re

from skills.profile import Cascade, Profile
from tests.chat_server import ChatServer, in_turn, slot
from tests.running import run
from workers.llm.chat_settings import ChatSettings

FINISH = {"action": "finish", "text": "Done."}
UNAIDED = Profile(cascade=Cascade(embedded_first=False))


def role_of(request):
    openings = {
        "You plan": "planner",
        "You are a worker": "worker",
        "Workers have": "reviewer",
        "Sources": "judge",
    }
    return next(role for opening, role in openings.items() if slot(request, "task").startswith(opening))


class Model(ChatServer):
    """`workers` has a script for each subtask's goal. A script is a function, or a list of replies."""

    def __init__(self, plan, workers, reviews=({},), verdicts=({},)):
        scripts = {"planner": [plan], "reviewer": reviews, "judge": verdicts, **workers}
        self._scripts = {name: each if callable(each) else in_turn(*each) for name, each in scripts.items()}
        super().__init__(self._reply)

    def _reply(self, request):
        goal = re.search("Your subtask: (.*)", slot(request, "brief"))
        return self._scripts[goal[1] if goal else role_of(request)](request)

    def asked(self, role):
        return [request for request in self.requests if role_of(request) == role]


def run_with(model, job, folder, chat=None, profile=UNAIDED, **settings):
    chat = ChatSettings("openai:small", base_url=model.base_url, **(chat or {}))
    return run(job, folder, chat=chat, profile=profile, **settings)


def plan(*subtasks, **fields):
    return {"subtasks": [{"goal": each} if isinstance(each, str) else each for each in subtasks], **fields}


def table_recipe(source, **headers):
    headers = headers or {"name": "Name", "origin": "Origin", "price": "Price"}
    readings = [
        {"column": column, "place": {"kind": "cell", "name": name}} for column, name in headers.items()
    ]
    records = {"kind": "table", "headers": list(headers.values())}
    return {"start": [source], "layouts": [{"records": records, "readings": readings}]}


def apply(recipe, then_finish=True):
    return {"action": "apply", "recipe": recipe, "then_finish": then_finish}


def quote(url, *rows):
    """Each row maps a column to its value and quote."""
    cells = ([{"column": c, "value": v, "quote": q} for c, (v, q) in row.items()] for row in rows)
    return {"action": "quote", "url": url, "rows": [{"cells": each} for each in cells]}
