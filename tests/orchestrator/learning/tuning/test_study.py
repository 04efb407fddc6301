import json
import subprocess
from dataclasses import replace

import optuna
import pytest
from click.testing import CliRunner

from orchestrator.evaluation.evaluate import evaluate
from orchestrator.evaluation.task_folders import load_tasks
from orchestrator.learning.tuning import runner
from orchestrator.learning.tuning.study import Plan, tune
from orchestrator.settings import Settings, load_profile
from rowcall.cli import commands
from skills.library import Library
from skills.profile import Exploration, Profile
from tests import teashop as shop
from tests.orchestrator.learning.tuning.shops import TEAS, add_shops, add_task
from tests.running import COMMAND
from workboard.errors import BadInput, RowcallError
from workers.fetch.settings import WebSettings

QUICK = Plan(trials=2, random_profiles=0)


def plain(**more):
    return Settings(WebSettings(sources_only=True, browser="never", retries=0), **more)


async def test_a_better_profile_is_found_tested_on_another_site_and_reproduced_by_eval(make_site, tmp_path):
    sites = [make_site(), make_site()]
    for number, site in enumerate(sites):
        shop.serve_list(site, TEAS, size=len(TEAS))
        add_task(tmp_path / f"tasks/<b>shop{number}", shop.serve_home(site, ("/teas", "All our teas")))
    tasks = load_tasks(tmp_path / "tasks")
    # This scout never leaves the home page.
    settings = plain(profile=Profile(exploration=Exploration(trials=1)))
    summary = await tune(tasks, settings, Plan(trials=4, random_profiles=1), tmp_path / "study")
    assert (summary["trials"], summary["test_default"], summary["test_best"]) == (4, 0, 1)
    assert "beats the default on sites that it was not searched on" in summary["verdict"]
    assert summary["test"]["best"]["page_reads"] > summary["test"]["default"]["page_reads"] > 0
    assert [site.requests.count("/") for site in sites] == [2, 2]  # it gave the default nothing
    assert summary["front"][-1] == summary["best_trial"]
    assert [site.requests.count("/teas") for site in sites] == [1, 1]
    assert not Library(settings.library).all("site")

    best = replace(settings, profile=load_profile(tmp_path / "study/best.yaml"))
    assert (await evaluate(tasks, best, tmp_path / "again")).average("item_f1") == 1
    page = (tmp_path / "study/study.html").read_text()
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 2
    assert "&lt;b&gt;shop0" in page
    assert not any(markup in page for markup in ("<b>", "<script", "href="))


def test_a_killed_study_resumes_and_repeats_nothing(make_site, tmp_path, rowcall_home):
    sites = add_shops(tmp_path / "tasks", make_site, 2)
    line = ["tune", str(tmp_path / "tasks"), "--sources-only", "--random", "1", "--json", "--trials"]
    with subprocess.Popen([COMMAND, *line, "500"], stderr=subprocess.PIPE, text=True) as process:
        assert any(said.startswith("Trial 1:") for said in process.stderr)
        assert "another process" in str(CliRunner().invoke(commands, [*line, "3"]).exception)
        process.kill()
    (saved,) = rowcall_home.glob("studies/*/study.db")
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{saved}")
    before = study.trials
    result = CliRunner().invoke(commands, [*line, str(len(before) + 1)], catch_exceptions=False)
    summary = json.loads(result.stdout)
    assert (result.exit_code, summary["trials"], summary["test_default"]) == (0, len(before) + 1, 1)
    assert study.trials[:2] == before[:2]
    assert summary["spent"]["runs"] - summary["trials"] in (2, 3)  # the kill may cost the run under way
    assert [site.requests.count("/teas") for site in sites] == [1, 1]


async def test_one_task_is_tuned_with_a_warning_and_another_study_is_refused_its_folder(make_site, tmp_path):
    add_shops(tmp_path / "tasks", make_site, 1)
    tasks = load_tasks(tmp_path / "tasks")
    summary = await tune(tasks, plain(), QUICK, tmp_path / "study")
    assert (summary["best_trial"], summary["test_best"], summary["spent"]["runs"]) == (0, 1, 2)
    assert "cannot confirm" in summary["notes"][0]
    (tmp_path / "study/best.yaml").write_text("# mine\n")
    assert "best.edited-1.yaml" in (await tune(tasks, plain(), QUICK, tmp_path / "study"))["notes"][0]
    assert [path.read_text() for path in (tmp_path / "study").rglob("*.edited-*")] == ["# mine\n"]
    assert load_profile(tmp_path / "study/best.yaml") == Profile()
    with pytest.raises(BadInput, match="other starting settings"):
        await tune(tasks, plain(profile=Profile(steps=3)), QUICK, tmp_path / "study")
    with pytest.raises(BadInput, match="holds no study"):
        await tune(tasks, plain(), QUICK, tmp_path / "tasks")


async def test_spent_seconds_stay_spent_and_an_unfinished_test_gives_no_figure(make_site, tmp_path):
    add_shops(tmp_path / "tasks", make_site, 2)
    tasks = load_tasks(tmp_path / "tasks")
    cut = await tune(tasks, plain(), replace(QUICK, seconds=0.001), tmp_path / "study")
    assert (cut["trials"], cut["test_default"], cut["test_best"]) == (0, None, None)
    assert "seconds ran out" in cut["stopped"]
    whole = await tune(tasks, plain(), QUICK, tmp_path / "study")
    more = replace(QUICK, trials=50, seconds=whole["spent"]["seconds"])
    assert (await tune(tasks, plain(), more, tmp_path / "study"))["trials"] == whole["trials"] == 2


async def test_a_site_that_is_down_is_no_score_and_is_tried_again(site, tmp_path):
    add_task(tmp_path / "tasks/shop", site.url("/teas"))
    tasks = load_tasks(tmp_path / "tasks")
    with pytest.raises(RowcallError, match="No page could be opened"):
        await tune(tasks, plain(), QUICK, tmp_path / "study")
    shop.serve_list(site, TEAS, size=len(TEAS))
    assert (await tune(tasks, plain(), QUICK, tmp_path / "study"))["test_default"] == 1


async def test_a_trial_that_takes_too_much_cpu_is_pruned_and_never_the_best(make_site, tmp_path, monkeypatch):
    add_shops(tmp_path / "tasks", make_site, 2)
    monkeypatch.setattr(runner, "SLOW_FACTOR", 0)
    monkeypatch.setattr(runner, "SLOW_FLOOR", 0)
    summary = await tune(load_tasks(tmp_path / "tasks"), plain(), QUICK, tmp_path / "study")
    assert (summary["pruned_trials"], summary["best_trial"], summary["stopped"]) == (1, 0, None)
    assert [summary["history"][1]["too_slow_on"]] == summary["split"]["search"]


@pytest.mark.parametrize(("heat", "tasks_run"), [(0.25, 1), (1, 2)])
async def test_a_trial_that_falls_behind_is_spared_its_other_tasks(make_site, tmp_path, heat, tasks_run):
    for number in range(3):
        site = make_site()
        shop.serve_list(site, TEAS[:4])
        add_task(tmp_path / f"tasks/{number}", shop.serve_home(site, ("/teas", "All our teas")), TEAS[:4])
    settings = plain(profile=Profile(exploration=Exploration(trials=2)))
    plan = replace(QUICK, heat=heat, seed=10)

    summary = await tune(load_tasks(tmp_path / "tasks"), settings, plan, tmp_path / "what? 100%25")

    _, trial = summary["history"]
    assert trial["params"]["exploration.trials"] == 1, "this seed should keep the scout on the home page"
    assert (trial["tasks_run"], summary["pruned_trials"], summary["best_trial"]) == (tasks_run, heat < 1, 0)


async def test_a_damaged_study_is_named_and_left_alone(make_site, tmp_path):
    add_shops(tmp_path / "tasks", make_site, 1)
    (tmp_path / "study").mkdir()
    (tmp_path / "study/study.db").write_text("not a database")
    with pytest.raises(BadInput, match="damaged"):
        await tune(load_tasks(tmp_path / "tasks"), plain(), QUICK, tmp_path / "study")
    assert (tmp_path / "study/study.db").read_text() == "not a database"
