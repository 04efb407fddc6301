"""Race rowcall against hand-written scrapers on a generated shop, and check every table against gold.

python -m benchmarks.speed --pages 5000 [--only rowcall,httpx]

Each contestant is a whole process, start-up included. Linux and macOS only.
"""

import argparse
import asyncio
import contextlib
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

from benchmarks.shop import COLUMNS, Product, Shop, job, serving

ROOT = Path(__file__).resolve().parent.parent
CONTESTANTS = ["rowcall", "httpx", "scrapy", "parse"]
CONCURRENCY = 8
WARM_UP_PAGES = 12
CELL_TYPES = {"text": str, "number": float, "integer": int, "date": date.fromisoformat}


def typed_row(name, price, facts):
    return Product(
        sku=facts["SKU"],
        name=name,
        brand=facts["Brand"],
        price=float(price.lstrip("$").replace(",", "")),
        stock=int(facts["In stock"]),
        weight_kg=float(facts["Weight"].removesuffix(" kg")),
        released=datetime.strptime(facts["Released"], "%d %B %Y").date(),
    )


def read_product(tree):
    facts = {row.first_child.text(): row.last_child.text() for row in tree.css("table.facts tr")}
    return typed_row(tree.css_first("h1").text(), tree.css_first(".product .price").text(), facts)


def parse_baseline(folder):
    from selectolax.lexbor import LexborHTMLParser

    return [read_product(LexborHTMLParser(page.read_bytes())) for page in Path(folder).iterdir()]


def httpx_baseline(url):
    import httpx
    from selectolax.lexbor import LexborHTMLParser

    async def fetch(client, link):
        return LexborHTMLParser((await client.get(link)).raise_for_status().content)

    async def read_products(client, links):
        return [read_product(await fetch(client, link)) for link in links]

    async def crawl():
        async with httpx.AsyncClient(base_url=url, trust_env=False) as client:
            links, index = [], "/products?page=1"
            while index:
                tree = await fetch(client, index)
                links += [link.attributes["href"] for link in tree.css(".card-title a")]
                following = tree.css_first("a[rel=next]")
                index = following.attributes["href"] if following else None
            shared = iter(links)
            parts = await asyncio.gather(*(read_products(client, shared) for _ in range(CONCURRENCY)))
        return [row for part in parts for row in part]

    return asyncio.run(crawl())


def scrapy_baseline(url):
    import scrapy
    from scrapy.crawler import CrawlerProcess

    rows = []

    class ShopSpider(scrapy.Spider):
        name = "shop"
        start_urls = (urljoin(url, "/products?page=1"),)

        def parse(self, response):
            yield from response.follow_all(css=".card-title a", callback=self.parse_product)
            yield from response.follow_all(css="a[rel=next]")

        def parse_product(self, response):
            cells = response.css("table.facts th::text, table.facts td::text").getall()
            facts = dict(zip(cells[::2], cells[1::2], strict=True))
            name, price = response.css("h1::text").get(), response.css(".product .price::text").get()
            rows.append(typed_row(name, price, facts))

    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY,
            "DOWNLOAD_DELAY": 0,
            "HTTPPROXY_ENABLED": False,
            "LOG_LEVEL": "WARNING",
            "REMOTE_CONTROL_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(ShopSpider)
    process.start()
    return rows


def run_baseline(name, source, table):
    rows = {"httpx": httpx_baseline, "scrapy": scrapy_baseline, "parse": parse_baseline}[name](source)
    with Path(table).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([Product._fields, *rows])


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


class ContestantFailed(Exception):
    pass


def measure(command, folder):
    """Run a command to its end. CPU and memory include its descendants."""
    import psutil

    environment = {**os.environ, "ROWCALL_HOME": str(folder / "home")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    log = folder / "log.txt"
    cpu_by_process, peak = {}, 0
    with log.open("wb") as output, ThreadPoolExecutor(1) as waiter:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=output, stderr=output)
        root = psutil.Process(process.pid)
        ending = waiter.submit(os.wait4, process.pid, 0)
        # The kernel's totals miss descendants that nobody waited for, and never add memory up: sample too.
        while not wait([ending], timeout=0.1).done:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                cpu_by_process.update((member.pid, sum(member.cpu_times()[:2])) for member in family)
        wall = time.perf_counter() - started
    _, status, usage = ending.result()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise ContestantFailed(f"exit status {process.returncode}\n{log.read_text(errors='replace')[-2000:]}")
    peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Cost(max(usage.ru_utime + usage.ru_stime, sum(cpu_by_process.values())), wall, peak / 1e6)


def check_table(table, gold):
    with table.open(newline="", encoding="utf-8-sig") as file:
        rows = Counter(
            tuple(CELL_TYPES[kind](row[name]) if row[name] else None for name, kind, _ in COLUMNS)
            for row in csv.DictReader(file)
        )
    missing, wrong = Counter(gold) - rows, rows - Counter(gold)
    if missing or wrong:
        raise ContestantFailed(
            f"not exact: {missing.total()} gold rows missing, such as {next(iter(missing), None)}; "
            f"{wrong.total()} rows wrong or repeated, such as {next(iter(wrong), None)}"
        )


def prepare(name, shop, url, folder):
    """Lay out a contestant's input, and return the command that writes `folder/out/table.csv`."""
    out = folder / "out"
    if name == "rowcall":
        (folder / "job.json").write_text(json.dumps(job(url)))
        program = Path(sys.executable).with_name("rowcall")
        return [program, "run", folder / "job.json", "--out", out, "--sources-only"]
    out.mkdir()
    source = url
    if name == "parse":
        source = folder / "pages"
        source.mkdir()
        for number in range(len(shop.products)):
            (source / f"{number}.html").write_text(shop.detail(number), encoding="utf-8")
    return [sys.executable, "-m", "benchmarks.speed", "--baseline", name, source, out / "table.csv"]


def race(name, pages, seed, keep=None):
    shop = Shop(pages, seed)
    with serving(pages, seed) as url, tempfile.TemporaryDirectory() as scratch:
        folder = Path(tempfile.mkdtemp(prefix=f"{name}-{pages}-", dir=keep or scratch)).resolve()
        cost = measure(prepare(name, shop, url, folder), folder)
        check_table(folder / "out" / "table.csv", shop.products)
    return cost


def report(costs, pages):
    print(f"\n{pages:,} product pages; every table below equals gold.")
    print(f"{'':8}{'CPU s':>8}{'wall s':>8}{'peak MB':>9}{'pages/CPU s':>13}")
    for name, cost in costs.items():
        print(f"{name:8}{cost.cpu:8.2f}{cost.wall:8.2f}{cost.megabytes:9.0f}{pages / cost.cpu:13.0f}")
    for name, cost in costs.items():
        if "scrapy" in costs and name != "scrapy":
            print(f"{name}: {costs['scrapy'].cpu / cost.cpu:.2f} times Scrapy's pages per CPU-second")
    for name in ("httpx", "parse"):
        if "rowcall" in costs and name in costs:
            print(f"rowcall: {costs['rowcall'].cpu / costs[name].cpu:.2f} times the CPU of {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=5000, help="number of product pages")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=CONTESTANTS, metavar="NAMES", help=",".join(CONTESTANTS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each run's log and output here")
    parser.add_argument("--baseline", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.baseline:
        return run_baseline(*options.baseline)
    names = ",".join(options.only).split(",")
    if unknown := set(names) - set(CONTESTANTS):
        parser.error(f"no contestant {', '.join(sorted(unknown))}; choose from {', '.join(CONTESTANTS)}")
    if options.pages < 1:
        parser.error("--pages must be at least 1")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    costs = {}
    for name in names:
        print(f"Running {name}", flush=True)
        try:
            # Compiling bytecode and downloading the encoder happen once per install, so stay out of the time.
            race(name, WARM_UP_PAGES, options.seed, options.keep)
            costs[name] = race(name, options.pages, options.seed, options.keep)
        except ContestantFailed as failure:
            print(f"{name} FAILED: {failure}", file=sys.stderr)
    report(costs, options.pages)
    return 0 if set(costs) == set(names) else 1


if __name__ == "__main__":
    sys.exit(main())
