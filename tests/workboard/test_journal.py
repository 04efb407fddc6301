import random
import subprocess
import sys
import time

import pytest

from tests import ROOT
from tests.workboard.making import job, page, peak
from workboard.board import Board
from workboard.errors import BadInput, RowcallError
from workboard.files import JOURNAL
from workboard.merge.cells import merge

A = "https://a.example/"
WRITER = """
import itertools, resource, sys
from tests.workboard.making import job, page, peak
from workboard.board import Board
from workboard.errors import RowcallError

folder, name, room = sys.argv[1:]
if room:
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
try:
    with Board.open(folder, job()) as board:
        for n in itertools.count():
            url = f"https://a.example/{name}/{n}"
            board.add(name, [page(url, *(peak(f"{url}#{row}", row) for row in range(50)))])
            print(url, flush=True)
except RowcallError as error:
    sys.exit(str(error))
"""


def start_writer(folder, name, room=""):
    command = [sys.executable, "-B", "-c", WRITER, str(folder), name, str(room)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=ROOT, stdout=pipe, stderr=pipe, text=True)


def assert_kept(folder, urls):
    names = set(merge(Board.read(folder)).table["name"])
    assert urls and names >= {f"{url}#{row}" for url in urls for row in range(50)}
    assert len(names) % 50 == 0


def test_killed_writers_lose_no_acknowledged_row(tmp_path):
    chance = random.Random(3)
    acknowledged = []
    for turn in range(2):
        writers = [start_writer(tmp_path, f"w{turn}{number}") for number in range(3)]
        try:
            for writer in writers:
                acknowledged.append(writer.stdout.readline().strip())
            for writer in writers:
                time.sleep(chance.uniform(0, 0.03))
                writer.kill()
                acknowledged += writer.stdout.read().split("\n")[:-1]
                assert writer.wait() == -9, writer.stderr.read()
        finally:
            for writer in writers:
                writer.kill()
                writer.communicate()
    assert_kept(tmp_path, acknowledged)


def test_a_full_disk_is_one_line_and_loses_nothing_acknowledged(tmp_path):
    acknowledged, error = start_writer(tmp_path, "w", room=40_000).communicate()

    assert error.startswith("Cannot write") and "disk has room" in error and error.count("\n") == 1
    Board.open(tmp_path, job()).add("w", [page(A, *(peak(f"{A}#{row}") for row in range(50)))])
    assert_kept(tmp_path, [*acknowledged.split(), A])


def test_a_last_line_torn_at_any_byte_is_mended(tmp_path):
    board, journal = Board.open(tmp_path, job()), tmp_path / JOURNAL
    board.add("w", [page(A + "1", peak("K2"))])
    safe = journal.stat().st_size
    board.add("w", [page(A + "2", peak("珠穆朗玛"))])
    whole = journal.read_bytes()

    for size in range(safe, len(whole)):
        journal.write_bytes(whole[:size])
        Board.open(tmp_path, job()).add("w", [page(A + "3", peak("Lhotse"))])
        assert [stored.url for stored in Board.read(tmp_path).pages()] == [A + "1", A + "3"]


def test_damage_is_reported_with_its_line_and_left_untouched(tmp_path):
    board, journal = Board.open(tmp_path, job()), tmp_path / JOURNAL
    board.add("w", [page(A + "1", peak("K2", "fifty")), page(A + "2", peak("Lhotse"))])
    damaged = journal.read_bytes().replace(b"fifty", b"seven")
    journal.write_bytes(damaged)

    for act in (lambda: Board.open(tmp_path, job()), lambda: merge(board)):
        with pytest.raises(RowcallError, match=r"Line 3 of .* is damaged"):
            act()
    assert journal.read_bytes() == damaged


def test_a_journal_cut_inside_its_job_is_reported(tmp_path):
    Board.open(tmp_path, job())
    journal = tmp_path / JOURNAL
    journal.write_bytes(journal.read_bytes()[:40])
    with pytest.raises(RowcallError, match="names no job"):
        Board.open(tmp_path, job())


def test_a_journal_of_another_version_is_refused(tmp_path):
    (tmp_path / JOURNAL).write_text("rowcall journal 3\n")
    with pytest.raises(BadInput, match="format version 3"):
        Board.read(tmp_path)


def test_a_journal_removed_during_the_run_is_noticed(tmp_path):
    board = Board.open(tmp_path, job())
    (tmp_path / JOURNAL).unlink()
    with pytest.raises(RowcallError, match="Cannot write"):
        board.add("w", [page(A, peak("K2"))])


def test_a_page_of_very_many_claims_is_read_back_whole_and_in_order(tmp_path):
    peaks = [peak(f"Peak\t{number}", number) for number in range(12_000)]
    with Board.open(tmp_path, job()) as board:
        board.add("worker", [page(A, *peaks)])
    assert (tmp_path / JOURNAL).read_bytes().splitlines()[-1].count(b"\t") > 2
    assert merge(Board.read(tmp_path)).table["name"].to_list() == [f"Peak {n}" for n in range(12_000)]
