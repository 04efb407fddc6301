"""A study of rowcall 0.1.0: five trials ended, two of them pruned, and a kill in the middle of the sixth."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests import ROOT
from tests.nursery import rowcall
from workboard.errors import BadInput

RELEASED = ROOT / "tests/releases/0.1.0-study"
TUNE = "tune tasks --out study --sources-only --browser never --profile profile.yaml --random 1 --json"


@pytest.fixture
def record(tmp_path, monkeypatch, site, rowcall_home):
    """Works in a copy. Any request would go to `site`."""
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))
    monkeypatch.setenv("ROWCALL_PROXY", site.url(""))
    record = json.loads(Path("study/study.json").read_text())
    # A study belongs to the path of its skill library, which is another in every test.
    library = json.dumps(str((rowcall_home / "skills").resolve()))
    record["setup"]["skills"] = hashlib.sha256(library.encode()).hexdigest()[:12]
    Path("study/study.json").write_text(json.dumps(record))
    return record


def tune(*more):
    rowcall(*TUNE.split(), *more)
    return json.loads(Path("study/summary.json").read_text())


def test_it_opens_whole_and_goes_on_with_the_trial_that_was_under_way(record, site):
    released, runs = json.loads(Path("study/summary.json").read_text()), record["spent"]["runs"]

    opened = tune("--trials", 5)

    for name in released.keys() - {"spent", "notes"}:
        assert opened[name] == released[name], name
    assert opened["spent"]["runs"] == runs

    resumed = tune("--trials", 6)

    assert resumed["history"][:5] == released["history"]
    assert resumed["history"][5]["params"] == record["trials"][5]["params"]
    assert (resumed["history"][5]["tasks_run"], resumed["spent"]["runs"]) == (2, runs + 1)
    # The pages come from the study's folder. That a site has no sitemap is not kept.
    assert {url.rpartition("/")[2] for url in site.requests} <= {"robots.txt", "sitemap.xml"}
    assert tune("--trials", 7)["trials"] == 7
    assert json.loads(Path("study/study.json").read_text()) == record


def test_other_settings_are_refused_and_spoil_nothing(record):
    with pytest.raises(BadInput, match="other seed"):
        tune("--seed", 1)
    assert tune("--trials", 5)["pruned_trials"] == 2
