"""On the machine that runs the command: subtasks go out, and what comes back is written to the board."""

import asyncio
import logging
import pickle
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

import zstandard
from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm.addressing import get_address_host_port

from orchestrator.cluster.gate import Asker, Gate
from orchestrator.cluster.node import Errand, Haul, installed, run_errand
from orchestrator.cluster.permits import Permits, SchedulerLost
from skills.recipe import Recipe
from workboard.errors import BadInput, RowcallError
from workers.context import Context
from workers.listing import Target
from workers.web.scope import is_local
from workers.worker import GAP_SAMPLES, Findings, Subtask, Worker

CONNECT_SECONDS = 10
FIRST_NODE_SECONDS = 60
RECALL_SECONDS = 3.0  # that a stopping run waits for the pages that nodes hold
CHECK_SECONDS = 5.0


@asynccontextmanager
async def connect(address: str, max_pages: int | None) -> AsyncIterator["Cluster"]:
    # Dask logs tracebacks for what is handled here, and they would break up JSON logs.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    dask: Any = Client
    try:
        get_address_host_port(address)
        client = await dask(address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS)
    except ValueError as error:
        raise BadInput(f"--cluster {address}: {error}. Give it as tcp://HOST:PORT.") from None
    except OSError:
        raise RowcallError(f"No Dask scheduler answers at {address}. Is it running?") from None
    try:
        yield await _prepare(client, address, max_pages)
    finally:
        with suppress(OSError):
            await client.close(timeout=RECALL_SECONDS)


async def _prepare(client: Any, address: str, max_pages: int | None) -> "Cluster":
    advice = f"Install rowcall[cluster] {installed()} on the scheduler and on every worker."
    try:
        await client.wait_for_workers(1, timeout=FIRST_NODE_SECONDS)
        versions = {await client.run_on_scheduler(installed), *(await client.run(installed)).values()}
        if others := versions - {installed()}:
            raise RowcallError(f"The cluster at {address} runs rowcall {min(others)}. {advice}")
        await client.register_plugin(Gate())
        threads = sum((await client.nthreads()).values())
    except TimeoutError:
        raise RowcallError(f"The cluster has no worker. Start one with `dask worker {address}`.") from None
    except ImportError as error:
        raise RowcallError(f"The cluster at {address} cannot run rowcall ({error}). {advice}") from None
    except OSError as error:
        raise SchedulerLost from error
    cluster = Cluster(client, threads)
    await cluster.permits.ask("open", client=client.id, pages=max_pages)
    return cluster


class Cluster:
    def __init__(self, client: Any, threads: int) -> None:
        self._client = client
        self.permits = Permits(client.scheduler, Asker(client.id, client.id))
        self.size = threads

    def worker(self, name: str, context: Context, recipe: Recipe, findings: Findings) -> Worker:
        settings = context.pages.web.settings
        if settings.headers or settings.cookies or settings.login or settings.tokens:
            context.pages.web.warn("The cluster's nodes were not used: credentials stay on this machine.")
            return Worker(name, context, recipe, findings)
        return _Envoy(self, name, context, recipe, findings)

    def send(self, errand: Errand) -> asyncio.Task[Haul | None]:
        """The task gives None if no node can do it. Dask itself repeats the errand of a node that dies."""
        return asyncio.create_task(self._outcome(errand))

    async def _outcome(self, errand: Errand) -> Haul | None:
        if self._client.status != "running":
            raise SchedulerLost
        future = self._client.submit(run_errand, pickle.dumps(errand), key=f"rowcall-{errand.id}")
        result = asyncio.ensure_future(future.result())
        try:
            while self.size and not (await asyncio.wait([result], timeout=CHECK_SECONDS))[0]:
                self.size = sum((await self._client.nthreads()).values())
            return pickle.loads(result.result()) if result.done() else None
        except KilledWorker:
            return None
        except (OSError, FutureCancelledError) as error:
            raise SchedulerLost from error
        finally:
            result.cancel()
            future.release()


class _Envoy(Worker):
    """Has a node read the pages. Whatever is in doubt, it reads again here, as one machine would have."""

    def __init__(
        self, cluster: Cluster, name: str, context: Context, recipe: Recipe, findings: Findings
    ) -> None:
        super().__init__(name, context, recipe, findings)
        self._cluster = cluster

    async def work(self, subtask: Subtask, last_try: bool = False) -> None:
        web = self._context.pages.web
        here: list[Target] = []
        away: list[Target] = []
        for target in subtask.targets:
            (here if is_local(target.url) or web.store.fetched(target.url) else away).append(target)
        await super().work(subtask._replace(targets=here))
        if away and self._cluster.size:
            away = await self._delegate(subtask._replace(targets=away))
        if away and not self._cluster.size:
            web.warn("The cluster lost all its nodes, and this machine read the remaining pages.")
        await super().work(subtask._replace(targets=away))

    async def _delegate(self, subtask: Subtask) -> list[Target]:
        """Gives the targets that are still to be read."""
        web, permits = self._context.pages.web, self._cluster.permits
        errand = Errand(
            uuid4().hex,
            permits.asker.client,
            self._context.board.job,
            [source for source in web.sources if not is_local(source)],
            replace(web.settings, cache_bytes=0, chromium=None),
            {site: list(jar) for site, jar in web.cookie_jars.items()},
            self._recipe,
            subtask,
        )
        trip = self._cluster.send(errand)
        try:
            haul = await asyncio.shield(trip)
        except asyncio.CancelledError:
            with suppress(TimeoutError, SchedulerLost):
                async with asyncio.timeout(RECALL_SECONDS):
                    await permits.ask("recall", client=errand.client, errand=errand.id)
                    if haul := await trip:
                        self._take_in(subtask, haul)
            raise
        finally:
            trip.cancel()
        return self._take_in(subtask, haul) if haul else subtask.targets

    def _take_in(self, subtask: Subtask, haul: Haul) -> list[Target]:
        context, found = self._context, haul.findings
        # Another subtask may have led to one of these pages, and it must give its rows once.
        if not self._store_pages(haul) or found.seen & self._findings.seen:
            return subtask.targets
        unopened = [t for t in subtask.targets if t.url in haul.lost and t.url not in found.seen]
        if haul.lost - {target.url for target in unopened}:
            return subtask.targets  # a later page of a list, which only its list leads to
        rows = [page for page in haul.rows if page.url.partition("#")[0] not in haul.lost]
        context.board.add(haul.node, rows)
        for page in rows:
            details = {"url": page.url, "rows": len(page.rows), "recipe": page.recipe}
            context.trace.step(haul.node, "read page", subtask.id, **details)
        if not haul.whole:
            return subtask.targets
        for target in subtask.targets:
            if target.url not in haul.lost:
                context.board.recovered(subtask.id, target.url)
        self._findings.seen |= found.seen
        self._findings.near_misses |= found.near_misses
        self._findings.misfits += found.misfits
        self._findings.stated_totals += found.stated_totals
        for column, targets in found.gaps.items():
            gaps = self._findings.gaps[column]
            gaps[:] = sorted([*gaps, *targets], key=lambda each: each.position)[:GAP_SAMPLES]
        return unopened

    def _store_pages(self, haul: Haul) -> bool:
        """False if the run already has another copy of one: the node's quotes might not be on that."""
        web, unpack = self._context.pages.web, zstandard.ZstdDecompressor().decompress
        same = True
        for packed, asked in haul.pages:
            page = replace(packed, body=unpack(packed.body))
            same &= web.store.put(page, asked).body == page.body
        web.flush()
        for name, count in vars(haul.stats).items():
            setattr(web.stats, name, getattr(web.stats, name) + count)
        return same
