"""Small tasks, each on a site of its own."""

from tests import teashop as shop
from tests.running import save_csv, save_job

TEAS = shop.teas(16)


def add_task(folder, source, some=TEAS):
    folder.mkdir(parents=True)
    save_job(shop.tea_job(source), folder / "job.json")
    save_csv(folder / "gold.csv", ("name", "origin", "price"), *some)


def add_shops(folder, make_site, count):
    sites = [make_site() for _ in range(count)]
    for number, site in enumerate(sites):
        add_task(folder / f"shop-{number}", shop.serve_list(site, TEAS, size=len(TEAS)))
    return sites
