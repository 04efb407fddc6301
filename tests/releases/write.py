"""Writes this release's fixtures: python -m tests.releases.write"""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

from skills.library import Lesson, Library
from tests.nursery import nursery_job, nursery_pages, rowcall
from tests.site import Site

# The site is reached through a proxy on a free port, so that its address can be the same in every run.
ORIGIN = "http://127.0.0.1:8000"
CONFIG = 'version = 1\nsources-only = true\nbrowser = "never"\nskills = "skills"\nprofile = "profile.yaml"\n'
PROFILE = "version: 1\nexploration: {trials: 40}\nmatching: {doubt_below: 0.4}\n"
# Locks, and what is made again when it is missing. Without its .gitignore, `.local` can be committed.
NOT_KEPT = shutil.ignore_patterns("*lock", "*-wal", "*-shm", "index-*.sqlite", ".gitignore")


def write(proxy):
    """Into the current folder."""
    files = {"job.yaml": nursery_job(f"{ORIGIN}/"), "config.toml": CONFIG, "profile.yaml": PROFILE}
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    options = ["--config", "config.toml", "--proxy", proxy]
    rowcall("run", "job.yaml", "--out", "finished", *options)
    rowcall("run", "job.yaml", "--out", "stopped", "--max-pages", 10, "--concurrency", 1, *options, status=3)
    rowcall("run", "job.yaml", "--out", Path(os.environ["ROWCALL_HOME"], "a-use-for-the-record"), *options)
    library = Library(Path("skills"))
    for weight in (1.0, 2.0):
        lessons = [Lesson("cost", "Annual fee", weight)]
        library.put("fees", "tactic", "Use when a cost is asked for.", "", lessons, f"Weight {weight:g}")
    rowcall("skills", "disable", "split-by-region", "--skills", "skills")
    rowcall("skills", "export", "skills.zip", "--skills", "skills")


def main():
    target = Path(__file__).resolve().with_name(version("rowcall"))
    if target.exists():
        sys.exit(f"{target} is written already. A release's fixtures never change.")
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as draft, Site() as proxy:
        os.environ["ROWCALL_HOME"] = home
        for path, body in nursery_pages().items():
            proxy.serve(ORIGIN + path, body)
        with chdir(draft):
            write(proxy.url(""))
        shutil.copytree(draft, target, ignore=NOT_KEPT)
    print(target)


if __name__ == "__main__":
    main()
