from click.testing import CliRunner

from benchmarks.ablation import main
from tests.agent.scripts import Model, apply, plan, table_recipe
from tests.chat_server import slot
from tests.tuning.shops import add_shops


def ablate(tmp_path, *arguments):
    line = [tmp_path / "tasks", "--out", tmp_path / "out", "--sources-only", *arguments]
    return CliRunner().invoke(main, list(map(str, line)), catch_exceptions=False)


def table(result):
    lines = [line.strip("| ").split(" | ") for line in result.stdout.splitlines() if line.startswith("| ")]
    return {name: cells for name, *cells in lines[1:]}


def test_without_a_chat_model_only_variants_with_an_effect_are_run_and_only_once(make_site, tmp_path):
    (site,) = add_shops(tmp_path / "tasks", make_site, 1)
    first = ablate(tmp_path)
    assert list(table(first)) == ["default", "no-worker-skills", "exploration-path", "exploration-combine"]
    assert table(first)["default"][:5] == ["1.000", "1.000", "0", "0", "1"]
    assert "no-board, no effect without a chat model" in first.stdout
    assert (tmp_path / "out/exploration-path/runs/shop-0/1/table.csv").exists()
    site.clear()
    assert ablate(tmp_path).stdout == first.stdout
    assert not site.requests
    assert "other tasks, models or settings" in ablate(tmp_path, "--repeats", 2).stderr


def test_each_line_names_the_model_that_it_used(make_site, tmp_path):
    (site,) = add_shops(tmp_path / "tasks", make_site, 1)
    with Model(plan("Teas"), {"Teas": [apply(table_recipe(site.url("/teas")))]}) as model:
        chat = ["--model", "openai:small", "--strong-model", "openai:large", "--base-url", model.base_url]
        lines = table(ablate(tmp_path, *chat, "--variant", "no-cascade"))
        assert {body["model"] for body in model.bodies} == {"large"}
        assert lines["no-cascade"][2] == str(len(model.requests))
        lines |= table(ablate(tmp_path, *chat, "--variant", "no-strategies"))
    assert [cells[-1] for cells in lines.values()] == ["openai:large", "openai:small + openai:large"]
    assert [bool(slot(request, "guidance")) for request in model.asked("planner")] == [True, False]
