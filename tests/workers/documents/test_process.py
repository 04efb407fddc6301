"""Documents are converted in a process that is capped, and can be stopped."""

import os
import subprocess
import sys

import pytest

from tests import ROOT
from tests.running import job_of, rows, run
from tests.workers.documents.reading import contents, opened
from tests.workers.documents.test_limits import refusal
from tests.workers.documents.test_pdf import HEAD, ROWS, aligned, drawn
from workers.documents import convert
from workers.limits import subprocesses
from workers.limits.subprocesses import CappedProcess, Crashed

SMALL = [HEAD, *ROWS[:5]]


def costly_pdf(name):
    """Forms within forms: a few kilobytes that draw a hundred million words."""

    def draw(canvas):
        for level in range(9):
            canvas.beginForm(f"f{level}")
            for _ in range(10):
                canvas.doForm(f"f{level - 1}") if level else canvas.drawString(72, 72, name * 50)
            canvas.endForm()
        canvas.doForm("f8")

    return drawn(draw)


def test_a_pdf_past_its_cpu_time_costs_only_itself(monkeypatch, site, tmp_path):
    monkeypatch.setattr(convert, "MAX_SECONDS", 2)
    sources = [
        site.serve("/a.pdf", costly_pdf("cpu"), content_type="application/pdf"),
        site.serve("/b.pdf", drawn(aligned(SMALL)), content_type="application/pdf"),
    ]
    outcome = run(job_of("Every harbour", sources, "harbour", "boats"), tmp_path)
    assert (outcome.stop_reason, rows(outcome)) == ("pages_lost", [tuple(row[:2]) for row in SMALL[1:]])
    assert outcome.summary()["failed_pages"] == [
        {"url": sources[0], "reason": "reading it takes over 2 s of CPU. Split it up"}
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the cap")
def test_a_pdf_past_its_memory_is_refused(monkeypatch):
    monkeypatch.setattr(subprocesses, "MEMORY_MB", 100)
    assert "100 MB of memory" in refusal(costly_pdf("memory"), "a.pdf")


def test_the_time_budget_ends_a_run_in_the_middle_of_a_pdf(site, tmp_path):
    source = site.serve("/a.pdf", costly_pdf("budget"), content_type="application/pdf")
    outcome = run(job_of("Every harbour", source, "harbour"), tmp_path, max_seconds=1)
    assert outcome.stop_reason == "time_budget"
    assert contents(opened(b"Harbour,Boats\nWick,3\n", "after.csv")) == [[HEAD[:2], ["Wick", "3"]]]


def test_one_process_serves_many_calls_and_is_replaced_when_it_dies(monkeypatch):
    monkeypatch.setattr(subprocesses, "_REUSE_SECONDS", float("inf"))
    process = CappedProcess()
    first = process.call(60, os.getpid)
    assert process.call(60, os.getpid) == first != os.getpid()
    with pytest.raises(Crashed, match="status 9"):
        process.call(60, os._exit, 9)
    assert process.call(60, os.getpid) != first


def test_a_script_needs_no_main_guard_and_may_be_a_daemon_like_a_dask_worker(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing\n"
        "from tests.workers.documents.reading import opened\n"
        "multiprocessing.current_process().daemon = True\n"
        "print(opened(b'a,b', 'a.csv').visible_text.split())\n"
    )
    root = str(ROOT)
    done = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env={**os.environ, "PYTHONPATH": root}
    )
    assert (done.stdout, done.stderr) == ("['a', 'b']\n", "")
