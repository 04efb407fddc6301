"""A review of a run folder. It is opened anew for each step, so each must survive a restart."""

import asyncio

import polars as pl

from orchestrator.fixing.actions import Edit, Point
from orchestrator.fixing.fixer import open_fixer
from orchestrator.settings import Settings
from orchestrator.verify.run import verify
from workers.fetch.settings import WebSettings


def review(folder, work):
    async def opened():
        async with open_fixer(folder, Settings(web=WebSettings(browser="never"))) as fixer:
            return await work(fixer)

    return asyncio.run(opened())


def act(folder, action):
    """Gives what was proposed, once it is kept."""

    async def work(fixer):
        if isinstance(action, Edit):
            return await fixer.edit(action)
        await fixer.keep(proposal := await fixer.propose(action))
        assert proposal.table.equals(pl.read_parquet(folder / "table.parquet"))
        return proposal

    proposal = review(folder, work)
    assert verify(folder).problems == []
    return proposal


def point(folder, url, css, nth=0, **fields):
    """The action of pointing at a match of the selector."""
    page = review(folder, lambda fixer: fixer.page(url))
    return Point(url=url, element=page.order[page.select(css)[nth].mem_id], **fields)


def undo(folder):
    review(folder, lambda fixer: fixer.undo())


def table(folder):
    return pl.read_parquet(folder / "table.parquet").rows()
