import json
import signal
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from rowcall.cli import commands
from tests.catalogue import Catalogue, table
from workboard.errors import BadInput


@pytest.fixture
def batch(tmp_path):
    def run(jobs, *flags):
        if isinstance(jobs, dict):
            jobs = write_lines(tmp_path, jobs)
        arguments = ["batch", str(jobs), "--out", str(tmp_path / "out"), *flags]
        result = CliRunner().invoke(commands, arguments, catch_exceptions=False)
        result.jobs = json.loads((tmp_path / "out/batch.json").read_text())["jobs"]
        result.statuses = [job["status"] for job in result.jobs]
        return result

    return run


def write_lines(folder, jobs):
    path = folder / "jobs.jsonl"
    path.write_text("".join(json.dumps({"name": name, **job}) + "\n" for name, job in jobs.items()))
    return path


def test_a_bad_job_stops_no_other_and_a_rerun_does_only_what_is_unfinished(batch, make_site, tmp_path):
    whole, flaky = Catalogue(make_site(), 12), Catalogue(make_site(), 30, "Vase")
    flaky.hook = lambda request: ("Gone", 404) if request.path == "/item/27" else None
    for name, text in [
        ("a", "query: ["),
        ("b", json.dumps(whole.fields())),
        ("c", json.dumps(flaky.fields())),
    ]:
        (tmp_path / "tasks" / name).mkdir(parents=True)
        (tmp_path / "tasks" / name / "job.yaml").write_text(text)
    (tmp_path / "tasks/drafts").mkdir()

    first = batch(tmp_path / "tasks")

    assert (first.exit_code, first.statuses) == (3, ["failed", "finished", "pages_lost"])
    assert "not valid YAML" in first.stdout and "/item/27" in first.stdout and "drafts" in first.stderr

    (tmp_path / "tasks/a/job.yaml").write_text(json.dumps(Catalogue(make_site(), 5).fields()))
    flaky.hook = lambda _: None
    whole.site.clear()
    flaky.site.clear()
    second = batch(tmp_path / "tasks")

    assert (second.exit_code, whole.site.requests, flaky.asked) == (0, [], ["/item/27"])
    assert (table(tmp_path / "out/b"), table(tmp_path / "out/c")) == (whole.rows, flaky.rows)


def test_a_changed_job_does_not_pass_for_finished(batch, site):
    shop = Catalogue(site, 5)
    batch({"a": shop.fields()})

    result = batch({"a": shop.fields("Other products")})

    assert (result.exit_code, result.statuses) == (1, ["failed"])
    assert "different job" in result.stdout


def test_jobs_run_side_by_side_within_one_limit_for_their_host(batch, make_site):
    shop, other = Catalogue(make_site(), 20, delay=0.01), Catalogue(make_site(), 5)
    other_was_asked, waits = threading.Event(), []
    other.hook = lambda _: other_was_asked.set()
    shop.hook = lambda _: waits.append(other_was_asked.wait(20))

    result = batch({"a": shop.fields(), "b": shop.fields("Lamps"), "c": other.fields()}, "--concurrency", "2")

    assert (result.exit_code, shop.peak, all(waits)) == (0, 2, True)


def test_the_page_budget_is_for_all_jobs_together(batch, make_site, tmp_path):
    shops = {name: Catalogue(make_site(), 30) for name in "ab"}
    jobs = {name: shop.fields() for name, shop in shops.items()}

    result = batch(jobs, "--max-pages", "40")

    assert result.exit_code == 3 and "page_budget" in result.statuses
    assert sum(len(shop.asked) for shop in shops.values()) <= 40
    assert batch(jobs).exit_code == 0
    assert table(tmp_path / "out/b") == shops["b"].rows


def test_the_time_budget_is_for_all_jobs_together(batch, site):
    shop, release = Catalogue(site, 5), threading.Event()
    shop.hook = lambda _: release.wait(20) and None

    result = batch({"a": shop.fields(), "b": shop.fields("Lamps")}, "--jobs", "1", "--max-seconds", "0.5")
    release.set()

    assert (result.exit_code, result.statuses) == (3, ["time_budget", "not_started"])


def test_a_later_job_gets_an_earlier_one_s_pages_and_recipe(batch, site, tmp_path):
    shop = Catalogue(site, 8)

    result = batch({"a": shop.fields(), "b": shop.fields()}, "--jobs", "1", "--json-logs")

    last = dict(zip(site.requests, site.headers, strict=True))
    assert [last[f"/item/{n}"]["If-None-Match"] for n in range(8)] == ['"1"'] * 8
    assert json.loads((tmp_path / "out/b/summary.json").read_text())["recipes_reused"] == 1
    events = [json.loads(line)["event"] for line in result.stderr.splitlines()]
    assert events == ["job_started", "job_ended", "job_started", "job_ended", "batch_ended"]


def test_one_site_s_credentials_do_not_go_to_every_job_s_site(batch, make_site):
    mine, other = Catalogue(make_site(), 5), Catalogue(make_site(), 5)
    jobs = {"a": mine.fields(), "b": other.fields()}
    with pytest.raises(BadInput, match="--credentials-for"):
        batch(jobs, "--header", "X-Key: secret")

    batch(jobs, "--header", "X-Key: secret", "--credentials-for", mine.url)

    # A few pages are also asked for without the header, to tell later whether it has expired.
    assert {headers["X-Key"] for headers in mine.site.headers} == {"secret", None}
    assert {headers["X-Key"] for headers in other.site.headers} == {None}


@pytest.mark.parametrize(("command", "number"), [("batch", signal.SIGTERM), ("run", signal.SIGINT)])
def test_a_signal_leaves_a_partial_table_and_a_rerun_completes_it(command, number, batch, site, tmp_path):
    shop, reached, release = Catalogue(site, 60), threading.Event(), threading.Event()

    def hold_the_last_page(request):
        if (
            request.path == "/item/58"
            and (out / "workboard.journal").read_bytes().count(b'"type":"read"') > 0
        ):
            reached.set()
            release.wait(60)

    shop.hook, out = hold_the_last_page, tmp_path / "out/a"
    jobs = write_lines(tmp_path, {"a": shop.fields()})
    (tmp_path / "a.json").write_text(json.dumps(shop.fields()))
    target = [jobs, "--out", out.parent] if command == "batch" else [tmp_path / "a.json", "--out", out]
    program = [sys.executable, "-c", "from rowcall.cli import main; main()", command, *target]
    with subprocess.Popen(program, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert reached.wait(60)
        process.send_signal(number)
        printed = process.communicate(timeout=60)[0]
    release.set()

    assert process.returncode == 3 and "interrupted" in printed and "Traceback" not in printed
    assert set() < set(table(out)) < set(shop.rows)
    site.clear()
    assert batch(jobs).exit_code == 0
    assert table(out) == shop.rows and len(shop.asked) < 30
