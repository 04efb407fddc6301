import pytest

from orchestrator.evaluation.evaluate import run_trial
from orchestrator.evaluation.gold import Gold
from orchestrator.learning.causes import trace_causes
from tests.orchestrator.learning.test_learn import PEAKS, add_task, plain, table

HEIGHTS = [peak[:2] for peak in PEAKS]
PAGE = table(["Peak", "Height"], HEIGHTS)


@pytest.mark.parametrize(
    ("pages", "gold", "cause"),
    [
        ([PAGE], [*HEIGHTS, ("Tödi", 3614)], "page not found"),
        ([PAGE + "<p>Tödi is 3614 m high.</p>"], [*HEIGHTS, ("Tödi", 3614)], "wrong record set"),
        ([PAGE], HEIGHTS[1:], "wrong record set"),
        (
            [table(["Peak", "Height", "Other"], [p[:3] for p in PEAKS])],
            [p[:3:2] for p in PEAKS],
            "wrong field",
        ),
        ([PAGE], [("Eiger North", 1800), *HEIGHTS[1:]], "wrong cut"),
        ([PAGE.replace("Eiger", "Eiger North")], HEIGHTS, "wrong cut"),
        ([PAGE.replace("1800", "1700"), PAGE], HEIGHTS, "wrong merge"),
    ],
    ids=range(7),
)
async def test_each_error_is_traced_to_its_cause(make_site, tmp_path, pages, gold, cause):
    sources = [make_site().serve("/", page) for page in pages]
    task = add_task(tmp_path / "task", sources, ["peak", "height:integer"], gold)

    feedback = trace_causes(task, await run_trial(task, plain(), tmp_path / "run"))

    assert {each.cause for each in feedback} == {cause}


def test_the_examples_span_the_table_and_cover_sparse_columns(tmp_path):
    rows = [(f"row {n}", "rare" if n in (41, 43) else "", n != 58) for n in range(200)]
    gold = Gold(add_task(tmp_path / "task", ["http://127.0.0.1/"], ["name", "note", "open:boolean"], rows))

    chosen = {name for (name,) in gold.sample()}

    assert len(chosen) == 12
    assert chosen >= {"row 0", "row 41", "row 43", "row 58", "row 199"}
