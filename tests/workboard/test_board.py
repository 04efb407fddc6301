from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.workboard.making import Reading, job, page, peak
from workboard.board import Board
from workboard.errors import BadInput, RowcallError
from workboard.job import Job
from workboard.merge.cells import merge
from workboard.records import Record

A, B = "https://a.example/", "https://b.example/"


class Total(Record):
    kind = "total"
    stated: int


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_resumes_with_all_that_it_knew(tmp_path):
    with Board.open(tmp_path, job()) as board:
        board.plan(Reading(id="s", title="The list"))
        board.set_state("s", "running")
        board.add("w1", [page(A, peak("K2", 8611), peak("Lhotse", "tall"), peak("")), page(A + "empty")])
        board.fail("w2", "s", B, "503")
        board.note("w1", "one table")
        board.put(Total(stated=12))
        board.put(Total(stated=14))
        board.append(Total(stated=1), "log")
        board.append(Total(stated=2), "log")

    for view in (board, Board.open(tmp_path, job()), Board.read(tmp_path)):
        assert view.job == job()
        assert view.subtasks() == [("s", "The list", "reading", "running", 2, 2, 1)]
        assert view.slots() == [("w1", "s", 2, 2, 0, ("one table",)), ("w2", "s", 0, 0, 1, ())]
        assert view.failures() == [("w2", "s", B, "503")]
        assert (view.row_count(), view.filled(), view.cells_read("s", A)) == (2, {"name": 2, "height": 1}, 3)
        assert [stored.url for stored in view.pages()] == [A, A + "empty"]
        assert (view.all(Total), view.get(Total, "other")) == ([Total(stated=14)], None)
        assert [total.stated for total in view.all(Total, "log")] == [1, 2]


def test_a_different_job_is_refused_and_changes_nothing(tmp_path):
    Board.open(tmp_path, job()).add("w", [page(A, peak("K2"))])
    before = contents(tmp_path)
    with pytest.raises(BadInput, match="different job"):
        Board.open(tmp_path, job(query="Rivers"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["table.csv", "summary.json", "workboard.journal"])
def test_a_users_own_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(BadInput, match=name):
        Board.open(tmp_path, job())
    assert contents(tmp_path) == {name: b"mine"}


def test_other_files_may_share_the_folder_but_a_file_is_no_folder(tmp_path):
    (tmp_path / "job.yaml").write_text("mine")
    with pytest.raises(BadInput, match="not a run folder"):
        Board.read(tmp_path)
    with pytest.raises(BadInput, match="a file is in the way"):
        Board.open(tmp_path / "job.yaml" / "run", job())
    assert Board.open(tmp_path, job()).row_count() == 0


def test_proposed_columns_are_kept_and_then_fixed(tmp_path):
    bare = Job(query="Peaks")
    board, other = Board.open(tmp_path, bare), Board.read(tmp_path)
    board.set_columns(job().columns[:1], [])
    other.refresh()
    assert len(other.job.columns) == 1
    board.set_columns(job().columns, ["name"])
    other.add("w", [page(A, peak("K2", 1))])

    resumed = Board.open(tmp_path, bare)
    assert resumed.job == job()
    resumed.set_columns(job().columns, ["name"])
    with pytest.raises(RowcallError, match="other columns"):
        resumed.set_columns(job().columns[:1], [])
    assert merge(resumed).table.rows() == [("K2", 1)]


def test_reading_a_page_again_replaces_it(tmp_path):
    board = Board.open(tmp_path, job())
    board.add("w", [page(A, peak("K2", 1), peak("Lhotse", 2))])
    board.add("w", [page(A, peak("K2"))])
    assert (board.row_count(), board.filled()) == (1, {"name": 1, "height": 0})
    assert merge(board).table.rows() == [("K2", None)]


def test_a_date_is_checked_in_its_pages_language(tmp_path):
    board = Board.open(tmp_path, job(name="text", on="date"))
    board.add("w", [page(A, {"name": "K2", "on": "31 heinäkuuta 1954"}, language="fi")])
    assert str(merge(board).table["on"][0]) == "1954-07-31"
    assert board.filled()["on"] == 1


def test_a_failure_lasts_until_the_page_is_read_or_recovered(tmp_path):
    board = Board.open(tmp_path, job())
    for url in (A, B, B + "2"):
        board.fail("w", "s", url, "timeout")
    board.add("w", [page(A)])
    board.recovered("s", B)
    assert [failure.url for failure in Board.read(tmp_path).failures()] == [B + "2"]


def test_a_withdrawn_task_leaves_no_rows_or_failures_below_it(tmp_path):
    board = Board.open(tmp_path, job())
    board.plan(top := Reading(id="top"))
    board.plan(Reading(id="wrong", parent="top"))
    board.add("w", [page(A, peak("Menu"), subtask="wrong"), page(B, peak("K2"))])
    board.fail("w", "wrong", B, "404")
    assert (board.row_count("top"), len(board.failures("top"))) == (1, 1)
    board.withdraw(top)
    board.plan(Reading(id="top", title="Planned again on resume"))
    assert (board.row_count(), board.filled()["name"], board.failures()) == (1, 1, [])
    assert merge(board).table["name"].to_list() == ["K2"]


def test_writers_see_each_other_and_agree_on_the_order(tmp_path):
    one, other = Board.open(tmp_path, job()), Board.open(tmp_path, job())
    one.add("w1", [page(A, peak("K2"), peak("Lhotse"))])
    other.add("w2", [page(A, peak("Makalu"))])
    one.refresh()
    assert one.row_count() == other.row_count() == 1
    assert [slot.worker for slot in one.slots()] == [slot.worker for slot in other.slots()] == ["w1", "w2"]


def test_a_slot_shows_the_subtask_just_taken_and_the_last_notes(tmp_path):
    board = Board.open(tmp_path, job())
    board.add("w", [page(A, peak("K2"))])
    board.set_state("next", "running", worker="w")
    for text in "abcdefg":
        board.note("w", text)
    assert Board.read(tmp_path).slots() == [("w", "next", 1, 1, 0, tuple("cdefg"))]


def test_threads_may_share_a_board(tmp_path):
    board = Board.open(tmp_path, job())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: board.add("w", [page(f"{A}{n}", peak(f"p{n}"))]), range(100)))
    assert board.row_count() == merge(board).table.height == Board.read(tmp_path).row_count() == 100


def test_any_character_can_be_stored(tmp_path):
    board = Board.open(tmp_path, job())
    odd = 'a\tb\nc\u2028"\\\x00😀'
    board.add("w\t\n", [page(A, peak(odd), peak("half \ud83d"), subtask="s\t\n")])
    assert merge(Board.read(tmp_path)).evidence["text"].to_list() == [odd, "half ?"]
