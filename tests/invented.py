"""A web of invented observatories behind a search service, and a scripted model that knows none of them.

Nothing can be answered from memory: the names are random, and an address says nothing about its page.
"""

import json
import random
import re
from collections import Counter, defaultdict
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.chat_server import ChatServer, slot
from tests.site import Site

COLUMNS = (
    "observatory:text:Its name",
    "director:text:Who directs it",
    "founded:integer:Year of founding",
    "altitude:integer:Altitude in metres",
)
REGIONS = ("north", "south", "east", "west")
PAGE_SIZE = 10


class Observatory(NamedTuple):
    name: str
    director: str
    founded: int
    altitude: int


def observatories(count, seed=0):
    chance = random.Random(seed)

    def word():
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4)).title()

    found = {}
    while len(found) < count:
        name = f"{word()} Peak"
        found[name] = Observatory(
            name, f"{word()} {word()}", chance.randint(1900, 1999), chance.randint(900, 4800)
        )
    return list(found.values())


def page(title, body):
    menu = "".join(f"<li><a href='/{each}'>{each.title()}</a>" for each in ("about", "news", "contact"))
    return f"<title>{title}</title><body><nav class=menu><ul>{menu}</ul></nav><main class=page>{body}</main>"


def facts(each, site="Sky Register"):
    cells = {
        "Director": each.director,
        "Founded": each.founded,
        "Altitude": each.altitude and f"{each.altitude} m",
    }
    rows = "".join(f"<tr><th>{label}<td>{value}" for label, value in cells.items() if value)
    visit = "<p>Visitors are welcome on clear nights, and should bring warm clothes and a red torch.</p>" * 12
    return page(f"{each.name} | {site}", f"<h1>{each.name}</h1><table class=facts>{rows}</table>{visit}")


def sentence(each):
    return (
        f"{each.name} was founded in {each.founded} at an altitude of {each.altitude} m. "
        f"It is directed by {each.director}."
    )


class InventedWeb:
    """Sites on loopback, and a SearXNG that ranks their pages by a query's rare words."""

    def __init__(self):
        self.sites = defaultdict(Site)
        self.engine = Site()
        self.engine.route("/search", self._search)
        self._pages = {}
        self._holding = defaultdict(set)
        self._chance = random.Random(1)

    def publish(self, html, site="register", path=None, is_indexed=True):
        url = self.sites[site].serve(path or f"/o/{self._chance.getrandbits(40):012d}", html)
        title, text = (
            re.search("<title>(.*?)</title>", html)[1],
            re.sub("<[^>]*>", " ", html.partition("</nav>")[2]),
        )
        if is_indexed:
            self._pages[url] = title, " ".join(text.split())
            for word in re.findall(r"\w+", f"{title} {text}".lower()):
                self._holding[word].add(url)
        return url

    @property
    def settings(self):
        """For `tests.running.run`."""
        web = {"sources_only": False, "allow_hosts": (self.engine.host,)}
        return {"web": web, "search": "searxng", "search_url": self.engine.url("")}

    def _search(self, request):
        fields = {name: own[0] for name, own in parse_qs(urlsplit(request.path).query).items()}
        site, query = re.fullmatch(r"(?:site:(\S+) )?(.*)", fields["q"], re.S).groups()
        known = [self._holding[word] for word in re.findall(r"\w+", query.lower()) if word in self._holding]
        scores = Counter()
        for urls in [each for each in known if len(each) < 500] or known:
            scores.update(dict.fromkeys(urls, 1 / len(urls)))
        ranked = sorted(
            (url for url in scores if not site or site in url), key=lambda url: (-scores[url], url)
        )
        first = (int(fields.get("pageno", 1)) - 1) * PAGE_SIZE
        results = [
            {"url": url, "title": self._pages[url][0], "content": self._pages[url][1][:200]}
            for url in ranked[first : first + PAGE_SIZE]
        ]
        return json.dumps({"results": results}), 200, None, "application/json"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for site in (self.engine, *self.sites.values()):
            site.close()


FILL = {"goal": "Each observatory", "kind": "fill", "searches": ["{key}"]}
_VALUES = {
    "director": r"(?:Director \| |directed by )(\w+ \w+)",
    "founded": r"(?:Founded \| |founded in )(\d+)",
    "altitude": r"(?:Altitude \| |altitude of )(\d+)",
}


def cells_in(text, columns=tuple(_VALUES)):
    found = ((column, re.search(_VALUES[column], text)) for column in columns)
    return [{"column": column, "value": match[1], "quote": match[0]} for column, match in found if match]


def rows_asked(request):
    """Each row of a Lookup's request: its number, name, the columns that it needs, and its passages."""
    pattern = r"ROW (\d+)\. observatory: ([^;\n]*)[^\n]*\nNeeds: ([^\n]*)\n(.*?)(?=\n\nROW |\Z)"
    found = re.findall(pattern, slot(request, "data"), re.S)
    return [(int(number), name, needs.split(", "), text) for number, name, needs, text in found]


def read_rows(request):
    """Copies from the passages, from the row's name on."""
    rows = rows_asked(request)
    return {
        "rows": [
            {"row": n, "cells": cells_in(text[text.find(name) :], needs)} for n, name, needs, text in rows
        ]
    }


class ReadingModel(ChatServer):
    """`scripts` replace its answers, by role."""

    def __init__(self, *subtasks, plan=None, **scripts):
        planned = {"subtasks": subtasks or [FILL], **(plan or {})}
        finish = {"action": "finish", "text": "Nothing."}
        self._scripts = {
            "planner": lambda _: planned,
            "fill": read_rows,
            "worker": lambda _: finish,
            **scripts,
        }
        super().__init__(lambda request: self._scripts.get(_role(request), lambda _: {})(request))

    def asked(self, role):
        return [request for request in self.requests if _role(request) == role]


def _role(request):
    signs = {
        "You plan": "planner",
        "Fill in rows": "fill",
        "numbered search hits": "choose",
        "each numbered page": "read",
        "numbered pair": "aliases",
        "go by one source": "sites",
        "You are a worker": "worker",
    }
    return next((role for sign, role in signs.items() if sign in slot(request, "task")), "other")
