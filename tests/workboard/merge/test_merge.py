import random
from datetime import date

import polars as pl
import pytest

from tests.workboard.making import Reading, job, merged, page, peak
from workboard.board import Board
from workboard.claims import Claim
from workboard.job import Job
from workboard.merge.cells import NO_KEY, merge

A, B, C = (f"https://{host}.example/list" for host in "abc")


def test_the_table_is_typed_and_every_filled_cell_has_evidence(tmp_path):
    types = {"row": "text", "line": "integer", "value": "number", "^on$": "date", "*": "boolean", "to": "url"}
    row = dict(zip(types, ["K2", "8,611", "-1.5", "31 July 1954", "yes", A], strict=True))
    row["line"] = Claim("line", "8,611", "Height: 8,611 m", B)

    result = merged(tmp_path, job(["row"], **types), page(A, row, {"row": "Lhotse"}))

    assert result.table.columns == list(types)
    assert result.table.rows() == [("K2", 8611, -1.5, date(1954, 7, 31), True, A), ("Lhotse", *[None] * 5)]
    assert result.evidence.select("row", "column").rows() == [*((0, name) for name in types), (1, "row")]
    assert result.evidence.row(1, named=True) == {
        "row": 0,
        "column": "line",
        "url": B,
        "quote": "Height: 8,611 m",
        "text": "8,611",
        "recipe": "recipe",
        "worker": "w",
        "subtask": "s",
        "doubt": "",
        "status": "chosen",
        "place": "",
    }
    assert result.fill_rate["line"] == 0.5


@pytest.mark.parametrize("the_job", [job(), job(key=()), Job(query="Peaks")])
def test_a_run_that_found_nothing_gives_an_empty_table(tmp_path, the_job):
    result = merged(tmp_path, the_job, page(A))
    assert result.table.columns == [column.name for column in the_job.columns]
    assert (result.table.height, result.evidence.height, result.rejected.height) == (0, 0, 0)
    assert result.evidence.schema["url"] == result.evidence.schema["status"] == pl.String


def test_rejected_values_are_kept_with_their_reasons(tmp_path):
    invented = {"name": "K2", "height": Claim("height", "9000", "8611 m", A), "age": "old"}
    reflowed = {"name": Claim("name", "Cho Oyu", "Peak: Cho\n  Oyu", A), "height": "very tall"}

    result = merged(tmp_path, job(), page(A, invented, reflowed))

    assert result.table.rows() == [("K2", None), ("Cho Oyu", None)]
    reasons = dict(result.rejected.select("text", "reason").rows())
    assert reasons.pop("very tall")
    assert reasons == {"9000": "the value is not in its quote", "old": "the job has no such column"}


def test_each_host_keeps_its_own_number_convention(tmp_path):
    result = merged(
        tmp_path,
        job(name="text", height="number"),
        page(A, peak("a", "1.234")),
        page(A + "2", peak("b", "2,5")),
        page(B, peak("c", "1.234"), peak("d", "2.5")),
    )
    assert result.table["height"].to_list() == [1234, 2.5, 1.234, 2.5]


def test_the_result_does_not_depend_on_arrival_order(tmp_path):
    chance = random.Random(7)
    pages = [
        page(
            f"{host}{number}",
            *(peak(f"p{chance.randrange(40)}", chance.randrange(3)) for _ in range(5)),
            subtask=subtask,
            position=(number,),
        )
        for subtask, host in (("z", A), ("y", B), ("unplanned", C))
        for number in range(12)
    ]
    in_order = list(dict.fromkeys(row[0].text for one in pages for row in one.rows))
    results = []
    for attempt in range(3):
        chance.shuffle(pages)
        with Board.open(tmp_path / str(attempt), job()) as board:
            board.plan(Reading(id="z"))
            board.plan(Reading(id="y"))
            board.add("w", pages)
            results.append(merge(board))
    assert results[0].table["name"].to_list() == in_order
    assert results[0].evidence.height == 36 * 5 * 2
    assert all(r.table.equals(results[0].table) and r.evidence.equals(results[0].evidence) for r in results)


@pytest.mark.parametrize(
    ("prefer", "winner"),
    [
        ((), 2),
        (["a.example"], 1),
        (["https://www.a.example/"], 1),
        (["https://a.example/li", "b.example"], 1),
        (["b.example", "a.example"], 2),
        (["https://a.example/other", "a.exam"], 2),
    ],
)
def test_preference_then_agreement_among_hosts_settles_a_conflict(tmp_path, prefer, winner):
    repeated = [page(f"{A}{number}", peak("K2", 1)) for number in range(3)]
    result = merged(tmp_path, job(), *repeated, page(B, peak("K2", 2)), page(C, peak("K2", 2)), prefer=prefer)

    assert result.table.rows() == [("K2", winner)]
    assert result.conflicts == 1
    heights = result.evidence.filter(column="height")
    assert heights.height == 5
    assert heights.filter(status="chosen")["text"].to_list() == [str(winner)]
    assert set(heights.filter(status="conflict")["text"]) == {str(3 - winner)}


def test_an_undoubted_claim_wins_and_then_the_first(tmp_path):
    unsure = {"height": Claim("height", "1", "1", A, doubt="weak match")}
    result = merged(
        tmp_path,
        job(),
        page(A, {"name": "K2", **unsure}, {"name": "Lhotse", **unsure}),
        page(B, peak("K2", 2)),
        page(C, peak("K2", 3)),
    )
    assert result.table.rows() == [("K2", 2), ("Lhotse", 1)]
    assert result.doubtful == 1


def test_keys_are_compared_as_typed_values(tmp_path):
    pages = page(A, peak("K2", "8,611")), page(A + "2", {"height": "8611"})
    assert merged(tmp_path, job(["height"]), *pages).table.rows() == [("K2", 8611)]


def test_case_matters_within_one_source_and_spacing_does_not(tmp_path):
    result = merged(tmp_path, job(), page(A, peak("a b"), peak("A B")), page(A + "2", peak(" a\n b", 1)))
    assert result.table.rows() == [("a b", 1), ("A B", None)]


@pytest.mark.parametrize(
    ("one", "other", "rows"),
    [
        ("São Tomé", "SAO  TOME", 1),
        ("St. John's", "St Johns", 1),
        ("F-16", "F 16", 1),
        ("1914–1918", "1914 - 1918", 1),
        ("C", "C++", 2),
        ("C", "C#", 2),
        ("A", "A-", 2),
        ("Part 1", "Part 2", 2),
        ("1.5", "15", 2),
        ("-5", "5", 2),
        ("10²", "102", 2),
        ("かき", "かぎ", 2),
        ("!!!", "...!", 2),
    ],
)
def test_spellings_meet_across_hosts_and_different_things_do_not(tmp_path, one, other, rows):
    result = merged(tmp_path, job(), page(A, peak(one)), page(B, peak(other, 1)))
    assert (result.table.height, result.table["name"][0], result.conflicts) == (rows, one, 0)


def test_an_ambiguous_spelling_joins_neither_candidate(tmp_path):
    pages = page(A, peak("Polish"), peak("polish")), page(B, peak("POLISH", 1)), page(C, peak("polish", 2))
    assert merged(tmp_path, job(), *pages).table.rows() == [("Polish", None), ("polish", 2), ("POLISH", 1)]


def test_addresses_that_differ_in_case_stay_apart(tmp_path):
    pages = page(A, {"name": C + "/x"}), page(B, {"name": C + "/X"})
    assert merged(tmp_path, job(name="url"), *pages).table.height == 2


def test_two_local_files_are_two_sources(tmp_path):
    files = [tmp_path / "a b.csv", tmp_path / "c.csv"]
    the_job = job(name="text", height="number").model_copy(update={"sources": list(map(str, files))})
    one = page(files[0].as_uri(), peak("a", "1.234"), peak("b", "2,5"))
    other = page(files[1].as_uri(), peak("A", "1,234"), peak("d", "2.5"))
    result = merged(tmp_path / "run", the_job, one, other)
    assert (result.table.rows(), result.conflicts) == ([("a", 1234), ("b", 2.5), ("d", 2.5)], 0)


def test_a_row_with_no_key_is_kept_among_the_rejected(tmp_path):
    result = merged(tmp_path, job(), page(A, peak("", 1), peak("K2", 2), peak(" ", 3)))
    assert (result.table.rows(), result.keyless_rows) == ([("K2", 2)], 2)
    assert result.rejected.select("text", "reason").rows() == [("1", NO_KEY), ("3", NO_KEY)]


def test_a_key_may_be_partly_empty(tmp_path):
    pages = page(A, peak("K2"), peak("K2", 1)), page(B, peak("k2"))
    assert merged(tmp_path, job(["name", "height"]), *pages).table.rows() == [("K2", None), ("K2", 1)]


def test_a_key_that_is_too_coarse_is_counted(tmp_path):
    rows = peak("K2", 1), peak("K2", 2), peak("Lhotse", 3), peak("Lhotse", 3)
    result = merged(tmp_path, job(), page(A, *rows), page(B, peak("Lhotse", 4)))
    assert (result.table.height, result.key_clashes) == (2, 1)


def test_with_no_key_rows_meet_only_when_their_page_is_read_twice(tmp_path):
    result = merged(
        tmp_path,
        job(key=()),
        page(A, peak("K2"), peak("K2"), peak("Lhotse"), subtask="1"),
        page(A, peak("Makalu", 4), peak("K2", 1), peak("K2", 2), peak("Lhotse", 3), subtask="2"),
        page(B, peak("K2", 1), subtask="2"),
    )
    assert result.table.rows() == [("K2", 1), ("K2", 2), ("Lhotse", 3), ("Makalu", 4), ("K2", 1)]


def test_a_row_keeps_the_key_that_placed_it(tmp_path):
    two_names = {"name": "K2", "again": Claim("name", "Lhotse", "Lhotse", B)}
    result = merged(tmp_path, job(), page(A, two_names, peak("Lhotse")), prefer=["b.example"])
    assert (result.table["name"].to_list(), result.conflicts) == (["K2", "Lhotse"], 1)
