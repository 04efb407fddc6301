import asyncio
import json
import threading

import pytest

from orchestrator.evaluation.evaluate import evaluate
from orchestrator.evaluation.task_folders import load_tasks
from orchestrator.run import run_job
from orchestrator.settings import Settings
from tests.orchestrator.evaluation.test_score import rowcall
from workboard.errors import BadInput
from workers.fetch.settings import WebSettings

PEAKS = [("Eiger", 3967), ("Dom", 4545), ("Rigi", 1798), ("Niesen", 2362)]


def page(peaks):
    rows = "".join(f"<tr><td>{name}</td><td>{height}</td></tr>" for name, height in peaks)
    return f"<title>Peaks</title><table><tr><th>Peak</th><th>Height</th></tr>{rows}</table>"


def add_task(folder, source):
    folder.mkdir(parents=True)
    job = {"query": "Peaks", "sources": [source], "columns": ["peak", "height:integer"], "key": ["peak"]}
    (folder / "job.json").write_text(json.dumps(job))
    (folder / "gold.csv").write_text("Peak,Height,Remark\n" + "".join(f"{n},{h},x\n" for n, h in PEAKS))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def settings():
    return Settings(web=WebSettings(sources_only=True))


async def test_repeats_are_independent_and_give_average_and_best(site, settings, tmp_path):
    add_task(tmp_path / "tasks/peaks", site.serve("/", page(PEAKS)))

    def spoil_the_site(_):
        site.serve("/", page([*PEAKS[:3], ("Niesen", 1000)]))

    result = await evaluate(load_tasks(tmp_path / "tasks"), settings, tmp_path / "out", 2, spoil_the_site)

    assert (result.average("row_f1"), result.best("row_f1")) == (0.875, 1)
    assert (result.average("success"), result.best("success")) == (0.5, 1)
    assert [trial.outcome.summary()["recipes_reused"] for trial in result.trials] == [0, 0]
    assert json.loads((tmp_path / "out/runs/peaks/2/score.json").read_text())["misses"][0]["got"] == "1000"
    assert not files(settings.library)


async def test_a_tasks_own_list_is_filled_in(site, settings, tmp_path):
    add_task(tmp_path / "tasks/peaks", site.serve("/", page([*PEAKS, ("Pilatus", 2128)])))
    (tmp_path / "tasks/peaks/rows.csv").write_text("\n".join(["peak", *dict(PEAKS)]))

    result = await evaluate(load_tasks(tmp_path / "tasks"), settings, tmp_path / "out")

    assert result.average("row_f1") == 1


async def test_the_library_is_read_and_left_as_it_was(site, settings, tmp_path):
    add_task(tmp_path / "tasks/peaks", site.serve("/", page(PEAKS)))
    tasks = load_tasks(tmp_path / "tasks")
    await run_job(tasks[0].job, tmp_path / "run", settings)
    before = files(settings.library)

    result = await evaluate(tasks, settings, tmp_path / "out")

    assert result.trials[0].outcome.summary()["recipes_reused"] == 1
    assert files(settings.library) == before


def test_a_failing_task_scores_zero_with_its_reason_and_the_rest_go_on(site, tmp_path):
    for name in ("a-no-gold", "c-good"):
        add_task(tmp_path / name, site.serve("/", page(PEAKS)))
    add_task(tmp_path / "b-no-source", str(tmp_path / "gone.html"))
    (tmp_path / "a-no-gold/gold.csv").unlink()

    result = rowcall("eval", tmp_path, "--sources-only", "--json")

    printed = json.loads(result.stdout)
    assert result.returncode == 3
    assert [task["avg"]["item_f1"] for task in printed["tasks"]] == [0, 0, 1]
    assert printed["avg"]["item_f1"] == pytest.approx(1 / 3)
    assert "gold.csv" in printed["tasks"][0]["runs"][0]["error"]
    assert printed["cost"]["pages_fetched"] >= 1
    with pytest.raises(BadInput, match=r"gold\.csv"):
        load_tasks(tmp_path)


async def test_an_interrupt_ends_the_evaluation_and_keeps_the_finished_tasks(site, settings, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def stall(_):
        asked.set()
        released.wait(20)
        return page(PEAKS)

    for name, source in (("a", site.serve("/a", page(PEAKS))), ("b", site.route("/b", stall))):
        add_task(tmp_path / "tasks" / name, source)
    add_task(tmp_path / "tasks/c", site.url("/a"))
    running = asyncio.create_task(evaluate(load_tasks(tmp_path / "tasks"), settings, tmp_path / "out"))
    await asyncio.to_thread(asked.wait, 20)
    running.cancel()
    result = await running
    released.set()

    assert list(result.by_task) == ["a"]
    assert json.loads((tmp_path / "out/evaluation.json").read_text())["interrupted"]


def test_a_folder_without_tasks_is_refused(tmp_path):
    with pytest.raises(BadInput, match="holds no task"):
        load_tasks(tmp_path)
