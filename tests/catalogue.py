"""A small catalogue on a test site, which counts how hard it is asked."""

import asyncio
import threading
import time

import polars as pl

from workboard.io.jobfile import build_job

COLUMNS = ["name", "colour", "price:number"]
WOODS = ["Oak", "Ash", "Elm", "Pine", "Walnut", "Birch", "Cherry"]
COLOURS = ["red", "green", "blue", "white", "black"]


class Catalogue:
    def __init__(self, site, size, word="Lamp", delay=0.0, per_list=20):
        self.site, self.delay = site, delay
        self.rows = [
            (f"{WOODS[n % 7]} {word} {chr(65 + n % 26)}{n + 100}", COLOURS[n % 5], n + 0.5)
            for n in range(size)
        ]
        self.peak = self._in_flight = 0
        self.hook = lambda request: None  # may answer in the page's place
        self._lock = threading.Lock()
        self.url = site.url("/list/0")
        for first in range(0, size, per_list):
            items = "".join(
                f'<li><a href="/item/{first + n}">{row[0]}</a></li>'
                for n, row in enumerate(self.rows[first : first + per_list])
            )
            more = f'<a rel="next" href="/list/{first + per_list}">Next</a>' * (first + per_list < size)
            self.serve(f"/list/{first}", f"<title>Products</title><h1>Products</h1><ul>{items}</ul>{more}")
        for n, (name, colour, price) in enumerate(self.rows):
            facts = f"<tr><th>Colour</th><td>{colour}</td></tr><tr><th>Price</th><td>${price:.2f}</td></tr>"
            self.serve(f"/item/{n}", f"<title>{name}</title><h1>{name}</h1><table>{facts}</table>")

    def serve(self, path, body):
        def answer(request):
            with self._lock:
                self._in_flight += 1
                self.peak = max(self.peak, self._in_flight)
            time.sleep(self.delay)
            special = self.hook(request)
            with self._lock:
                self._in_flight -= 1
            if special is None and request.headers["If-None-Match"] == '"1"':
                return "", 304
            return special or (body, 200, {"ETag": '"1"'})

        self.site.route(path, answer)

    @property
    def asked(self):
        return [path for path in self.site.requests if path.startswith(("/item/", "/list/"))]

    def fields(self, query="All products"):
        return {"query": query, "sources": [self.url], "columns": COLUMNS, "key": ["name"]}

    def job(self, query="All products"):
        return build_job(**self.fields(query))


def table(folder):
    return pl.read_parquet(folder / "table.parquet").rows()


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.01)
