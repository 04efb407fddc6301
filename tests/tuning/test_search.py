"""The split, the space, pruning and the sampler, with no runs."""

from pathlib import Path

from orchestrator.learning.tasks import Task
from orchestrator.learning.tuning.race import Race
from orchestrator.learning.tuning.record import Candidate, Result
from orchestrator.learning.tuning.sampling import draw, importances, suggest
from orchestrator.learning.tuning.space import Space
from orchestrator.learning.tuning.split import split
from orchestrator.settings import Settings
from tests.run.teashop import tea_job
from workers.matching.weights import WEIGHTS
from workers.models.chat_settings import ChatSettings


def tasks_on(*sources):
    jobs = (tea_job([f"http://{each}" for each in some.split()]) for some in sources)
    return [Task(str(number), job, [], Path()) for number, job in enumerate(jobs)]


def names(tasks):
    return "".join(task.name for task in tasks)


def results(**scores):
    return {
        name: Result(item_f1=score, cpu_seconds=9 if name == "slow" else 1) for name, score in scores.items()
    }


def test_tasks_that_share_a_site_stay_together():
    tasks = tasks_on("a.test/1", "b.test", "www.a.test/2 b.test", "c.test", "d.test", "c.test:81")
    for seed in range(5):
        parts = split(tasks, seed)
        assert (names(parts.search), names(parts.test), parts.by) == ("012", "345", "site")
    one_host = tasks_on("a.test/x/1", "a.test/x/2", "a.test/y/1")
    assert split(one_host).by == "task"
    assert (names(split(one_host, depth=1).test), split(one_host, depth=1).by) == ("2", "site")


def test_only_settings_with_an_effect_are_searched_and_weights_come_from_the_matcher(monkeypatch):
    monkeypatch.setitem(WEIGHTS, "new_sign", -9.0)
    space = Space(Settings())
    assert {name.partition(".")[0] for name in space.defaults} == {"exploration", "matching"}
    assert space.profile(space.defaults) == space.base
    drawn = [draw(space, 0, number) for number in range(12)]
    assert all(space.profile(params).matching.weights["new_sign"] < -5 for params in drawn)
    assert {params["exploration.kind"] for params in drawn if "exploration.width" not in params} == {"path"}

    one, two = (Space(Settings(chat=ChatSettings("openai:a", strong))) for strong in (None, "openai:b"))
    assert {"style", "memory.kind", "retrieval.hits", "output_tokens.worker"} < set(one.defaults)
    assert "cascade.stuck_after_steps" in two.defaults.keys() - one.defaults.keys()
    assert len({two.profile(draw(two, 0, number)).style for number in range(20)}) == 3


def test_a_trial_is_pruned_only_when_the_other_tasks_cannot_make_up_for_it():
    best = Candidate(number=0, params={}, results=results(slow=1, steady=1, open=0.5))
    other = Candidate(number=1, params={}, results=results(open=0.8, steady=1))
    race = Race(best, [best, other])
    assert race.order == ["open", "steady", "slow"]
    assert not race.is_hopeless({})
    assert not race.is_hopeless(results(steady=0.7))
    assert race.is_hopeless(results(steady=0.6))
    assert not race.is_hopeless(results(open=0.5, steady=1))
    assert race.is_hopeless(results(open=0.5, steady=0.99))
    assert race.estimate(results(steady=0.6)) < best.total.item_f1


def test_only_a_trial_that_leads_on_the_cheap_tasks_gets_the_dear_one():
    def runs(last, page_reads=10):
        scores = {"a": 1, "b": 1, "c": last}
        return {name: Result(item_f1=f1, cpu_seconds=1, page_reads=page_reads) for name, f1 in scores.items()}

    def race(seconds, heat=0.25):
        best = Candidate(number=0, params={}, results=runs(0.5) | {"dear": Result(cpu_seconds=seconds)})
        return Race(best, [best], heat)

    assert race(40).is_hopeless(runs(0.5))
    assert not race(40).is_hopeless(runs(0.6))
    assert not race(40).is_hopeless(runs(0.5, page_reads=5))
    assert not race(40, heat=1).is_hopeless(runs(0.5))
    assert not race(5).is_hopeless(runs(0.5))


def test_the_search_homes_in_on_the_setting_that_matters_and_names_it():
    space, trials, name = Space(Settings()), [], "matching.leave_empty_below"
    for number in range(40):
        params = suggest(space, trials, 0, number)
        trials.append(Candidate(number=number, params=params, estimate=params[name]))
    assert sum(trial.estimate for trial in trials[-8:]) > sum(trial.estimate for trial in trials[:8])
    assert next(iter(importances(space, trials))) == name
    assert not importances(space, [trial.model_copy(update={"estimate": 1}) for trial in trials])
