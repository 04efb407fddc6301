import csv
import json
import re

import pytest

from orchestrator.evaluation.task_folders import load_tasks
from orchestrator.learning.learn import learn
from orchestrator.run import run_job
from orchestrator.settings import Settings
from skills.library import Lesson, Library
from tests.chat_server import ChatServer, slot
from tests.orchestrator.evaluation.test_score import rowcall
from workers.fetch.settings import WebSettings
from workers.llm.chat import ChatSettings

NAMES = ["Eiger", "Dom", "Rigi", "Niesen", "Pilatus", "Titlis", "Bernina", "Jungfrau"]
GUIDES = [
    "Anna Roth",
    "Beat Suter",
    "Cla Caduff",
    "Dora Frei",
    "Emil Graf",
    "Fritz Hug",
    "Gion Item",
    "Hanna Jud",
]
PEAKS = [(name, 1800 + 311 * i, 120 + 17 * i, GUIDES[i]) for i, name in enumerate(NAMES)]


def table(header, rows):
    lines = ["".join(f"<th>{name}</th>" for name in header)]
    lines += ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    return "<title>Peaks</title><table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def cards(style, wrapper="{}"):
    card = '<div class="{0}-card"><h3 class="{0}-a">{1}</h3>'
    rest = '<p class="{0}-b">{2}</p><p class="{0}-c">{3}</p><p class="{0}-d">{4}</p>'
    items = "".join((card + wrapper.format(rest) + "</div>").format(style, *peak) for peak in PEAKS)
    return f"<title>Peaks</title><main>{items}</main>"


def add_task(folder, sources, columns, gold, query="Peaks"):
    folder.mkdir(parents=True)
    names = [column.partition(":")[0] for column in columns]
    job = {"query": query, "sources": sources, "columns": columns, "key": names[:1]}
    (folder / "job.json").write_text(json.dumps(job))
    with (folder / "gold.csv").open("w", newline="") as file:
        csv.writer(file).writerows([names, *gold])
    return load_tasks(folder)[0]


def plain(**more):
    return Settings(web=WebSettings(sources_only=True), **more)


def history(library, name):
    with library.store.locked():
        return library.store.versions(name)


async def test_meaningless_columns_are_learned_and_survive_a_redesign(site, tmp_path):
    gold = [(guide, drop) for _, _, drop, guide in PEAKS]
    task = add_task(tmp_path / "tasks/peaks", [site.serve("/", cards("old"))], ["c0", "c1:integer"], gold)

    done = rowcall("learn", tmp_path / "tasks", "--sources-only", "--json")

    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    (studied,), (change,) = result["tasks"], result["changes"]
    assert studied["before"]["item_f1"] < studied["after"]["item_f1"] == 1
    assert studied["feedback"]
    library = Library(plain().library)
    (version,) = history(library, change["skills"][0])
    assert version.scores["item_f1_before"] < version.scores["item_f1"] == 1
    assert "kept by learn" in version.reason
    assert not any(guide.encode() in content for guide in GUIDES for content in version.files.values())

    outcome = await run_job(task.job, tmp_path / "first", plain())
    assert outcome.merged.table.rows() == gold
    assert (outcome.summary()["recipes_reused"], outcome.summary()["model_calls"]) == (1, 0)

    site.serve("/", cards("new", "<section>{}</section>"))
    outcome = await run_job(task.job, tmp_path / "second", plain())
    assert outcome.merged.table.rows() == gold
    assert outcome.summary()["model_calls"] == 0

    again = await learn([task], plain(), tmp_path / "again")
    assert (len(again.trials), again.decisions) == (1, [])


def labelled_task(folder, site, wanted):
    """The column `size` could be either number, and the gold table says which."""
    source = site.serve("/", table(["Peak", "Size class", "Zeta", "Guide"], PEAKS))
    return add_task(
        folder, [source], ["peak", "size:integer"], [(p[0], p[wanted]) for p in PEAKS], folder.name
    )


async def test_a_label_lesson_carries_over_to_a_site_that_was_never_seen(make_site, tmp_path):
    *tasks, unseen = (labelled_task(tmp_path / name, make_site(), 2) for name in "abc")

    learning = await learn(tasks, plain(), tmp_path / "out")

    assert [each.cause for each in learning.tasks["a"].feedback] == ["wrong field"] * len(PEAKS)
    assert Library(plain().library).lessons() == [Lesson("size", "Zeta", 1)]
    outcome = await run_job(unseen.job, tmp_path / "run", plain())
    assert unseen.score(outcome.merged.table.to_dicts()).success


async def test_a_harmful_lesson_is_rejected_even_where_a_recipe_would_hide_the_harm(make_site, tmp_path):
    tasks = [labelled_task(tmp_path / "a", make_site(), 2), labelled_task(tmp_path / "b", make_site(), 1)]
    await run_job(tasks[1].job, tmp_path / "run", plain())

    learning = await learn(tasks, plain(), tmp_path / "out")

    *_, lesson, recipe = learning.decisions
    assert (lesson.kept, recipe.kept) == (False, True)
    assert lesson.reason.startswith("it harms b")
    assert not Library(plain().library).lessons()
    assert all(task.after.score.success for task in learning.tasks.values())


def two_source_task(folder, site):
    halves = [[peak[:2] for peak in PEAKS[:4]], [peak[:2] for peak in PEAKS[4:]]]
    sources = [site.serve(f"/{n}/", table(["Peak", "Height"], half)) for n, half in enumerate(halves)]
    return add_task(
        folder, sources, ["peak", "height:integer"], halves[0] + halves[1], f"Peaks {folder.name}"
    )


def model(advice, harmed=None):
    """Plans the first source only, unless its guidance says otherwise."""

    def answer(request):
        task, brief = slot(request, "task"), slot(request, "brief")
        if "Write one strategy" in task:
            return {"name": "every-source", "description": "Peaks from several sources.", "body": advice}
        if task.startswith("You plan"):
            sources = brief.split("Sources: ")[1].splitlines()[0].split(", ")
            advised = advice in slot(request, "guidance")
            count = 1 + (advised != (f"Peaks {harmed}" in brief))
            return {"subtasks": [{"goal": "Read the peaks", "source": source} for source in sources[:count]]}
        return {"action": "apply", "then_finish": True} if task.startswith("You are a worker") else {}

    return ChatServer(answer)


@pytest.mark.parametrize(
    ("advice", "harmed", "reason"),
    [
        ("Plan a subtask for each source.", None, "Item F1 0.667 to 1.000 on a"),
        ("Plan a subtask for each source.", "b", "it harms b"),
        ("Plan for each source, until you see 3,044.", None, "gold value '3044'"),
    ],
)
async def test_a_written_strategy_is_kept_only_if_harmless_and_free_of_answers(
    make_site, tmp_path, advice, harmed, reason
):
    tasks = [two_source_task(tmp_path / name, make_site()) for name in "ab"]
    with model(advice, harmed) as server:
        settings = plain(chat=ChatSettings(model="openai:scripted", base_url=server.base_url))
        learning = await learn(tasks, settings, tmp_path / "out")

    assert {each.cause for each in learning.tasks["a"].feedback} == {"never planned"}
    decision = next(each for each in learning.decisions if each.kind == "strategy")
    assert reason in decision.reason
    assert (
        decision.kept == reason.startswith("Item") == bool(history(Library(settings.library), "every-source"))
    )
    assert not any("Peaks b" in request for request in server.requests if "Write one" in request)
    told = any(re.search(r"\bRefused: it holds the gold value", request) for request in server.requests)
    assert told == ("gold value" in reason)


async def test_a_spent_budget_stops_learning_and_changes_nothing(make_site, tmp_path):
    tasks = [labelled_task(tmp_path / name, make_site(), 2) for name in "ab"]

    learning = await learn(tasks, Settings(web=WebSettings(sources_only=True, max_pages=1)), tmp_path / "out")

    assert "page budget" in learning.stopped
    assert not [skill for skill in Library(plain().library).all() if not skill.bundled]


async def test_a_site_that_refuses_is_a_failure_and_teaches_nothing(site, tmp_path):
    task = add_task(tmp_path / "a", [site.serve("/", "No", status=403)], ["peak"], [["Eiger"]])

    learning = await learn([task], plain(), tmp_path / "out")

    assert "403" in learning.tasks["a"].before.error
    assert (len(learning.trials), learning.decisions) == (1, [])
