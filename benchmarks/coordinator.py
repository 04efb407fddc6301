"""What a cluster's coordinator and scheduler spend on each page, and so how many nodes they can feed.

python -m benchmarks.coordinator --pages 3000

Runs the generated shop at two sizes on a loopback cluster, so that start-up can be subtracted. Needs psutil.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.shop import Shop, job, serving

ROWCALL = [sys.executable, "-c", "from rowcall.cli import main; main()"]
SMALL = 200
_LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster:
    """A Dask scheduler and its nodes, each a process. No node shares a folder or a home with another."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._stack = contextlib.ExitStack()
        self.nodes = []

    def __enter__(self):
        file = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", file)
        while self.scheduler.poll() is None:
            with contextlib.suppress(OSError, ValueError):
                self.address = json.loads(file.read_text())["address"]
                return self
            time.sleep(0.05)
        raise RuntimeError(f"The scheduler did not start: {(self._folder / 'scheduler/log').read_text()}")

    def __exit__(self, *_):
        self._stack.close()

    def add_nodes(self, count):
        names = [f"node-{len(self.nodes) + n}" for n in range(count)]
        self.nodes += [
            self._start(name, "worker", self.address, "--no-nanny", "--nthreads", "2") for name in names
        ]
        for name, node in zip(names, self.nodes[-count:], strict=True):
            while "Registered to" not in (log := (self._folder / name / "log").read_text()):
                if node.poll() is not None:
                    raise RuntimeError(f"A node did not start: {log}")
                time.sleep(0.05)

    def _start(self, name, *arguments):
        home = self._folder / name
        home.mkdir()
        command = [sys.executable, "-m", "dask", *arguments, *_LOOPBACK_ONLY]
        environment = os.environ | {"ROWCALL_HOME": str(home), "TMPDIR": str(home)}
        with (home / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


def cpu_seconds(cluster, pages, folder, recipe=None):
    """Of the coordinator, the scheduler and the nodes, for one whole run; and the recipe that it used."""
    import polars as pl
    import psutil

    from skills.library import Library
    from workboard.io.jobfile import load_job

    def used():
        scheduler, *nodes = (
            sum(psutil.Process(each.pid).cpu_times()[:2]) for each in (cluster.scheduler, *cluster.nodes)
        )
        return sum(os.times()[2:4]), scheduler, sum(nodes)

    folder.mkdir()
    with serving(pages) as url:
        (folder / "job.json").write_text(json.dumps(job(url)))
        asked, library = load_job(folder / "job.json"), Library(folder / "home/skills")
        if recipe:
            start = tuple(url + page.split("/", 3)[3] for page in recipe.start)
            library.save_recipe(asked, url, recipe.model_copy(update={"start": start}))
        command = [
            *ROWCALL,
            "run",
            folder / "job.json",
            "--out",
            folder / "out",
            "--cluster",
            cluster.address,
        ]
        before = used()
        environment = os.environ | {"ROWCALL_HOME": str(folder / "home")}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        spent = [end - start for start, end in zip(before, used(), strict=True)]
    if pl.read_parquet(folder / "out/table.parquet").rows() != list(map(tuple, Shop(pages).products)):
        sys.exit("The table differs from gold.")
    return spent, library.recipe_for(asked, url)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pages", type=int, default=3000)
    pages = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as scratch, LoopbackCluster(scratch) as cluster:
        cluster.add_nodes(2)
        _, recipe = cpu_seconds(cluster, SMALL, Path(scratch, "learning"))
        small, _ = cpu_seconds(cluster, SMALL, Path(scratch, "small"), recipe)
        large, _ = cpu_seconds(cluster, SMALL + pages, Path(scratch, "large"), recipe)
    for name, less, more in zip(("coordinator", "scheduler", "nodes"), small, large, strict=True):
        each = (more - less) / pages
        print(f"{name:12}{1000 * each:6.2f} ms of CPU a page {1 / each:8,.0f} pages per CPU-second")


if __name__ == "__main__":
    main()
