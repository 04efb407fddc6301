import json
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlsplit

import pytest

from workers.fetch.client import Web, WebSettings
from workers.fetch.pages import Pages

PROSE = "<p>" + "This paragraph is here so that the page is no empty shell. " * 5 + "</p>"


@pytest.fixture
def open_pages(tmp_path, rowcall_home):
    @asynccontextmanager
    async def make(*sources, **settings):
        sources = [source.url() if hasattr(source, "url") else str(source) for source in sources]
        settings = WebSettings(sources_only=True, **settings)
        async with Web(sources, tmp_path / "run", rowcall_home, settings) as web:
            yield Pages(web)

    return make


def page(body, script="console.log('started')"):
    return f"<!doctype html><title>Birds</title><body>{body}<script>{script}</script>"


def birds(count, first=0):
    return [f"Bird {number}" for number in range(first, first + count)]


def items(names):
    return "".join(f"<li>{name}</li>" for name in names)


def texts(document, css):
    return [document.text([node]) for node in document.select(css) if document.is_current(node)]


def query(request):
    return dict(parse_qsl(urlsplit(request.path).query))


def as_json(value):
    return json.dumps(value), 200, None, "application/json"


def serve_birds(site, total, size=5):
    def answer(request):
        start = (int(query(request)["page"]) - 1) * size
        return as_json(
            {"total": total, "items": [{"name": name} for name in birds(total)[start : start + size]]}
        )

    site.route("/api", answer)


# Adds a page of /api to the list, and says whether there are more.
LOAD = """
let number = 0;
async function load() {
  const reply = await (await fetch('/api?page=' + ++number)).json();
  for (const bird of reply.items) list.insertAdjacentHTML('beforeend', `<li>${bird.name}</li>`);
  return list.children.length < reply.total;
}
"""
