"""Each service's request, reply and error shapes, against loopback."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from workboard.errors import BadInput
from workers.search import Hit, SearchUnavailable, fused, open_searcher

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
        "unresponsive_engines": [],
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
    "serper": ("POST", "/search", {"q": QUERY, "num": 50, "page": 1}, {"X-API-KEY": KEY}),
    "brave": (
        "GET",
        "/res/v1/web/search",
        {"q": QUERY, "count": "20", "offset": "0", "text_decorations": "false"},
        {"X-Subscription-Token": KEY},
    ),
    "tavily": ("POST", "/search", {"query": QUERY, "max_results": 20}, {"Authorization": f"Bearer {KEY}"}),
    "searxng": ("GET", "/search", {"q": QUERY, "format": "json", "pageno": "1"}, {}),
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


async def test_a_rate_limit_is_waited_out_but_not_for_ever(site, monkeypatch):
    monkeypatch.setattr("workers.fetch.pace._LONGEST_SLOWDOWN", 0.01)
    limited = ({}, 429, {"Retry-After": "0", "X-RateLimit-Policy": "50;w=1"})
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


async def test_a_query_is_cut_to_the_length_that_brave_takes(site):
    asked = answer(site, (FOUND["brave"], 200, {"X-RateLimit-Policy": "50;w=1"}))
    for query in ("a " * 60, "b" * 500):
        await open_searcher("brave", site.url()).search(query, 5)
    assert [query["q"] for *_, query in asked] == [" ".join("a" * 50), "b" * 400]


@pytest.mark.parametrize(
    ("name", "status", "body", "blamed"),
    [
        ("serper", 400, {"message": "Query pattern not allowed for free accounts."}, False),
        ("serper", 400, {"message": "Not enough credits"}, False),
        ("serper", 404, {}, False),
        ("tavily", 400, {"detail": {"error": "Query is too long."}}, False),
        ("brave", 422, {"error": {"code": "VALIDATION", "detail": "Bad parameter"}}, False),
        ("brave", 422, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": "Invalid"}}, True),
    ],
)
async def test_the_key_is_blamed_only_when_it_was_refused(name, status, body, blamed, site):
    answer(site, (body, status))
    with pytest.raises(SearchUnavailable) as failure:
        await open_searcher(name, site.url()).search("x", 5)
    assert (VARIABLES[name] in str(failure.value)) == blamed


@pytest.mark.parametrize(("count", "complete"), [(1, False), (9, True)])
async def test_few_hits_while_engines_are_silent_are_given_but_not_saved(count, complete, site, tmp_path):
    results = [{"url": f"{PAGE}/{number}"} for number in range(count)]
    asked = answer(site, ({"results": results, "unresponsive_engines": [["a", "CAPTCHA"]]},))
    for _ in range(2):
        found = await fused(open_searcher("searxng", site.url(), tmp_path), ["x"], 1)
    assert [hit.url for hit in found.hits] == [f"{PAGE}/0"]
    assert ("CAPTCHA" in found.failures.get("x", ""), len(asked)) == ((False, 1) if complete else (True, 2))
