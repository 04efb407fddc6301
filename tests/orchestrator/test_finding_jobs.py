import json

import pytest

from orchestrator.batch import NamedJob, find_jobs
from workboard.errors import BadInput

JOB = {"query": "Cafés\u2028and bars", "sources": ["https://example.org/"]}


def found(tmp_path, *lines, encoding="utf-8", end="\n"):
    text = end.join(line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in lines)
    (tmp_path / "jobs.jsonl").write_bytes(text.encode(encoding))
    return find_jobs(tmp_path / "jobs.jsonl")[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_keeps_its_folder_however_the_file_is_saved_or_added_to(tmp_path, encoding):
    [plain] = found(tmp_path, JOB)

    assert plain.job.query == JOB["query"]
    assert found(tmp_path, JOB | {"name": 7}, "", JOB, " ", encoding=encoding, end="\r\n")[1:] == [plain]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("{oops", "line 2: not valid JSON"),
        ("[1]", "line 2: holds no job"),
        ("[" * 100_000, "line 2 is nested too deeply"),
        (JOB | {"colums": []}, "Did you mean 'columns'"),
        (JOB | {"name": "../up"}, "cannot name a folder"),
        (JOB | {"name": "FIRST"}, "is taken"),
        (JOB | {"name": "batch.json"}, "is taken"),
    ],
    ids=range(7),
)
def test_a_bad_line_fails_alone_and_says_why(tmp_path, line, reason):
    first, bad, last = found(tmp_path, JOB | {"name": "first"}, line, JOB)

    assert isinstance(first, NamedJob) and isinstance(last, NamedJob)
    assert reason in bad.reason


def test_a_folder_of_job_files_names_each_job_after_its_file(tmp_path):
    with pytest.raises(BadInput, match="holds no job"):
        find_jobs(tmp_path)
    for name in ("a.json", "b.yaml"):
        (tmp_path / name).write_text(json.dumps(JOB))

    assert [entry.name for entry in find_jobs(tmp_path)[0]] == ["a", "b"]


def test_lines_that_were_pasted_with_their_code_fence_are_read(tmp_path):
    job, bad = found(tmp_path, "```jsonl", JOB, "{oops", "```")
    assert job.job.query == JOB["query"] and "line 3" in bad.reason


def test_a_name_is_the_same_however_its_accents_are_stored(tmp_path):
    first, other, again = found(tmp_path, *(JOB | {"name": name} for name in ("Cafe\u0301", "हिंदी", "Café")))
    assert (first.name, first.job.query, other.name) == ("Caf\xe9", JOB["query"], "हिंदी")
    assert "is taken" in again.reason
