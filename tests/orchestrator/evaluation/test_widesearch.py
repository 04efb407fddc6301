import csv
import json
import sys

import pytest

from orchestrator.evaluation.evaluate import evaluate
from orchestrator.evaluation.judge import judge
from orchestrator.evaluation.score import Miss
from orchestrator.evaluation.task_folders import find_tasks, load_tasks
from orchestrator.evaluation.tasks import Unreadable
from orchestrator.evaluation.widesearch import write_answer
from orchestrator.settings import Settings
from tests.chat_server import ChatServer, Reply, slot
from tests.orchestrator.evaluation.test_evaluate import PEAKS, page
from workers.fetch.settings import WebSettings
from workers.llm.chat import Chat, ChatSettings

EXACT = {"preprocess": ["norm_str"], "metric": ["exact_match"]}
NEAR = {"preprocess": ["extract_number"], "metric": ["number_near"], "criterion": 0.1}
DATE = {"preprocess": ["norm_date"], "metric": ["date_near"]}
JUDGED = {"preprocess": ["norm_str"], "metric": ["llm_judge"], "criterion": "The same person."}


def add_instance(folder, rule, gold, name="ws_1", title="The Value", key_rule=EXACT, **more):
    column = title.lower().replace(" ", "")
    rules = {"unique_columns": ["peak"], "required": ["peak", column]}
    rules["eval_pipeline"] = {"peak": key_rule, column: rule}
    with (folder / "widesearch.jsonl").open("a") as file:
        print(
            json.dumps({"instance_id": name, "query": "Peaks", "evaluation": json.dumps(rules), **more}),
            file=file,
        )
    (folder / "widesearch_gold").mkdir(exist_ok=True)
    with (folder / "widesearch_gold/ws_1.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("Peak", "Unasked", title), *((peak, "x", cell) for peak, cell in gold)])


def test_rules_on_dates_name_the_extra_that_they_need(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "dateparser", None)
    add_instance(tmp_path, DATE, [("K2", "1954")])
    [task] = find_tasks(tmp_path)
    assert "the extra 'widesearch'" in task.reason


def rows(*pairs):
    return [{"Peak": peak, "The Value": value} for peak, value in pairs]


@pytest.mark.parametrize(
    ("rule", "wanted", "right", "wrong"),
    [
        (EXACT, "New York", "**newyork**", "New York City"),
        (EXACT, "NA", None, "none at all"),
        (EXACT, "1.50", "1.5", "1.51"),
        ({"metric": ["in_match"]}, "red, green", "green", None),
        (
            {"metric": ["url_match"]},
            "https://a.example/x",
            "see http://a.example?y",
            "https://www.a.example/x",
        ),
        (NEAR, "1,000 m", "about 1100", "1101"),
        (NEAR, "33.2%", "0.33", "33.2"),
        (NEAR, "-", "unknown", "0"),
        (DATE, "May 19, 2000", "2000-06-19", "2000-06-20"),
        (DATE, "2022年5月", "1 June 2022", "soon"),
    ],
)
def test_each_rule_draws_the_benchmarks_line(tmp_path, rule, wanted, right, wrong):
    add_instance(tmp_path, rule, [("Dom", wanted)])
    [task] = load_tasks(tmp_path)

    assert task.score(rows(("DOM", right))).success
    assert task.score(rows(("Dom", wrong))).item_f1 == 0.5


@pytest.fixture
def climbers(tmp_path):
    add_instance(tmp_path, JUDGED, [("Dom", "J. Davies"), ("Eiger", "C. Almer"), ("Mt Rigi", "Nobody")])
    return load_tasks(tmp_path)[0], rows(("Dom", "John Davies"), ("Eiger", "Someone"), ("Rigi", "nobody"))


async def judged(task, found, answer):
    with ChatServer(answer) as server:
        async with Chat(ChatSettings("openai:scripted", base_url=server.base_url), None) as chat:
            return await judge(task, found, chat)


def test_without_a_model_judged_cells_are_reported_and_earn_nothing(climbers):
    task, found = climbers

    score = task.score(found)

    assert [miss.got for miss in score.unjudged] == ["John Davies", "Someone"]
    assert [miss.kind for miss in score.misses] == ["missing_row", "extra_row"]
    assert score.right_items == 2


async def test_a_model_pairs_keys_and_judges_cells(climbers):
    def answer(request):
        data = json.loads(slot(request, "data"))
        if "found" in data:
            return {"pairs": [{"found": 0, "reference": 0}]}
        return {
            "grades": [{"number": p["number"], "right": "Davies" in p["response"]} for p in data["pairs"]]
        }

    score = await judged(*climbers, answer)

    assert (score.right_rows, score.unjudged) == (2, [])
    assert score.misses == [Miss("wrong_cell", ("Eiger",), "The Value", "Someone", "C. Almer")]


@pytest.mark.parametrize("reply", [{"grades": [{"number": 7, "right": True}]}, Reply("No key", status=401)])
async def test_a_judge_that_fails_leaves_cells_unjudged(climbers, reply):
    score = await judged(*climbers, lambda _: reply)

    assert (len(score.unjudged), score.right_rows) == (2, 0)
    assert "udg" in score.notes[-1]


def test_a_bad_line_is_named_and_the_others_load(tmp_path):
    add_instance(tmp_path, EXACT, [("Dom", "1")], name="../elsewhere")
    add_instance(tmp_path, {"metric": ["vibes"]}, [("Dom", "1")], name="ws_2")
    add_instance(tmp_path, EXACT, [("Dom", "1")])

    outside, unknown, good = find_tasks(tmp_path)

    assert isinstance(outside, Unreadable)
    assert "line 2: evaluation: eval_pipeline: thevalue: metric" in unknown.reason
    assert ([column.name for column in good.job.columns], good.job.key) == (["Peak", "The Value"], ["Peak"])


def read_answer(path):
    """As the benchmark does: the first fenced block, trimmed at each bar, then parsed as CSV."""
    answer = json.loads(path.read_text())
    assert set(answer) == {"instance_id", "response", "messages", "trial_idx"}
    lines = answer["response"].split("```")[1].removeprefix("markdown").strip().split("\n")
    trimmed = ("|".join(map(str.strip, line.split("|"))) for line in lines if set(line) - set("|- :"))
    return [tuple(cells[1:-1]) for cells in csv.reader(trimmed, delimiter="|")]


def test_no_cell_can_break_the_answer_table(tmp_path):
    write_answer(tmp_path, "ws_1", 0, ["Peak", "The Value"], rows(("a|b", '"Big'), ("x\ny", "```")))

    assert read_answer(tmp_path / "rowcall_ws_1_0_response.jsonl")[1:] == [("a|b", '"Big'), ("x y", "``")]


async def test_an_evaluation_runs_the_layout_and_writes_answers(site, tmp_path):
    gold = [(peak, height + 5) for peak, height in PEAKS]
    add_instance(tmp_path, NEAR, gold, title="Height", sources=[site.serve("/", page(PEAKS))])

    result = await evaluate(
        load_tasks(tmp_path), Settings(web=WebSettings(sources_only=True)), tmp_path / "out"
    )

    assert result.average("success") == 1, result.trials[0].error
    answer = read_answer(tmp_path / "out/answers/rowcall_ws_1_0_response.jsonl")
    assert answer == [("Peak", "Height"), *((peak, str(height)) for peak, height in PEAKS)]


PLAIN = {"metric": ["exact_match"]}
URL = {"preprocess": ["norm_str"], "metric": ["url_match"]}


@pytest.mark.parametrize(
    ("rule", "gold", "found", "row_f1", "item_f1"),
    [
        # An empty cell makes floats of a column of integers, in either table.
        (EXACT, "a=2019 b=2020 c=2021", "a=2019 b=2020 c=", 0, 1 / 2),
        (EXACT, "a=2019 b=", "a=2019 b=NA", 1, 1),
        (EXACT, "a=2019 b=", "a=2019 b=7", 0, 1 / 2),
        (EXACT, "a=007 b=1e3", "a=7.0 b=1000", 1, 1),
        # Only exact repeats are dropped, and each spelling of a key is joined.
        (EXACT, "a=1 b=2", "a=9 A=1 a=1", 1 / 2, 3 / 4),
        (URL, "a=https://x.example/", "a=https://x.example/web/https://y.example/", 1, 1),
        ({"metric": ["in_match"]}, "a=finance b=law", "a= b=", 1 / 2, 3 / 4),
        ({"metric": ["number_near"], "criterion": 0}, "a=1 b=", "a=1 b=", 1 / 2, 3 / 4),
        ({"metric": ["exact_match", "in_match"]}, "a=red", "a=re", 0, 1),
        (
            PLAIN,
            "a=_red b=blue",
            "a=_red b=blue",
            1 / 2,
            3 / 4,
        ),  # the answer's cells are trimmed, not the gold's
        (EXACT, "a=1", "a=1 -=-", 1, 1),  # a row of dashes is taken for the rule under the header
        (DATE, "a=2000-05-19", "a=19_mai_2000", 1, 1),
    ],
)
def test_the_figures_are_those_of_the_benchmarks_scorer(tmp_path, rule, gold, found, row_f1, item_f1):
    def pairs(text):
        return [pair.replace("_", " ").split("=") for pair in text.split()]

    add_instance(tmp_path, rule, pairs(gold))
    score = load_tasks(tmp_path)[0].score(rows(*pairs(found)))

    assert (score.row_f1, score.item_f1) == pytest.approx((row_f1, item_f1))


@pytest.mark.parametrize(
    ("key_rule", "rule", "cell", "success"),
    [
        (EXACT, EXACT, "red", True),
        # Two metrics count one cell twice, and an Item F1 above 1 is no success.
        (EXACT, {"metric": ["exact_match", "in_match"]}, "red", False),
        # Equal tables succeed whatever the metrics say, unless a key was aligned.
        ({}, {"metric": ["number_near"], "criterion": 0}, "", True),
        (EXACT, {"metric": ["number_near"], "criterion": 0}, "", False),
    ],
)
def test_success_is_that_of_the_benchmarks_scorer(tmp_path, key_rule, rule, cell, success):
    add_instance(tmp_path, rule, [("a", cell)], key_rule=key_rule)
    assert load_tasks(tmp_path)[0].score(rows(("a", cell))).success == success
