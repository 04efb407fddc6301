"""A members' price list that wants its key on every page and repeats it, and a search for leaked secrets."""

import base64
import gzip
import html
import io
import re
import sqlite3
import zipfile
from contextlib import closing
from urllib.parse import parse_qs, quote, urlsplit

import polars as pl
import zstandard
from click.testing import CliRunner

from rowcall.cli import commands
from tests.running import job_of

TEAS = [
    (f"{name} tea", 4.5 + n)
    for n, name in enumerate(["Assam", "Ceylon", "Keemun", "Sencha", "Oolong", "Yunnan"])
]
KEY = "Zq7x/K41mP+w9Ltr3Vb8=="  # with characters that addresses, HTML and JSON each escape in their own way


class Club:
    def __init__(self, site, proxied=""):
        """With `proxied`, the club is at that origin and `site` is the proxy that leads to it."""
        self.site, self.key, self.origin = site, KEY, proxied or site.url("")
        site.route(f"{proxied}/teas", self._page)
        site.route(
            f"{proxied}/tea", lambda request: f"<h1>Tasting notes</h1><p>You asked for {request.path}</p>"
        )

    @property
    def source(self):
        return f"{self.origin}/teas?api_key={quote(self.key, safe='')}"

    def job(self, source=None, **fields):
        return job_of("Every tea", source or self.source, "name", "price:number", "link:url", **fields)

    def _page(self, request):
        query = parse_qs(urlsplit(request.path).query)
        if query.get("api_key") != [self.key]:
            return "Who are you?", 401
        number, key = int(query.get("page", [1])[0]), quote(self.key, safe="")
        rows = "".join(
            f"<tr><td>{name}</td><td>{price}</td>"
            f'<td><a href="/tea?id={price}&amp;api_key={key}">more</a></td></tr>'
            for name, price in TEAS[3 * number - 3 : 3 * number]
        )
        onward = f'<a rel="next" href="/teas?api_key={key}&amp;page=2">Next</a>' if number == 1 else ""
        sent = html.escape(" ".join(request.headers.values()))
        escaped = self.key.replace("/", "\\/").replace("+", "\\u002B")
        return (
            f'<!doctype html><title>Teas</title><script type=application/json>"{escaped}"</script>'
            f"<p>{sent}</p><p>Signed in as Ann Archer with {self.key.replace('/', '&#x2F;')}</p>"
            f"<table><tr><th>Name</th><th>Price</th><th>Link</th></tr>{rows}</table>{onward}",
            200,
            {"ETag": '"1"'},
        )


def rowcall(*arguments):
    """The exit status, and all that was printed."""
    done = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    return done.exit_code, done.output


def prices(outcome):
    return outcome.merged.table.select("name", "price").rows()


def unpacked(path):
    """A file's bytes, and all that is packed in them."""
    data = path.read_bytes()
    yield data
    if data.startswith(b"PAR1"):
        yield pl.read_parquet(data).write_ndjson().encode()
    elif data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield from map(archive.read, archive.namelist())
    elif data.startswith(b"SQLite"):
        with closing(sqlite3.connect(path)) as database:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'pages'").fetchone():
                yield from (
                    zstandard.decompress(body) for (body,) in database.execute("SELECT body FROM pages")
                )
    for block in re.findall(rb'application/gzip" id="[^"]+">([^<]+)', data):
        yield gzip.decompress(base64.b64decode(block))


def content(path):
    return b"\n".join(unpacked(path)).decode(errors="replace")


def leaks(secrets, *places):
    """Each secret that a text, file or folder holds, known by its longest run of letters and digits."""
    texts = {f"text {n}": place for n, place in enumerate(places) if isinstance(place, str)}
    for place in (place for place in places if not isinstance(place, str)):
        assert place.exists()
        texts |= {str(file): content(file) for file in [place, *place.rglob("*")] if file.is_file()}
    marks = {secret: max(re.findall("[A-Za-z0-9]+", secret), key=len) for secret in secrets}
    return [
        (secret, where) for secret, mark in marks.items() for where, text in texts.items() if mark in text
    ]
