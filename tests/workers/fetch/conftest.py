import socket

import pytest

from workers.fetch.client import Web, WebSettings
from workers.page import FetchFailed


@pytest.fixture
def open_web(tmp_path, rowcall_home):
    def make(*sources, run="run", limits=None, **settings):
        sources = [source.url() if hasattr(source, "url") else str(source) for source in sources]
        return Web(sources, tmp_path / run, rowcall_home, WebSettings(**settings), limits=limits)

    return make


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """A fake resolver. It knows only loopback and the names put here, so no test can leave the machine."""
    known = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1"}
    real = socket.getaddrinfo

    def resolve(host, port, *_, **__):
        host = host.decode() if isinstance(host, bytes) else host
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        return real(known[host], port, socket.AF_INET, socket.SOCK_STREAM)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    for scheme in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{scheme}_proxy", raising=False)
        monkeypatch.delenv(f"{scheme.upper()}_PROXY", raising=False)
    return known


async def failure(web, url):
    with pytest.raises(FetchFailed) as caught:
        await web.get(url)
    return caught.value


def redirect(site, path, target, status=302):
    return site.serve(path, "", status, {"Location": target})


def in_turn(*handlers):
    """A handler that is each of these once, and the last from then on."""
    waiting = list(handlers)
    return lambda request: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(request)
