"""How much seeded damage in pages the checks flag, and how often they cry wolf, on generated sites.

python -m benchmarks.damage --rows 200 --seeds 3

The sites are read by real runs. Each trial is then a `rowcall trace perturb` of such a run.
"""

import argparse
import asyncio
import tempfile
from collections import Counter
from pathlib import Path
from typing import get_args

from benchmarks import shop
from orchestrator.run import run_job
from orchestrator.settings import Settings
from orchestrator.tracing.damage import Kind
from orchestrator.tracing.perturb import Perturber
from orchestrator.tracing.steps import read_steps
from tests.site import Site
from workboard.job import Job
from workers.fetch.settings import WebSettings

PER_PAGE = 10
HEADER = ("SKU", "Name", "Brand", "Price", "In stock", "Weight", "Released")


def serve_tables(site, products):
    """The shop's products as one paged table, which states no total."""
    last = -(-len(products) // PER_PAGE)
    for page in range(1, last + 1):
        rows = "".join(
            f"<tr><td>{p.sku}</td><td>{p.name}</td><td>{p.brand}</td><td>${p.price:,.2f}</td><td>{p.stock}"
            f"</td><td>{p.weight_kg} kg</td><td>{p.released.day} {p.released:%B %Y}</td></tr>"
            for p in products[(page - 1) * PER_PAGE : page * PER_PAGE]
        )
        onward = f'<a rel="next" href="/stock?page={page + 1}">Next</a>' * (page < last)
        head = "".join(f"<th>{name}</th>" for name in HEADER)
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
        site.serve(
            f"/stock?page={page}", f'<html lang="en"><title>Stock</title><h1>Stock</h1>{table}{onward}'
        )
    return site.url("/stock?page=1")


async def read(url, folder):
    settings = Settings(WebSettings(sources_only=True, browser="never"), home=folder / "home")
    await run_job(Job.model_validate(shop.job(url)), folder / "run", settings)
    return folder / "run"


async def measure(rows, seeds, rate, scratch):
    with shop.serving(rows) as url:
        runs = {"detail pages": await read(url, scratch / "details")}
    with Site() as site:
        runs["paged table"] = await read(serve_tables(site, shop.Shop(rows, 1).products), scratch / "tables")
    for name, run in runs.items():
        out = run.parent / "trials"
        perturber = await Perturber.of(run, out)
        table = perturber.clean.merged.table
        check = next(step.details for step in read_steps(out / "clean") if step.action == "check")
        print(f"\n{name}: {table.height} rows. Undamaged: {check['doubts']} of ", end="")
        print(f"{sum(column.count() for column in table)} cells doubted.")
        print(f"{'kind':16} {'rows':>5} {'flagged':>7}")
        for kind in get_args(Kind):
            fates = Counter()
            for seed in range(seeds):
                fates += (await perturber.trial(kind, "page", rate, seed)).fates
            harmed = fates["flagged"] + fates["silent"]
            print(f"{kind:16} {harmed:5} {fates['flagged'] / max(harmed, 1):7.0%}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rate", type=float, default=0.05, help="share of rows; 0 damages one row a trial")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(options.rows, options.seeds, options.rate, Path(folder)))
