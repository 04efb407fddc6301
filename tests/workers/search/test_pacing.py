"""Searches side by side, against a service that limits its rate as Brave documents."""

import asyncio
import json
import threading
import time

import pytest

from workers.search import SearchUnavailable, open_searcher

RESULTS = [{"url": "https://peaks.example/"}]
FOUND = json.dumps({"web": {"results": RESULTS}, "results": RESULTS})
MONTH = 2_592_000


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "key")
    monkeypatch.setenv("TAVILY_API_KEY", "key")


def limit_rate(site, per_second, *, stated=True, left=1000):
    """A sliding window of one second. Only the requests that succeed are counted."""
    served, lock = [], threading.Lock()

    def handle(_):
        with lock:
            room = per_second - sum(at > time.monotonic() - 1 for at in served)
            allowed = room > 0 and left > 0
            if allowed:
                served.append(time.monotonic())
        headers = {
            "X-RateLimit-Limit": f"{per_second}, 2000",
            "X-RateLimit-Policy": f"{per_second};w=1, 2000;w={MONTH}",
            "X-RateLimit-Remaining": f"{room - allowed}, {left}",
            "X-RateLimit-Reset": "1, 1419704",
        }
        return FOUND if allowed else "{}", 200 if allowed else 429, headers if stated else {}

    site.route("/res/v1/web/search", handle)
    site.route("/search", handle)


async def test_the_searches_of_two_jobs_all_succeed_at_one_request_a_second(make_site):
    async def job(name, site):
        searcher = open_searcher(name, site.url())
        return await asyncio.gather(*(searcher.search(f"q{number}", 5) for number in range(3)))

    # Brave states its limit. Tavily's has to be found out.
    sites = {"brave": make_site(), "tavily": make_site()}
    for name, site in sites.items():
        limit_rate(site, 1, stated=name == "brave")
    jobs = [asyncio.to_thread(asyncio.run, job(*service)) for service in [*sites.items()] * 2]

    assert [[len(hits) for hits in found] for found in await asyncio.gather(*jobs)] == [[1] * 3] * 4


async def test_a_spent_quota_fails_at_once_and_says_so(site):
    limit_rate(site, 1, left=0)
    with pytest.raises(SearchUnavailable, match="quota"):
        await open_searcher("brave", site.url()).search("x", 5)
    assert len(site.requests) == 1


async def test_a_plan_with_no_monthly_quota_is_not_taken_for_a_spent_one(site):
    headers = {"X-RateLimit-Limit": "50, 0", "X-RateLimit-Remaining": "0, 0", "X-RateLimit-Reset": "1, 99999"}
    replies = [("{}", 429, headers), FOUND]
    site.route("/res/v1/web/search", lambda _: replies.pop(0))
    assert len(await open_searcher("brave", site.url()).search("x", 5)) == 1
