"""Jobs and pages for the board's tests."""

from workboard.board import Board
from workboard.claims import Claim, PageRows
from workboard.job import Column, Job
from workboard.merge.cells import merge
from workboard.records import Task


class Reading(Task):
    kind = "reading"


def job(key=("name",), query="Peaks", **types):
    types = types or {"name": "text", "height": "integer"}
    return Job(query=query, columns=[Column(name=n, type=t) for n, t in types.items()], key=list(key))


def page(url, *rows, subtask="s", position=(0,), language=""):
    """Each row maps a column to its text, or to a whole claim."""
    claims = [
        [text if isinstance(text, Claim) else Claim(name, text, text, url) for name, text in row.items()]
        for row in rows
    ]
    return PageRows(subtask, url, "recipe", position, claims, language)


def peak(name, height=""):
    return {"name": name, "height": str(height)}


def merged(folder, the_job, *pages, prefer=()):
    with Board.open(folder, the_job) as board:
        board.add("w", pages)
        return merge(board, prefer)
