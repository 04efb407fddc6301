import pytest

from orchestrator.tracing.perturb import Perturber
from orchestrator.tracing.why import why
from orchestrator.verify.run import verify
from workboard.errors import BadInput


@pytest.mark.parametrize("stage", ["worker", "board"])
async def test_damage_after_the_page_was_saved_fails_verify(tables, tmp_path, stage):
    trial = await (await Perturber.of(tables, tmp_path)).trial("swapped-digits", stage, 0.1, 0)
    assert trial.comparison.kind == "silent corruption"
    [folder] = tmp_path.glob("swapped*")
    assert {problem.row for problem in verify(folder).problems} == {row.row for row in trial.rows}


async def test_a_value_that_its_list_contradicts_is_doubted_and_the_run_still_verifies(details, tmp_path):
    trial = await (await Perturber.of(details, tmp_path)).trial("swapped-digits", "page", 0.25, 0)
    prices = [row for row in trial.rows if "price" in row.changes]
    assert {row.fate for row in prices} == {"flagged"}
    # Nothing else on the site tells what these should have been.
    assert {row.fate for row in trial.rows if "sku" in row.changes} == {"silent"}
    [folder] = tmp_path.glob("swapped*")
    assert "list" in why(folder, prices[0].row, "price").claims[0]["doubt"]
    assert verify(folder).ok


async def test_a_page_served_with_a_row_missing_is_named(tables, tmp_path):
    trial = await (await Perturber.of(tables, tmp_path)).trial("dropped-rows", "page", 0, 0)
    [row] = trial.rows
    [summary] = tmp_path.glob("dropped*/summary.json")
    assert row.fate == "flagged"
    assert f"{row.url} gave 9 rows" in summary.read_text()


async def test_a_replay_is_seeded_and_leaves_the_run_alone(tables, tmp_path):
    before = {path: path.read_bytes() for path in tables.iterdir()}
    trials = [
        await (await Perturber.of(tables, tmp_path / name)).trial("cut-text", "page", 0.1, seed)
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert trials[0].rows == trials[1].rows != trials[2].rows
    assert {path: path.read_bytes() for path in tables.iterdir()} == before
    with pytest.raises(BadInput, match="not an empty folder"):
        await Perturber.of(tables, tables)
