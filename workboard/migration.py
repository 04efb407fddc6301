"""From version 1 of the journal to today's.

Version 1 told a task's kind and parent by its id, and kept other records under free names. Only this file
knows those conventions. It spells out today's field names, since the types belong to higher rooms.
"""

import re
from collections.abc import Iterator
from typing import Any

from workboard.journal import Entry, Journal, encode, packed_claims

_SOURCE, _EXPLORE = r"s\d+", r"t\d+"
_CRAWL = r"s\d+(?:\+\d+)?|t\d+-\d+"
_RECORDS = {
    "sources only": ("scope", "sources_only"),
    "plan": ("plan", "plan"),
    "doubts": ("doubts", "doubts"),
    "shaping": ("shaping", "shaping"),
    "given rows": ("given rows", "table"),
    "corrections": ("corrections", "corrections"),
}
_KEYED_RECORDS = {
    "recipe": ("recipe", "recipe"),
    "round": ("review", "subtasks"),
    "ending": ("ending", "words"),
}


def from_version_1(old: Journal) -> Iterator[bytes]:
    """The lines of a journal that gives the same table, and from which the run can go on."""
    tasks = _Tasks()
    memory: dict[str, Any] = {}
    results: list[tuple[int, Entry]] = []
    for offset, entry in old.unread():
        match entry["kind"]:
            case "job" | "columns" | "helpers" | "verdict":
                yield encode(entry)
            case "plan":
                tasks.add(entry["subtask"], entry["title"], entry["spec"])
            case "state":
                tasks.states[entry["subtask"]] = entry["state"]
            case "remember":
                memory[entry["name"]] = entry["value"]
            case _:
                results.append((offset, entry))
    records = [record for name, value in memory.items() for record in _records(name, value, tasks)]
    records.append(_record("credentials", "", {"is_complete": False}))  # version 1 did not say who got any
    yield from map(encode, [*tasks.entries(), *records])
    claims = old.claims_at(offset for offset, _ in results)
    for (_, entry), its_claims in zip(results, claims, strict=True):
        renamed = {"subtask": _new_id(entry["subtask"])} if "subtask" in entry else {}
        placeless = ([*claim, ""] for claim in its_claims)  # it kept no places
        yield encode(entry | renamed, packed_claims(placeless))


def _new_id(id: str) -> str:
    """Finding a source's rows is now part of its crawl, and listing pages part of a replay."""
    return id.removeprefix("find ").removesuffix("-list")


class _Tasks:
    def __init__(self) -> None:
        self.states: dict[str, str] = {}  # by old id
        self.with_recipe: set[str] = set()  # the crawls that had one when the run ended
        self._planned: dict[str, Entry] = {}
        self._old_ids: dict[str, list[str]] = {}  # of all that was planned at or below a task

    def add(self, id: str, title: str, spec: Entry) -> None:
        rank = [spec.get("rank", 0)]
        if re.fullmatch(_EXPLORE, id):
            fields = {
                "goal": spec["goal"],
                "source": spec.get("source", ""),
                "columns": spec.get("columns", []),
            }
            after = [f"t{number}" for number in spec.get("after", [])]
            self._put("explore", id, title=title, after=after, is_list=spec.get("kind") != "lookup", **fields)
        elif re.fullmatch(f"find {_SOURCE}", id):
            self.crawl(_new_id(id))
        elif found := re.fullmatch(rf"({_EXPLORE})-quote-\w+", id):
            self._put("quote", id, title=title, parent=found[1], rank=rank)
        elif found := re.fullmatch(rf"({_CRAWL})-kept", id):
            self._put("keep", id, title=title, parent=self.crawl(found[1]), rank=rank)
        elif found := re.fullmatch(rf"(({_CRAWL})-([0-9a-f]{{8}}))-(list|[0-9a-f]{{8}}-\d+)", id):
            replay, crawl, recipe, part = found.groups()
            self._put("replay", replay, parent=self.crawl(crawl), rank=rank, recipe=recipe)
            if part == "list":
                self._planned[replay]["value"]["title"] = title
            else:
                self._put("read", id, title=title, parent=replay, rank=rank)
        new_id = _new_id(id)
        while new_id in self._planned:
            self._old_ids.setdefault(new_id, []).append(id)
            new_id = self._planned[new_id]["value"].get("parent", "")

    def crawl(self, id: str) -> str:
        if found := re.fullmatch(r"(s(\d+))(\+\d+)?", id):
            partner = {"partner_of": found[1]} if found[3] else {}
            self._put("crawl", id, rank=[int(found[2])], **partner)
        else:
            self._put("crawl", id, parent=id.partition("-")[0], rank=[0])
        return id

    def entries(self) -> Iterator[Entry]:
        for id, entry in self._planned.items():
            yield entry
            yield {"kind": "state", "subtask": id, "state": self._state(id, entry)}

    def _state(self, id: str, entry: Entry) -> str:
        if entry["type"] not in ("crawl", "replay"):
            return self.states.get(id, "planned")
        states = {self.states.get(old_id, "planned") for old_id in self._old_ids.get(id, [])}
        discarded = entry["type"] == "crawl" and "parent" in entry["value"] and id not in self.with_recipe
        if discarded or states == {"withdrawn"}:
            return "withdrawn"
        return "done" if states - {"withdrawn"} == {"done"} else "stopped"

    def _put(self, kind: str, id: str, **fields: Any) -> None:
        self._planned.setdefault(id, {"kind": "task", "type": kind, "value": {"id": id}})["value"] |= fields


def _records(name: str, value: Any, tasks: _Tasks) -> Iterator[Entry]:
    word, _, key = name.partition(" ")
    if name in _RECORDS:
        kind, field = _RECORDS[name]
        yield _record(kind, "", {field: value})
    elif name == "page digests":
        yield _record(name, "", {"digests": list(value.items())}, "append")
    elif word in _KEYED_RECORDS:
        kind, field = _KEYED_RECORDS[word]
        yield _record(kind, key, {field: value})
    elif word == "agent":
        yield from _turns(key, value)
    elif word == "applied":
        for number, recipe in enumerate(value, 1):
            yield _chosen(f"{key}-{number}", tasks, recipe=recipe, origin="model")
    elif re.fullmatch(_SOURCE, name):
        main, *partners = value["recipes"]
        origin = "library" if value["reused"] else "discovery"
        columns = [each["column"] for p in partners for layout in p["layouts"] for each in layout["readings"]]
        known = {"notes": value["notes"], "examples": value["examples"], "partner_columns": columns}
        yield _chosen(name, tasks, recipe=main, origin=origin, **known)
        for number, recipe in enumerate(partners, 1):
            yield _chosen(f"{name}+{number}", tasks, recipe=recipe, origin="discovery")


def _chosen(crawl: str, tasks: _Tasks, **fields: Any) -> Entry:
    tasks.with_recipe.add(tasks.crawl(crawl))
    return _record("chosen recipe", crawl, fields)


def _turns(task: str, agent: Entry) -> Iterator[Entry]:
    """Version 1 kept the proposal and the count of dropped values only as totals. The last turn gets them."""
    totals = {"proposal": agent["proposal"], "dropped_values": agent["dropped_values"]}
    for number, turn in enumerate(agent["turns"], 1):
        yield _record(
            "turn", task, {"turn": turn, **(totals if number == len(agent["turns"]) else {})}, "append"
        )
    if agent["pending"]:
        yield _record("decision", task, {"after_turns": len(agent["turns"]), "step": agent["pending"]})


def _record(kind: str, key: str, value: Entry, how: str = "put") -> Entry:
    return {"kind": how, "type": kind, "key": key, "value": value}
