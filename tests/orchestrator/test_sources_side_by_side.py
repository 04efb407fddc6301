import threading

from orchestrator.run import run_job
from orchestrator.settings import Settings
from tests.catalogue import COLUMNS, Catalogue, table
from workboard.io.jobfile import build_job


async def test_rows_keep_the_order_of_the_sources_when_the_first_is_slowest(make_site, tmp_path):
    shops = [Catalogue(make_site(), 60, word) for word in ("Lamp", "Vase")]
    job = build_job("All products", [shop.url for shop in shops], COLUMNS, ["name"])
    await run_job(job, tmp_path / "learning", Settings())
    second_at_its_end, waits = threading.Event(), []
    shops[0].hook = lambda _: waits.append(second_at_its_end.wait(20))
    shops[1].hook = lambda request: second_at_its_end.set() if request.path == "/item/59" else None

    await run_job(job, tmp_path / "out", Settings())

    assert waits and all(waits)
    assert table(tmp_path / "learning") == table(tmp_path / "out") == shops[0].rows + shops[1].rows


async def test_later_sources_take_over_the_recipe_of_a_slow_first_one(make_site, tmp_path):
    shops = [Catalogue(make_site(), 4, word) for word in ("Lamp", "Vase", "Tray")]
    shops[0].delay = 0.2
    for shop in shops:
        rows = "".join("<tr><td>{}</td><td>{}</td><td>{}</td></tr>".format(*row) for row in shop.rows)
        header = "<tr><th>Name</th><th>Colour</th><th>Price</th></tr>"
        shop.serve("/list/0", f"<table>{header}{rows}</table><a href='/about'>About</a>")
    job = build_job("All products", [shop.url for shop in shops], COLUMNS, ["name"])

    await run_job(job, tmp_path, Settings())

    assert table(tmp_path) == [row for shop in shops for row in shop.rows]
    assert (tmp_path / "trace.jsonl").read_text().count('"action":"use recipe"') == 3
    assert [shop.site.requests for shop in shops[1:]] == [["/robots.txt", "/list/0"]] * 2
