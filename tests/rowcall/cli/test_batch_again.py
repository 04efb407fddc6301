import re

from tests import teashop as shop
from tests.nursery import rowcall
from tests.running import save_job


def test_repeating_a_finished_batch_says_how_old_its_tables_are(site, tmp_path):
    jobs = save_job(shop.tea_job(shop.serve_list(site, shop.teas(12))), tmp_path / "jobs.jsonl")
    assert "not read again" not in rowcall("batch", jobs, "--out", tmp_path / "out")
    site.clear()
    printed = rowcall("batch", jobs, "--out", tmp_path / "out")
    assert re.search(r"not read again.*fetched on \d{4}-\d\d-\d\d at \d\d:\d\d UTC.*rowcall refresh", printed)
    assert site.requests == []
