import asyncio
import json
import time
from itertools import count

import polars as pl
import pytest

from benchmarks.coordinator import LoopbackCluster
from orchestrator.batch import NamedJob, run_batch
from orchestrator.run import run_job
from orchestrator.settings import Settings, sharing
from tests.catalogue import Catalogue, table, until
from workboard.errors import RowcallError
from workers.fetch.settings import WebSettings
from workers.fetch.store import PageStore

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_nodes(2)
        yield cluster


def on(cluster, **web):
    return Settings(web=WebSettings(**web), cluster=cluster.address)


def read_by_nodes(folder):
    steps = map(json.loads, (folder / "trace.jsonl").read_text().splitlines())
    return [step["actor"] for step in steps if step["action"] == "read page" and "://" in step["actor"]]


async def test_a_batch_keeps_a_host_s_limit_across_all_machines(cluster, site, tmp_path):
    shop, settings = Catalogue(site, 80, delay=0.01), on(cluster, concurrency=3)
    jobs = [NamedJob("a", shop.job()), NamedJob("b", shop.job("Lamps"))]

    async with sharing(settings) as shared:
        results = await run_batch(jobs, tmp_path, settings, shared)

    assert [result.status for result in results] == ["finished"] * 2
    assert table(tmp_path / "a") == table(tmp_path / "b") == shop.rows
    assert len({*read_by_nodes(tmp_path / "a"), *read_by_nodes(tmp_path / "b")}) == 2
    assert shop.peak == 3


async def test_a_host_s_rate_holds_across_all_machines(cluster, site, tmp_path):
    shop, times = Catalogue(site, 60), []
    await run_job(shop.job(), tmp_path / "learning", Settings())
    shop.hook = lambda _: times.append(time.monotonic())

    await run_job(shop.job(), tmp_path / "out", on(cluster, rate=40))

    assert len(read_by_nodes(tmp_path / "out")) == 60
    assert max(times) - min(times) > 0.8 * len(times) / 40


async def test_the_page_budget_holds_across_all_machines_and_a_rerun_goes_on(cluster, site, tmp_path):
    shop = Catalogue(site, 100)

    stopped = await run_job(shop.job(), tmp_path, on(cluster, max_pages=70))

    assert stopped.stop_reason == "page_budget" and len(shop.asked) <= 70 and read_by_nodes(tmp_path)
    site.clear()
    assert (await run_job(shop.job(), tmp_path, on(cluster))).is_complete
    assert table(tmp_path) == shop.rows
    assert len(shop.asked) == 105 - stopped.stats.pages_fetched


async def test_an_interrupted_run_keeps_what_nodes_had_read(cluster, site, tmp_path):
    shop = Catalogue(site, 100, per_list=100)
    await run_job(shop.job(), tmp_path / "learning", Settings())
    site.clear()
    shop.delay = 0.05
    run = asyncio.create_task(run_job(shop.job(), tmp_path / "out", on(cluster, concurrency=1)))
    await until(lambda: len(shop.asked) > 10)

    run.cancel()

    assert (await run).stop_reason == "interrupted"
    assert set() < set(table(tmp_path / "out")) < set(shop.rows)


async def test_lost_pages_cookies_and_shared_redirects_come_out_as_on_one_machine(cluster, site, tmp_path):
    shop = Catalogue(site, 60)
    await run_job(shop.job(), tmp_path / "learning", Settings())

    def answer(request):
        if request.path.startswith("/list/"):
            return (
                None
                if request.headers["Cookie"]
                else ("", 302, {"Set-Cookie": "a=b; Path=/", "Location": request.path})
            )
        if not request.headers["Cookie"]:
            return "<h1>Lamp</h1><table><tr><th>Price</th><td>$0</td></tr></table>"
        return {"/item/30": ("Gone", 404), "/item/19": ("", 302, {"Location": "/item/20"})}.get(request.path)

    shop.hook = answer
    alone = await run_job(shop.job(), tmp_path / "alone", Settings())
    spread = await run_job(shop.job(), tmp_path / "spread", on(cluster))

    assert table(tmp_path / "spread") == table(tmp_path / "alone")
    assert (
        (spread.stop_reason, spread.rows_read) == (alone.stop_reason, alone.rows_read) == ("pages_lost", 58)
    )
    assert [failure.url for failure in spread.failures] == [site.url("/item/30")]
    assert read_by_nodes(tmp_path / "spread")


async def test_a_page_that_changes_between_machines_is_read_from_the_copy_that_is_kept(
    cluster, site, tmp_path
):
    shop, prices = Catalogue(site, 60), count(1000)
    await run_job(shop.job(), tmp_path / "learning", Settings())
    for n in (5, 25, 45):
        site.serve(f"/item/{n}", "", 302, {"Location": "/offer"})
    facts = "<tr><th>Colour</th><td>red</td></tr><tr><th>Price</th><td>${}.00</td></tr>"
    site.route(
        "/offer", lambda _: f"<title>Offer</title><h1>Offer</h1><table>{facts.format(next(prices))}</table>"
    )

    outcome = await run_job(shop.job(), tmp_path / "out", on(cluster))

    [price] = [row[2] for row in table(tmp_path / "out") if row[0] == "Offer"]
    with PageStore.open(tmp_path / "out") as store:
        assert f"${price:.2f}" in store.get(site.url("/offer")).text
    assert outcome.rows_read == 58


async def test_credentials_stay_on_the_coordinator(cluster, site, tmp_path):
    shop = Catalogue(site, 40)

    outcome = await run_job(shop.job(), tmp_path, on(cluster, headers={"X-Key": "secret"}))

    assert table(tmp_path) == shop.rows and not read_by_nodes(tmp_path)
    assert any("credentials" in note for note in outcome.notes)


async def test_the_table_is_the_one_machine_table_though_nodes_are_killed(site, tmp_path):
    shop = Catalogue(site, 200)
    await run_job(shop.job(), tmp_path / "alone", Settings())
    shop.delay = 0.01
    with LoopbackCluster(tmp_path) as cluster:
        cluster.add_nodes(2)
        for node, name in zip(cluster.nodes, ("one dead", "both dead"), strict=True):
            site.clear()
            run = asyncio.create_task(run_job(shop.job(), tmp_path / name, on(cluster, concurrency=4)))
            await until(lambda: len(shop.asked) > 50)
            node.kill()
            outcome = await run

            assert outcome.is_complete and table(tmp_path / name) == table(tmp_path / "alone") == shop.rows
            assert len(shop.asked) > len(set(shop.asked))  # the dead node had work under way
            assert any("lost all" in note for note in outcome.notes) == (name == "both dead")
            evidence = [pl.read_parquet(tmp_path / each / "evidence.parquet") for each in (name, "alone")]
            columns = ["row", "column", "url", "quote"]
            assert evidence[0][columns].equals(evidence[1][columns])
            with PageStore.open(tmp_path / name) as store:
                assert all(quote in store.get(url).text for url, quote in evidence[0]["url", "quote"].rows())
    assert len(read_by_nodes(tmp_path / "one dead")) == 200


async def test_a_node_that_answers_as_those_of_0_1_0_do_is_refused(site, tmp_path, monkeypatch):
    (older := tmp_path / "older.py").write_text(
        "from importlib.metadata import version\n"
        "from orchestrator.cluster import node\n"
        "node.installed = lambda: version('rowcall')\n"
    )
    with LoopbackCluster(tmp_path) as cluster:
        monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PRELOAD", repr([str(older)]))
        cluster.add_nodes(1)
        with pytest.raises(RowcallError, match=r"runs rowcall [\w.]+ Install"):
            await run_job(Catalogue(site, 40).job(), tmp_path / "out", on(cluster))
    assert not site.requests


async def test_a_malformed_address_is_refused(site, tmp_path):
    with pytest.raises(RowcallError, match="tcp://HOST:PORT"):
        await run_job(
            Catalogue(site, 1).job(), tmp_path, Settings(cluster=f"nonsense://{site.host}:{site.port}")
        )
