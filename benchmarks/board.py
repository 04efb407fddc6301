"""The workboard's cost, throughput, memory and safety under kills. Every result is checked.

python -m benchmarks.board [cost] [writers] [million] [kills]
"""

import multiprocessing
import random
import resource
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from workboard.board import Board
from workboard.claims import Claim, PageRows
from workboard.job import Column, Job
from workboard.merge.cells import merge
from workboard.views.export import export

TYPES = {"name": "text", "price": "number", "stock": "integer", "added": "date", "link": "url"}
JOB = Job(query="Products", columns=[Column(name=n, type=t) for n, t in TYPES.items()], key=["name"])
WRITERS = 8
# A fork would copy polars' thread pool in an unusable state.
PROCESSES = multiprocessing.get_context("spawn")


def product(number):
    added = date(2015, 1, 1) + timedelta(days=number % 3650)
    link = f"https://shop.example/products/{number}"
    return f"Walnut side table no. {number}", (number * 37 % 99_991) / 100, number % 500, added, link


def page(number, size):
    url = f"https://shop.example/list?page={number}"
    rows = []
    for name, price, stock, added, link in map(product, range(number * size, (number + 1) * size)):
        rows.append(
            [
                Claim("name", name, name, url),
                Claim("price", f"${price:.2f}", f"Price: ${price:.2f}", url),
                Claim("stock", str(stock), f"{stock} in stock", url),
                Claim("added", added.isoformat(), added.isoformat(), url),
                Claim("link", link, name, url),
            ]
        )
    return PageRows("shop", url, "shop-list", (number,), rows, "en")


def check(merged, rows):
    assert (merged.table.height, merged.evidence.height) == (rows, rows * len(TYPES))
    assert all(row == product(number) for number, row in enumerate(merged.table.iter_rows()))


def cost(folder):
    pages = [page(number, 1) for number in range(5_000)]
    for batch in (50, 1):
        started = time.process_time()
        with Board.open(folder / str(batch), JOB) as board:
            for first in range(0, len(pages), batch):
                board.add("worker", pages[first : first + batch])
            added = time.process_time()
            merged = merge(board)
            export(merged, board.folder)
        ended = time.process_time()
        check(merged, len(pages))
        print(f"5,000 pages, {batch} to a call: add {added - started:.2f} CPU s, ", end="")
        print(f"merge and export {ended - added:.2f} CPU s")


def write_share(folder, writer, size, barrier):
    pages = [page(number, size) for number in range(writer, 100_000 // size, WRITERS)]
    batch = 100 // size
    with Board.open(folder, JOB) as board:
        barrier.wait()
        for first in range(0, len(pages), batch):
            board.add(f"worker-{writer}", pages[first : first + batch])
    barrier.wait()


def writers(folder):
    for size in (100, 1):
        run, barrier = folder / str(size), PROCESSES.Barrier(WRITERS + 1, timeout=300)
        team = [PROCESSES.Process(target=write_share, args=(run, n, size, barrier)) for n in range(WRITERS)]
        for process in team:
            process.start()
        barrier.wait()
        started = time.perf_counter()
        barrier.wait()
        rate = 100_000 / (time.perf_counter() - started)
        for process in team:
            process.join()
        check(merge(Board.read(run)), 100_000)
        print(f"100,000 rows, {size} to a page, 100 to a call, {WRITERS} processes: {rate:,.0f} rows/s")


def million(folder):
    with Board.open(folder, JOB) as board:
        for number in range(10_000):
            board.add("worker", [page(number, 100)])
    started = time.process_time()
    merged = merge(Board.read(folder))
    export(merged, folder)
    spent = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    check(merged, 1_000_000)
    print(f"1,000,000 rows of 5 columns merged and exported: {spent:.1f} CPU s, peak {peak:,.0f} MB")


def write_until_killed(folder, first, pipe):
    with Board.open(folder, JOB) as board:
        for number in range(first, first + 10_000):
            board.add("worker", [page(number, 100)])
            pipe.send(number)


def kills(folder):
    chance = random.Random(1)
    acknowledged = []
    for first_kill in range(0, 100, 4):
        team = []
        for kill in range(first_kill, first_kill + 4):
            ours, theirs = PROCESSES.Pipe(duplex=False)
            process = PROCESSES.Process(target=write_until_killed, args=(folder, kill * 10_000, theirs))
            process.start()
            theirs.close()
            team.append((process, ours))
        for process, pipe in team:
            acknowledged.append(pipe.recv())
            time.sleep(chance.uniform(0, 0.02))
            process.kill()
            process.join()
            assert process.exitcode == -9
            try:
                while True:
                    acknowledged.append(pipe.recv())
            except EOFError:
                pipe.close()
    names = set(merge(Board.read(folder)).table["name"])
    rows = [row for number in acknowledged for row in range(number * 100, (number + 1) * 100)]
    lost = sum(product(row)[0] not in names for row in rows)
    print(f"100 kills, 4 writers at a time: {lost} of {len(rows):,} acknowledged rows lost")
    assert lost == 0


def main():
    parts = {part.__name__: part for part in (cost, writers, million, kills)}
    for name in sys.argv[1:] or parts:
        if name not in parts:
            sys.exit(__doc__)
        with tempfile.TemporaryDirectory() as folder:
            # A process each, so that one part's memory and warm caches do not count for the next.
            process = PROCESSES.Process(target=parts[name], args=(Path(folder),))
            process.start()
            process.join()
            if process.exitcode:
                sys.exit(f"{name} failed")


if __name__ == "__main__":
    main()
