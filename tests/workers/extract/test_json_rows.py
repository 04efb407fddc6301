import json

import pytest

from orchestrator.verify.run import verify
from tests.running import assert_gives, job_of, run
from workers.extract.embedded import parse_json

NAMES = ["name", "port", "crew"]
BOATS = [("Puffin", "Oban", 12), ("Skua", "Wick", 31), ("Tern", "Oban", 8), ("Eider", "Leith", 19)]
COLUMNS = dict(zip(NAMES, zip(*BOATS, strict=True), strict=True))
SHAPES = {
    "columns": {"rows": BOATS, "columns": NAMES, "facets": [{"name": "port"}, {"name": "crew"}]},
    "fields": {"result": {"fields": [{"id": name, "type": "text"} for name in NAMES], "records": BOATS}},
    "names apart": {"meta": {"view": {"columns": [{"id": 9, "name": n} for n in NAMES]}}, "data": BOATS},
    "in lists": {"results": [{"series": [{"name": "boats", "columns": NAMES, "values": BOATS}]}]},
    "wrapped cells": {
        "cols": [{"id": "A", "label": name} for name in NAMES],
        "rows": [{"c": [{"v": cell} for cell in boat]} for boat in BOATS],
    },
    "header first": [NAMES, *BOATS],
    "column-wise": {"units": {"crew": "people"}, "fleet": COLUMNS},
    "data frame": {name: dict(enumerate(column)) for name, column in COLUMNS.items()},
}
JOB = ("name", "port", "crew:integer")


@pytest.mark.parametrize("shape", SHAPES)
def test_names_and_arrays_are_records(shape, site, tmp_path):
    url = site.serve("/boats", json.dumps(SHAPES[shape]), content_type="application/json")

    assert_gives(run(job_of("All boats", url, *JOB), tmp_path), BOATS)


def test_arrays_are_paged_and_verify(site, tmp_path):
    for path, boats, following in (("/b", BOATS[:3], "/b?_next=3"), ("/b?_next=3", BOATS[3:], None)):
        reply = {"columns": NAMES, "rows": boats, "next": following and "3", "next_url": following}
        site.serve(path, json.dumps(reply), content_type="application/json")

    assert_gives(run(job_of("All boats", site.url("/b"), *JOB), tmp_path), BOATS)
    assert not verify(tmp_path).problems


def test_a_first_row_that_is_a_record_is_kept():
    assert [row["column 1"] for row in parse_json(json.dumps(BOATS))] == [boat[0] for boat in BOATS]
    assert len(parse_json('[["Puffin", "Oban"], ["Skua", "Wick"]]')) == 2
    assert parse_json('[["Name", "Port"], ["Skua"]]') == [{"Name": "Skua"}]


def test_the_arrays_of_records_and_of_scripts_are_left_alone():
    shirt = {"sizes": ["S", "M"], "colours": ["red", "blue"]}

    assert parse_json(json.dumps([shirt, shirt])) == [shirt, shirt]
    assert parse_json(json.dumps(shirt), in_script=True) == shirt
