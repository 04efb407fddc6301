import json
import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.evaluation.score import Miss, score_rows
from orchestrator.evaluation.tasks import Task
from workboard.job import Column, Job


def table(header, *rows):
    return [dict(zip(header.split(), row, strict=True)) for row in rows]


def is_same(got, wanted, *columns):
    return score_rows(table("id x", ("a", got)), table("id x", ("a", wanted)), ["id"], columns).success


def rowcall(*arguments):
    command = [sys.executable, "-c", "from rowcall.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_figures_follow_the_benchmark_and_every_miss_is_listed():
    gold = table("id x y", "a12", "b34", ("c", "5", ""), "d78", "e90")
    rows = table("id x y", "a12", ("b", "9", None), "c56", "z00", "a99")

    score = score_rows(rows, gold, ["id"])

    assert (score.row_precision, score.row_recall, score.row_f1) == (1 / 4, 1 / 5, 2 / 9)
    assert (score.item_precision, score.item_recall, score.item_f1) == (6 / 12, 6 / 15, 12 / 27)
    assert not score.success
    assert score.misses == [
        Miss("wrong_cell", ("b",), "x", "9", "3"),
        Miss("missing_cell", ("b",), "y", None, "4"),
        Miss("extra_cell", ("c",), "y", "6", None),
        Miss("missing_row", ("d",)),
        Miss("missing_row", ("e",)),
        Miss("extra_row", ("z",)),
    ]
    assert "repeat an earlier key" in score.notes[0]


@pytest.mark.parametrize(
    ("got", "wanted"),
    [
        (1200.0, "1,200"),
        ("1.200,50", "1200.5"),
        ("$1,200", "$1200.00"),
        (0.1 + 0.2, "0.3"),
        (0.00001, "1e-05"),
        ("−5", "-5.0"),
        ("(30)", "-30"),
        (date(2024, 3, 5), "5 March 2024"),
        ("25/12/2024", "Dec 25, 2024"),
        ("2024-03-05 00:00:00", "2024年3月5日"),
        (True, "Yes"),
        ("  Sea\xa0 THRIFT", "sea thrift"),
        ("Lady’s cafe\u0301", "lady's café"),
        ("'=SUM(A1)", "=SUM(A1)"),
        ("HTTP://Shop.example", "http://shop.example/"),
        (None, ""),
    ],
)
def test_spellings_of_one_value_are_equal(got, wanted):
    assert is_same(got, wanted)
    assert is_same(wanted, got)


@pytest.mark.parametrize(
    ("got", "wanted"),
    [
        (7, "007"),
        ("01234", "1234"),
        ("12E3", "12000"),
        ("12345678901234567890", "12345678901234567891"),
        ("9007199254740993", "9007199254740992"),
        ("-5", "5"),
        ("1,5", "15"),
        ("1 5", "15"),
        ("10²", "102"),
        ("$5", "€5"),
        ("5%", "5"),
        ("5 kg", "5 lb"),
        ("C++", "C"),
        (True, "1"),
        ("1.2.10", "01.02.2010"),
        ("2024-03-05 10:00", "2024-03-05 11:00"),
        ("Opened 5 March 2024", "Closed 5 March 2024"),
        ("http://shop.example/Ab", "http://shop.example/ab"),
        ("NA", ""),
        (0, None),
    ],
)
def test_different_values_never_are(got, wanted):
    assert not is_same(got, wanted)
    assert not is_same(wanted, got)


def test_a_stated_type_decides():
    assert not is_same("3.1", "3.10", Column(name="x", type="text"))
    assert is_same(1_200_000, "£1.2 million", Column(name="x", type="integer"))
    assert is_same(None, "n/a", Column(name="x", type="number"))
    assert is_same(False, "0", Column(name="x", type="boolean"))
    assert not is_same(5, "under 5", Column(name="x", type="number"))


def test_a_column_setting_settles_what_the_file_leaves_open():
    assert is_same(date(2024, 4, 3), "03/04/2024", Column(name="x", type="date", day_first=True))
    assert is_same(1.25, "1,250", Column(name="x", type="number", decimal=","))
    assert is_same(1.125, "1.125", Column(name="x", type="number", decimal=","))


def test_the_other_columns_of_a_file_settle_its_decimal_mark():
    gold = table("id metres price", ("a", "1.200", "12,50"))

    assert score_rows(table("id metres price", ("a", 1200, 12.5)), gold, ["id"]).success
    assert not score_rows(table("id metres price", ("a", 1.2, 12.5)), gold, ["id"]).success


def test_a_column_that_differs_throughout_gets_a_hint():
    score = score_rows(table("id x", "a1", "b2", "c3"), [{"id": n, "x": "4 kg"} for n in "abc"], ["id"])

    assert score.notes[0].startswith("x: every cell differs")


def test_keys_that_the_gold_table_tells_apart_stay_apart():
    gold = table("flag does", ("-d", "debug"), ("-D", "data"))

    assert score_rows(gold[::-1], gold, ["flag"]).success
    assert score_rows(gold[1:], gold, ["flag"]).misses == [Miss("missing_row", ("-d",))]


def test_a_miss_that_may_be_a_misreading_says_so():
    score = score_rows(table("id day", ("a", "2024-04-03")), table("id day", ("a", "03/04/2024")), ["id"])

    assert "'03/04/2024' can be read in two ways" in score.notes[0]


def test_one_answer_is_matched_after_normalising_and_hedging_fails():
    gold = table("answer", ["The Côte d'Azur"])

    assert score_rows(table("answer", ["cote d azur!"]), gold, []).exact_match is True
    assert score_rows(table("answer", ["Côte d'Azur"], ["Nice"]), gold, []).exact_match is False
    assert score_rows(table("answer", ["15"]), table("answer", ["1.5"]), []).exact_match is False


def test_a_typed_frame_is_scored_against_a_task(tmp_path):
    job = Job(query="q", columns=[Column(name="id"), Column(name="day", type="date")], key=["id"])
    task = Task("t", job, table("id day", ("007", "May 1, 2020")), tmp_path)

    assert task.score([{"id": "007", "day": date(2020, 5, 1)}]).success
    assert task.score([]).misses == [Miss("missing_row", ("007",))]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.text("019,.-/ eA$%", max_size=10) | st.text(max_size=4)] * 2), min_size=1))
def test_any_table_is_a_success_against_itself(rows):
    assert score_rows(table("id x", *rows), table("id x", *rows), ["id"]).success


def test_the_command_takes_several_keys_and_files_as_people_save_them(tmp_path):
    found, gold = tmp_path / "table.csv", tmp_path / "gold.csv"
    found.write_text("town,year,people\nUlm,2020,1200.5\nUlm,2021,7\n")
    gold.write_text("Town;Year;People\r\nULM;2020;1.200,5\r\nUlm;2021;8\r\n", encoding="utf-16")

    printed = json.loads(rowcall("score", found, gold, "--key", "town", "year", "--json").stdout)

    assert (printed["row_f1"], printed["item_f1"], printed["success"]) == (0.5, 5 / 6, False)
    assert "got '7', wanted '8'" in rowcall("score", found, gold, "--key", "town", "--key", "year").stdout


@pytest.mark.parametrize(
    ("found", "gold", "said"),
    [
        ("id\n1\n", "name\n1\n", "gold.csv: has no column 'id'"),
        ("name\n1\n", "id\n1\n", "table.csv: has no column 'id'"),
        ("id\n1\n", "id\n", "no rows"),
    ],
)
def test_bad_input_is_named_and_not_scored(tmp_path, found, gold, said):
    (tmp_path / "table.csv").write_text(found)
    (tmp_path / "gold.csv").write_text(gold)

    result = rowcall("score", tmp_path / "table.csv", tmp_path / "gold.csv", "--key", "id")

    assert (result.returncode, result.stdout) == (2, "")
    assert said in result.stderr
