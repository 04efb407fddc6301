"""Run folders made by the real reader, board and writers, from recipes that a test spells out."""

from orchestrator.outcome import Outcome
from orchestrator.tasks.kinds import ReadTask
from orchestrator.tasks.recipes import UsedRecipe
from orchestrator.verdict.gaps import gaps_of
from orchestrator.verdict.problems import problems_of
from orchestrator.verify.digests import record_digests
from skills.recipe import Recipe
from workboard.board import Board
from workboard.claims import PageRows
from workboard.io.usertable import read_user_table
from workboard.job import Job
from workboard.merge.cells import merge
from workboard.trace import Trace
from workboard.transform.result import GivenRows, build_table
from workboard.views.export import export, write_summary
from workers.extract.replay import read_page
from workers.fetch.pages import document_of
from workers.fetch.settings import Stats
from workers.fetch.store import PageStore
from workers.page import Page

URL = "http://127.0.0.1:9/birds"
FETCHED = 1_700_000_000  # 14 November 2023
BIRDS = [("Wren", "9 g", "5"), ("Robin", "18 g", "5"), ("Heron", "1,500 g", "4"), ("Swift", "40 g", "5")]
COLUMNS = {"bird": "text", "grams": "integer", "eggs": "integer"}
BY_HEADER = {
    "records": {"kind": "table", "headers": list(COLUMNS)},
    "readings": [{"column": name, "place": {"kind": "cell", "name": name}} for name in COLUMNS],
}


def table_page(rows=BIRDS):
    lines = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    header = "".join(f"<th>{name}</th>" for name in COLUMNS)
    return f"<!doctype html><title>Birds</title><h1>Garden birds</h1><table><tr>{header}</tr>{lines}</table>"


def make_run(folder, pages=None, layout=BY_HEADER, columns=COLUMNS, *, given=None, lost=(), also=(), **job):
    """`pages` maps addresses to markup or to a Page."""
    pages = pages or {URL: table_page()}
    typed = [{"name": name, "type": kind} for name, kind in columns.items()]
    job = Job.model_validate(
        {"query": "Birds", "sources": list(pages), "columns": typed, "key": ["bird"], **job}
    )
    recipe = Recipe.model_validate({"start": list(pages), "layouts": [layout]})
    with Board.open(folder, job) as board, Trace(folder) as trace:
        trace.step("orchestrator", "start")
        board.plan(ReadTask(id="all", title="Read the lists"))
        board.put(UsedRecipe(recipe=recipe), recipe.digest)
        with PageStore.open(folder) as store:
            for number, (url, body) in enumerate(pages.items()):
                page = body if isinstance(body, Page) else Page(url, body.encode(), fetched_at=FETCHED)
                rows = read_page(document_of(store.put(page)), recipe.layouts).rows
                board.add("worker-1", [PageRows("all", url, recipe.digest, (number,), rows)])
                trace.step("worker-1", "read page", "all")
            record_digests(board, store)
        for url in lost:
            board.fail("worker-2", "all", url, "the site answered 503")
            trace.step("worker-2", "lose page", "all")
        board.put(GivenRows.of(given and read_user_table(given, job.columns)))
        read = merge(board)
        stages = build_table(board, read)
        merged = stages.final
        export(merged, folder, also)
        reason = "pages_lost" if lost else "finished"
        outcome = Outcome(
            merged=merged,
            stop_reason=reason,
            problems=problems_of(board, {}, stages, reason, ()),
            gaps=gaps_of(board, read, merged),
            remarks=[],
            failures=board.failures(),
            stats=Stats(),
            shaping=job.shaping,
            rows_read=board.row_count(),
        )
        write_summary(folder, outcome.summary())
    return folder
