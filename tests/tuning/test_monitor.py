import json

from click.testing import CliRunner

from benchmarks.fit_monitor import Moment, compare, main, moments
from orchestrator.learning.tasks import load_tasks
from skills.profile import Cascade
from tests.agent.scripts import FINISH, Model, apply, plan, run_with, table_recipe
from tests.tuning.shops import add_shops


def record(task, folder, **workers):
    with Model(plan(*workers), workers) as model:
        run_with(model, task.job, folder)
    return folder


def wandering(source):
    """Rows with no right key, three fruitless steps of which one is a repeat, and then the right rows."""
    wrong = table_recipe(source)
    wrong["layouts"][0]["readings"][0]["place"]["name"] = "Origin"
    looks = [{"action": "find", "url": source, "text": text} for text in ("tea", "tea", "price")]
    return [
        {"action": "open", "url": source},
        apply(wrong, False),
        *looks,
        apply(table_recipe(source), False),
        FINISH,
    ]


def test_gold_decides_which_steps_were_stuck_and_each_worker_answers_for_its_own_rows(make_site, tmp_path):
    add_shops(tmp_path / "tasks", make_site, 1)
    (task,) = load_tasks(tmp_path / "tasks")
    source = task.job.sources[0]
    run = record(task, tmp_path / "run", Wander=wandering(source), Direct=[apply(table_recipe(source))])
    found = list(moments(run, task, 2, Cascade()))
    assert [moment.is_stuck for moment in found] == [True, True, True, False, False, False]
    assert [moment.rule for moment in found] == [False, False, False, True, False, False]
    assert [moment.signs["has_rows"] for moment in found[:2]] == [False, True]


def test_the_command_reports_both_monitors_and_names_no_winner_on_a_few_steps(make_site, tmp_path):
    add_shops(tmp_path / "tasks", make_site, 2)
    line, results = [str(tmp_path / "tasks"), str(tmp_path / "runs"), "--horizon", "2", "--json"], []
    for number, task in enumerate(load_tasks(tmp_path / "tasks")):
        record(task, tmp_path / "runs" / str(number), Wander=wandering(task.job.sources[0]))
        results.append(CliRunner().invoke(main, line, catch_exceptions=False))
    assert "on at least two" in results[0].stderr
    result = json.loads(results[1].stdout)
    assert (result["steps"], result["stuck_steps"]) == (12, 6)
    assert result["monitors"]["rule"] == {"precision": 0, "recall": 0, "f1": 0, "alarms": 2}
    assert result["monitors"]["learned"]["f1"] == 1
    assert result["verdict"].startswith("No winner")


def test_a_sign_must_carry_over_to_other_sites_to_win():
    def verdict(sign_of):
        found = [
            Moment(str(site), sign_of(site, is_stuck), is_stuck and step < 12, is_stuck)
            for site in range(5)
            for step in range(20)
            for is_stuck in [step % 4 == 0]
        ]
        return compare(found, [[str(site)] for site in range(5)])["verdict"]

    assert verdict(lambda _, is_stuck: {"all": is_stuck}) == "The learned monitor wins."
    local = verdict(lambda site, is_stuck: {str(each): is_stuck and each == site for each in range(5)})
    assert local == "The fixed rule wins."
