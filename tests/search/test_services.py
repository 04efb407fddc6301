"""Each service's request, reply and error shapes, against loopback."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from workboard.errors import BadInput
from workers.search import Hit, SearchUnavailable, open_searcher

KEY = "secret-key-0123"
VARIABLES = {"serper": "SERPER_API_KEY", "brave": "BRAVE_API_KEY", "tavily": "TAVILY_API_KEY"}
PAGE = "https://peaks.example/andes"
HIT = Hit(PAGE, "Andes & more", "High peaks")
FOUND = {
    "serper": {"organic": [{"link": PAGE, "title": "Andes & more", "snippet": "High\npeaks", "position": 1}]},
    "brave": {
        "type": "search",
        "web": {"results": [{"url": PAGE, "title": "Andes &amp; more", "description": "High peaks"}]},
    },
    "tavily": {"results": [{"url": PAGE, "title": "Andes & more", "content": "High peaks", "score": 0.9}]},
    "searxng": {
        "results": [{"url": PAGE, "title": "Andes & more", "content": "High peaks"}],
        "unresponsive_engines": [["a", "timeout"]],
    },
}
NOTHING = {
    "serper": {"searchParameters": {"q": "x"}, "organic": []},
    "brave": {"type": "search", "query": {"original": "x"}},
    "tavily": {"results": []},
    "searxng": {"results": [], "unresponsive_engines": []},
}
QUERY = 'peaks & "高い" #1'
REQUESTS = {
    "serper": ("POST", "/search", {"q": QUERY, "num": 50}, {"X-API-KEY": KEY}),
    "brave": (
        "GET",
        "/res/v1/web/search",
        {"q": QUERY, "count": "20", "text_decorations": "false"},
        {"X-Subscription-Token": KEY},
    ),
    "tavily": ("POST", "/search", {"query": QUERY, "max_results": 20}, {"Authorization": f"Bearer {KEY}"}),
    "searxng": ("GET", "/search", {"q": QUERY, "format": "json"}, {}),
}


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for variable in VARIABLES.values():
        monkeypatch.setenv(variable, KEY)


def answer(site, *replies):
    """Give each (body, status, headers) in turn, the last for ever. Returns what was asked."""
    asked, waiting = [], list(replies)

    def handle(request):
        address = urlsplit(request.path)
        asked.append(
            (
                request.command,
                address.path,
                json.loads(request.body) if request.body else dict(parse_qsl(address.query)),
            )
        )
        body, *rest = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return (body if isinstance(body, str) else json.dumps(body), *rest)

    site.route("/search", handle)
    site.route("/res/v1/web/search", handle)
    return asked


@pytest.mark.parametrize("name", FOUND)
async def test_a_service_is_asked_and_read_in_its_own_dialect(name, site):
    asked = answer(site, (FOUND[name],))

    assert await open_searcher(name, site.url("/")).search(QUERY, 50) == [HIT]

    *request, headers = REQUESTS[name]
    assert asked == [tuple(request)]
    assert {header: value for header, value in site.headers[0].items() if KEY in value} == headers


@pytest.mark.parametrize("name", NOTHING)
async def test_finding_nothing_is_an_empty_list(name, site):
    answer(site, (NOTHING[name],))
    assert await open_searcher(name, site.url()).search("x", 5) == []


@pytest.mark.parametrize("name", FOUND)
@pytest.mark.parametrize("body", ["<html>Sign in</html>", "[]", "{}", '{"error": "down"}'])
async def test_a_reply_that_is_not_results_never_looks_empty(name, body, site):
    answer(site, (body,))
    with pytest.raises(SearchUnavailable, match="did not answer with search results"):
        await open_searcher(name, site.url()).search("x", 5)


@pytest.mark.parametrize(
    ("name", "status", "body", "said"),
    [
        ("serper", 403, {"message": f"Unauthorized: {KEY}", "statusCode": 403}, "SERPER_API_KEY"),
        ("serper", 400, {"message": "Not enough credits", "statusCode": 400}, "Not enough credits"),
        (
            "brave",
            422,
            {"type": "ErrorResponse", "error": {"detail": "The token is invalid."}},
            "token is invalid",
        ),
        ("tavily", 401, {"detail": {"error": "Unauthorized"}}, "TAVILY_API_KEY"),
        ("tavily", 432, {"detail": {"error": "Plan limit\nexceeded"}}, "Plan limit exceeded"),
        ("tavily", 200, {"results": [{"address": PAGE}]}, "no addresses"),
        ("searxng", 403, "<h1>Forbidden</h1>", "search.formats"),
        ("searxng", 200, {"results": [], "unresponsive_engines": [["a", "CAPTCHA"]]}, "CAPTCHA"),
    ],
)
async def test_an_error_is_one_line_with_its_cause_and_without_the_key(name, status, body, said, site):
    asked = answer(site, (body, status))

    with pytest.raises(SearchUnavailable, match=said) as failure:
        await open_searcher(name, site.url()).search("x", 5)

    assert KEY not in str(failure.value) and "\n" not in str(failure.value)
    assert len(asked) == 1


async def test_a_rate_limit_is_waited_out_but_not_for_ever(site):
    limited = ({}, 429, {"Retry-After": "0"})
    asked = answer(site, limited, (FOUND["brave"],), limited)
    brave = open_searcher("brave", site.url())

    assert await brave.search("x", 5) == [HIT]
    with pytest.raises(SearchUnavailable, match="429"):
        await brave.search("x", 5)
    assert len(asked) == 2 + 4


async def test_a_server_that_hangs_up_is_a_failure(site):
    site.route("/search", lambda request: request.hang_up())
    with pytest.raises(SearchUnavailable, match="cannot be reached"):
        await open_searcher("searxng", site.url()).search("x", 5)


async def test_a_key_does_not_follow_a_redirect(site, make_site):
    elsewhere = make_site()
    answer(site, ("", 307, {"Location": elsewhere.url("/search")}))
    with pytest.raises(SearchUnavailable, match="307"):
        await open_searcher("serper", site.url()).search("x", 5)
    assert elsewhere.requests == []


async def test_only_web_addresses_are_hits_and_the_limit_holds(site):
    urls = ["file:///notes.txt", "javascript:void(0)", PAGE, f"{PAGE}/2", f"{PAGE}/3"]
    answer(site, ({"results": [{"url": url, "title": None} for url in urls]},))
    hits = await open_searcher("searxng", site.url("/search")).search("x", 2)
    assert hits == [Hit(PAGE, "", ""), Hit(f"{PAGE}/2", "", "")]


@pytest.mark.parametrize("name", FOUND)
async def test_with_no_name_the_key_decides(name, site, monkeypatch):
    for other, variable in VARIABLES.items():
        if other != name:
            monkeypatch.delenv(variable)
    asked = answer(site, (FOUND[name],))
    await open_searcher(None, site.url()).search(QUERY, 50)
    assert asked == [REQUESTS[name][:3]]


@pytest.mark.parametrize(
    ("name", "url", "said"),
    [
        ("tavily", None, "TAVILY_API_KEY"),
        ("searxng", None, "address"),
        ("altavista", None, "serper, brave"),
        ("searxng", "localhost:8080", "not usable"),
        ("ddgs", "http://127.0.0.1:8080", "takes no URL"),
    ],
)
def test_a_choice_that_cannot_work_is_refused_at_once(name, url, said, monkeypatch):
    monkeypatch.delenv("TAVILY_API_KEY")
    with pytest.raises(BadInput, match=said):
        open_searcher(name, url)


async def test_a_resumed_run_replays_results_and_retries_failures(site, tmp_path):
    asked = answer(site, ({}, 403), (FOUND["serper"],), (NOTHING["serper"],))
    with pytest.raises(SearchUnavailable):
        await open_searcher("serper", site.url(), tmp_path).search("x", 5)

    for _ in range(2):
        searcher = open_searcher("serper", site.url(), tmp_path)
        assert [await searcher.search(query, 5) for query in "xy"] == [[HIT], []]

    assert len(asked) == 3
    assert [KEY in path.read_text() for path in tmp_path.rglob("*.json")] == [False, False]


async def test_the_keyless_default_never_believes_an_empty_answer(monkeypatch):
    from ddgs.ddgs import DDGS
    from ddgs.exceptions import DDGSException

    def text(self, query, max_results):
        if query != "peaks":
            raise DDGSException("No results found.")
        return [{"href": PAGE, "title": "Andes & more", "body": "High peaks"}]

    monkeypatch.setattr(DDGS, "text", text)
    for variable in VARIABLES.values():
        monkeypatch.delenv(variable)

    assert await open_searcher(None, None).search("peaks", 5) == [HIT]
    with pytest.raises(SearchUnavailable, match="may be blocked"):
        await open_searcher(None, None).search("other", 5)
