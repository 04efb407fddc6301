"""No sequence of garbage, cut or invented replies crashes a run or puts an unsupported value in the table."""

import json
import os
import random
from html import unescape
from typing import get_args

import pytest

from skills.profile import Cascade, Profile
from tests import teashop as shop
from tests.chat_server import ChatServer, Reply
from tests.running import assert_gives
from tests.teashop import tea_job, teas
from tests.workers.agent.scripts import Model, apply, plan, quote, role_of, run_with, table_recipe
from tests.workers.extract.wild import wild_recipe
from workboard.job.conditions import Comparison, Operation
from workers.agent.steps import Action

TEAS = teas(8)
NAMES = ["name", "origin", "price"]
INVENTED = ["Unicorn Blend", "Atlantis", "987654"]
GARBAGE = ["", "null", "[]", "{}", "Sure!", "\x00", '{"action": 7}', "[" * 2000, '{"action": "rm"}', "1e999"]
PROFILE = Profile(steps=12, rounds=2, cascade=Cascade(embedded_first=False))


class Wild:
    def __init__(self, seed, source, urls):
        self.dice, self.source, self.urls = random.Random(seed), source, urls

    def __call__(self, request):
        pick = self.dice.choice
        text = json.dumps(getattr(self, role_of(request))())
        cut = text[: self.dice.randrange(len(text))]
        faults = [pick(GARBAGE), cut, Reply(cut, finish="length"), Reply(refusal="No.")]
        return pick(faults) if self.dice.random() < 0.15 else text

    def name(self):
        return self.dice.choice(NAMES * 6 + ["extra", "", "NAME", "^.*$", "row"])

    def words(self):
        tea = self.dice.choice(TEAS)
        odd = ["", " ", "(", "\\", "\ud800", "\x00", '"*', "a" * 3000, "-1", "NaN"]
        return self.dice.choice([tea.name, tea.origin, f"{tea.price:.2f}"] * 3 + INVENTED + odd)

    def subtasks(self):
        # One at a time, so that a seed always gives the same run.
        pick = self.dice.choice
        return [
            {"goal": self.words(), "source": pick(["", self.source]), "columns": pick([[], [self.name()]])}
        ]

    def planner(self):
        pick = self.dice.choice
        shapings = [
            {"where": [{"column": self.name(), "op": pick(get_args(Comparison)), "value": self.words()}]},
            {"compute": [{"name": self.name(), "op": pick(get_args(Operation)), "of": [self.name(), "0"]}]},
            {"sort": [self.name()], "limit": pick([0, 3, 10**30]), "limit_per": [self.name()]},
            {"prefer": [pick(self.urls)], "found_on": [pick(self.urls)]},
        ]
        columns = [{"name": self.name(), "type": pick(["text", "date"])} for _ in range(pick([0, 1, 2]))]
        shaping = pick([{}, pick(shapings)])
        return {"strategy": self.words(), "columns": columns, "shaping": shaping, "subtasks": self.subtasks()}

    def reviewer(self):
        return {"verdict": self.words(), "subtasks": self.subtasks()}

    def judge(self):
        return {"claims": [self.dice.randrange(-2, 5) for _ in range(self.dice.randrange(4))]}

    def worker(self):
        pick = self.dice.choice
        url = pick([self.source, pick(self.urls)])
        cited = [
            {name: (value := self.words(), pick([value, self.words()])) for name in ("name", self.name())}
            for _ in range(3)
        ]
        return quote(url, *cited) | {
            "thought": self.words(),
            "action": pick([*get_args(Action), *["apply", "try", "quote"] * 4]),
            "part": pick([1, 1, 0, -5, 10**20]),
            "text": self.words(),
            "queries": [self.words() for _ in range(pick([0, 1, 3]))],
            "recipe": pick([None, table_recipe(url), *[wild_recipe(self.dice, [url], NAMES)] * 4]),
        }


@pytest.mark.parametrize("seed", range(int(os.getenv("ROWCALL_TEST_SEEDS", "7"))))
def test_wild_replies_crash_nothing_and_invent_nothing(site, tmp_path, seed):
    source = shop.serve_details(site, TEAS, size=4, above=shop.price_list(TEAS) + shop.cards(TEAS))
    data = site.serve(
        "/data", json.dumps({"items": [t._asdict() for t in TEAS]}), content_type="application/json"
    )
    urls = [site.url(path) for path in (TEAS[0].path, "/gone", "/\x00", "/ü ö", "/\ud800", "/teas#x")]
    served = " ".join(unescape(answer(None)[0]) for answer in site.routes.values())

    with ChatServer(Wild(seed, source, [*urls, data, "", "http://[", "http://"])) as model:
        outcome = run_with(model, tea_job(source), tmp_path, profile=PROFILE)
        resumed = run_with(model, tea_job(source), tmp_path, profile=PROFILE)

    for merged in (outcome.merged, resumed.merged):
        assert merged.table.columns[:3] == NAMES
        assert not any(word in str(merged.table.rows()) for word in INVENTED)
        cited = set(merged.evidence.select("row", "column").rows())
        for index, row in enumerate(merged.table.select(NAMES).rows(named=True)):
            assert all((index, name) in cited for name in NAMES if row[name] is not None)
        for text in merged.evidence["text"]:
            is_ours = text in ("true", "false") or text in source or site.host in text
            assert is_ours or all(word in served + str(urls) + data for word in text.split())


@pytest.mark.parametrize("action", ["try", "apply"])
def test_a_pattern_that_never_ends_fails_its_step_only(site, tmp_path, action):
    source = shop.serve_list(site, TEAS, above=f'<a href="/{"a" * 60}!">Offers</a>')
    slow = table_recipe(source) | {"route": [{"links": "a", "address": "(a|aa)+$"}]}
    steps = [{"action": action, "recipe": slow}, {"action": "discard"}, apply(table_recipe(source))]
    with Model(plan("Teas"), {"Teas": steps}) as model:
        assert_gives(run_with(model, tea_job(source), tmp_path), TEAS)
    assert "took more than" in model.asked("worker")[1]
