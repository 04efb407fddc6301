"""Two parts of the tasks: one to search on, and one to test on."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from orchestrator.evaluation.tasks import Task


class Split(NamedTuple):
    search: list[Task]
    test: list[Task]
    by: Literal["site", "task", "nothing"]


def sites_of(task: Task, depth: int = 0) -> set[str]:
    """A site is a host and port with `depth` path segments, or a local source. With no source, the task."""
    sites = set()
    for source in task.job.sources:
        parts = urlsplit(source)
        host = parts.netloc.rpartition("@")[2].lower().removeprefix("www.")
        sites.add("/".join([host, *parts.path.split("/")[1 : 1 + depth]]) if host else source)
    return sites or {f"task {task.name}"}


def split(tasks: Sequence[Task], seed: int = 0, depth: int = 0) -> Split:
    """As even as the sites allow. Tasks that all hang together are split one by one."""
    if len(tasks) == 1:
        return Split(list(tasks), list(tasks), "nothing")
    groups = by_site(tasks, depth)
    apart = len(groups) > 1
    groups = groups if apart else [[task.name] for task in tasks]
    random.Random(seed).shuffle(groups)
    parts: tuple[set[str], set[str]] = (set(), set())
    for group in sorted(groups, key=len, reverse=True):
        min(parts, key=len).update(group)
    search, test = ([task for task in tasks if task.name in part] for part in parts)
    return Split(search, test, "site" if apart else "task")


def by_site(tasks: Sequence[Task], depth: int) -> list[list[str]]:
    """The tasks' names, in groups that share no site. A task with two sites ties them together."""
    groups: list[tuple[set[str], list[str]]] = []
    for task in tasks:
        sites, names = sites_of(task, depth), [task.name]
        for group in [group for group in groups if group[0] & sites]:
            groups.remove(group)
            sites, names = sites | group[0], group[1] + names
        groups.append((sites, names))
    return sorted(sorted(names) for _, names in groups)
