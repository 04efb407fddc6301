"""The stages of training. Each scorer gathers the candidates on which a better one is fitted."""

import asyncio
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np

from benchmarks.reader import fit_fields, misses, reports
from benchmarks.reader.corpus import opened
from benchmarks.reader.fit_routes import listed_cases, subset_cases
from benchmarks.reader.fitting import Cases, fit
from benchmarks.reader.observing import Observed, observe_search, observe_sources
from benchmarks.reader.pages import pages_of
from benchmarks.reader.settings import FIRST_GUESS, SETTINGS
from workers.induction.features.meaning import Meanings
from workers.induction.scorer import Scorer
from workers.llm.encoder import Encoder

ROUND = ("fit_pages", "fit_routes")
STAGES = ("glance", "sources", "fit_sources", "search", *ROUND, "search_again", *ROUND)
REPORTS = ("ceiling", "compare", "shortcuts")
PROCESSES = os.cpu_count() or 1
# LightGBM's threads do not survive a fork.
_FRESH = multiprocessing.get_context("spawn")
_units = []  # of one process's share of the tasks
_takers = []


class Training:
    def __init__(self, tasks, work):
        self._tasks, self._work = tasks, work
        self._file = work / "weights.npz"
        stored = Scorer.load(self._file).trees if self._file.exists() else {}
        self.scorer = Scorer(dict(stored), Meanings(Encoder(), {}).vectors_to_store())
        self.scorer.save(self._file)

    def glance(self):
        """With no scorer yet, record sets are labelled by their text alone."""
        self.scorer.trees.clear()
        self.scorer.save(self._file)
        self._observe("glances", self._tasks[::5])
        self._fit("records", _open(self._work, self._files("glances")))

    def sources(self):
        self._observe("sources", self._tasks)

    def fit_sources(self):
        self._fit_pages(self._files("sources"))

    def search(self):
        self._observe("searches", self._tasks)

    def search_again(self):
        """The better scorer reaches other pages, and routes must be fitted to its scores."""
        for task in self._tasks:
            file = self._work / "searches" / task.name
            if file.exists() and ((observed := _load(file)).links or observed.found < 0.5):
                file.unlink()
        self.search()

    def fit_pages(self):
        self._fit_pages(self._files("searches"))

    def fit_routes(self):
        observations = list(map(_load, self._files("searches")))
        self._fit("link", listed_cases(observations, "links"))
        self._fit("route", listed_cases(observations, "routes"))
        self._fit("subset", subset_cases(observations, _meanings(self._work)))

    def compare(self):
        for choice in SETTINGS:
            reports.compare_models(choice, _load(self._work / f"{choice}.cases"))

    def shortcuts(self):
        for choice, trees in self.scorer.trees.items():
            reports.shortcuts(choice, trees, _load(self._work / f"{choice}.cases"), self._tasks)

    def ceiling(self):
        real = [self._work / "searches" / task.name for task in self._tasks if task.data_set != "generated"]
        with ProcessPoolExecutor(PROCESSES, _FRESH) as pool:
            misses.print_ceilings(list(pool.map(_ceiling, real)))

    def _files(self, kind):
        return sorted((self._work / kind).iterdir())

    def _observe(self, kind, tasks):
        """Tasks that were observed before are not repeated, so an interrupted stage goes on."""
        (self._work / kind).mkdir(exist_ok=True)
        waiting = [task for task in tasks if not (self._work / kind / task.name).exists()]
        with ProcessPoolExecutor(PROCESSES, _FRESH) as pool:
            list(pool.map(partial(_observe, self._work, kind), waiting))

    def _fit_pages(self, files):
        pools = [ProcessPoolExecutor(1, _FRESH) for _ in range(PROCESSES)]
        shares = [pool.submit(_open, self._work, files[at::PROCESSES]) for at, pool in enumerate(pools)]
        for choice in ("records", "place", "field", "table"):
            if choice != "records":
                shares = [pool.submit(_cases, choice) for pool in pools]
            parts, cases = [share.result() for share in shares], Cases()
            for part in parts:
                cases.extend(part)
            scores = self._fit(choice, cases)
            ends = np.cumsum([sum(map(len, part.labels)) for part in parts])
            taken = [
                pool.submit(_take, own) for pool, own in zip(pools, np.split(scores, ends[:-1]), strict=True)
            ]
        misses.report([page for each in taken for page in each.result()], self._work / "misses.txt")
        for pool in pools:
            pool.submit(_keep_vectors, self._work).result()
            pool.shutdown()

    def _fit(self, choice, cases):
        self.scorer.trees[choice], unseen = fit(cases, **SETTINGS[choice])
        self.scorer.save(self._file)
        (self._work / f"{choice}.cases").write_bytes(pickle.dumps(cases))
        chosen, best = cases.first_places(unseen)
        print(
            f"{choice}: {len(unseen):,} candidates; the first is {chosen:.3f} right, the best {best:.3f}",
            flush=True,
        )
        return unseen


def _load(path):
    return pickle.loads(path.read_bytes())


@cache
def _encoder(work):
    """Encoding takes most of the time, so its vectors are kept from stage to stage."""
    encoder = Encoder(remembered=2_000_000)
    for path in work.glob("*.vectors"):
        encoder.vectors |= _load(path)
    return encoder


def _keep_vectors(work):
    earlier = list(work.glob("*.vectors"))
    vectors = {text: vector for path in earlier for text, vector in _load(path).items()} | _encoder(
        work
    ).vectors
    (work / "all.vectors").write_bytes(pickle.dumps(vectors))


def _meanings(work):
    return Meanings(_encoder(work), _scorer(work).vectors)


@cache
def _scorer(work):
    stored = Scorer.load(work / "weights.npz")
    return Scorer({**FIRST_GUESS, **stored.trees}, stored.vectors)


def _observe(work, kind, task):
    async def observe():
        async with opened(task) as (job, gold, pages):
            observed = Observed(task, job, gold)
            if kind == "searches":
                observed.seen = _load(work / "sources" / task.name).seen
            how = observe_search if kind == "searches" else observe_sources
            await how(observed, pages, _scorer(work), _meanings(work))
            return observed

    (work / kind / task.name).write_bytes(pickle.dumps(asyncio.run(observe())))


def _ceiling(file):
    return misses.ceiling(_load(file))


def _open(work, files):
    cases, meanings = Cases(), _meanings(work)
    for observed in map(_load, files):
        pages = list(pages_of(observed))
        fit_fields.record_cases(observed, pages, cases)
        _units.extend(fit_fields.units_of(observed, pages, meanings))
    return cases


def _cases(choice):
    cases, take = getattr(fit_fields, f"{choice}_cases")(_units)
    _takers.append(take)
    return cases


def _take(scores):
    return _takers.pop()(scores) if _takers else None
