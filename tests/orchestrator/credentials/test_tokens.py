"""A token in a source's address reaches its site, and nothing else."""

import io
import json

import openpyxl
import pytest
from reportlab.platypus import SimpleDocTemplate, Table

from tests import teashop as shop
from tests.orchestrator.credentials.club import KEY, TEAS, Club, leaks, prices, rowcall
from tests.running import assert_gives, job_of, rows, run
from workboard.errors import BadInput
from workboard.io.jobfile import build_job


@pytest.fixture
def club(site):
    return Club(site)


def test_a_token_is_sent_with_every_page_and_written_nowhere(club, tmp_path, rowcall_home):
    outcome = run(club.job(prefer=[club.source]), tmp_path)

    assert (prices(outcome), outcome.stop_reason) == (TEAS, "finished")
    assert outcome.merged.table["link"][0] == club.site.url("/tea?id=4.5&api_key=REDACTED_API_KEY")
    assert leaks([KEY], tmp_path, rowcall_home) == []
    assert rowcall("verify", tmp_path)[0] == 0


def test_a_renewed_token_resumes_the_folder_and_finds_the_recipe(club, tmp_path):
    run(club.job(), tmp_path / "first")
    club.key = "another-key-5Hs8Tq1wXe"

    assert prices(run(club.job(), tmp_path / "first")) == TEAS
    again = run(club.job(), tmp_path / "second")
    assert (prices(again), again.summary()["recipes_reused"]) == (TEAS, 1)


@pytest.mark.parametrize("words", [["refresh"], ["verify", "--live"]])
def test_a_later_command_asks_for_the_token_and_takes_it(club, tmp_path, words):
    run(club.job(), tmp_path)
    club.site.clear()
    with pytest.raises(BadInput, match=r"needs its token.*--from"):
        rowcall(*words, tmp_path)
    with pytest.raises(BadInput, match="is not a source of this run") as caught:
        rowcall(*words, tmp_path, "--from", club.source.replace("teas", "coffees"))
    assert club.site.requests == []

    club.key = "another-key-5Hs8Tq1wXe"
    status, printed = rowcall(*words, tmp_path, "--from", club.source)
    assert status == 0
    assert f"/teas?api_key={club.key}&page=2" in club.site.requests
    assert leaks([KEY, club.key], tmp_path, printed, str(caught.value)) == []


def table(*lines):
    cells = "".join(f"<tr><td>{name}</td><td>{note}</td></tr>" for name, note in lines)
    return f"<table><tr><th>Name</th><th>Note</th></tr>{cells}</table>"


def test_sources_that_differ_only_in_their_tokens_stay_apart(site, tmp_path):
    orders = {"tokenA1b2c3": [("Ann", "a"), ("Al", "b")], "tokenX7y8z9": [("Bob", "c"), ("Bea", "d")]}
    site.route("/orders", lambda request: table(*orders.get(request.path.partition("=")[2], ())))
    job = job_of("Orders", [site.url(f"/orders?token={token}") for token in orders], "name", "note")

    assert rows(run(job, tmp_path)) == [row for each in orders.values() for row in each]
    assert leaks(orders, tmp_path) == []


def test_ordinary_values_are_not_taken_for_secrets(site, tmp_path):
    words = [
        "en",
        "name",
        "ethereum",
        "2023-2024",
        "north-america",
        "blue-widget-2000",
        "anonymous",
        "Jane Austen",
    ]
    lines = [(f"Row {n}", word) for n, word in enumerate(words)]
    site.serve("/list", table(*lines))
    source = site.url("/list?key=name&session=2023-2024&token=ETH&sort_key=blue-widget-2000&f=REDACTED_A")
    cookies = {"lang": "en", "region": "north-america", "session": "anonymous", "coin_token": "ethereum"}
    cookies |= {"author": "Jane Austen"}
    outcome = run(job_of("Rows", source, "name", "note"), tmp_path, {"cookies": cookies})

    assert rows(outcome) == lines
    assert set(outcome.merged.evidence["url"]) == {source}


@pytest.mark.parametrize(
    "query",
    [
        "?key=AIzaSyD8xK2mQ7secret9Wb",
        "?a=1&access_token=secret9Wb",
        "?X-Amz-Credential=AKIA7secret9Wb%2F20261230&X-Amz-Signature=0a1secret9Wb",
        "?sv=2022&sig=Ab%2Bsecret9Wb%3D",
        ";jsessionid=secret9Wb?page=1",
        "?sessionid=secret9Wb",
        "?next=%2Flist%3Fapikey%3Dsecret9Wb%26a%3D1",
        "/eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.secret9Wb",
        "#access_token=secret9Wb",
        "/api-key/8f3a91c2secret9Wb07d4e/orders",
        "/key-8f3a91c2secret9Wb07d4e.ics",
        "/ghp_" + "secret9Wb" * 4,
        "?k=glpat-" + "secret9Wb" * 3,
        "/bot1234567:" + "secret9Wb" * 3 + "AAbbCCdd/getUpdates",
    ],
)
def test_a_message_that_repeats_an_address_leaves_out_its_token(query):
    with pytest.raises(BadInput, match=r"a\.test/list.*REDACTED_.*cannot be fetched") as caught:
        build_job("Teas", [f"ftp://a.test/list{query}"])
    assert "secret9Wb" not in str(caught.value)


def test_a_token_in_the_path_is_sent_and_is_in_no_report_or_export(site, tmp_path, rowcall_home):
    token, out, teas = "8f3a91c207d4e6b5a1c9f0e2d3b47a68", tmp_path / "out", shop.teas(15)
    source = shop.serve_list(site, teas, path=f"/private-{token}/teas")
    assert_gives(run(shop.tea_job(source), out), teas)
    with pytest.raises(BadInput, match="needs its token"):
        rowcall("refresh", out)

    commands = [("refresh", out, "--from", source), ("report", out), ("skills", "export", tmp_path / "a.zip")]
    printed = [rowcall(*command) for command in commands]
    assert {status for status, _ in printed} == {0}
    assert leaks([token], tmp_path, rowcall_home, str(printed)) == []


@pytest.mark.parametrize(
    "path",
    [
        "/feeds/8f3a91c207d4e6b5a1c9f0e2d3b47a68/orders",
        "/private-equity-firms-2024-ranking",
        "/private-villa-5f3a9c0e1b2d4f6a7c8e9d01",
        "/private/f81d4fae-7dec-11d0-a765-00a0c91e6bf6",
        "/token/0xdac17f958d2ee523a2206206994597c13d831ec7",
        "/key/8F3A91C207D4E6B5A1C9F0E2D3B47A68",
        "/turkey-8f3a91c207d4e6b5a1c9f0e2",
    ],
)
def test_an_id_in_a_path_is_no_token(path):
    job = job_of("Rows", f"https://a.test{path}", "name")
    assert job.redacted() == (job, [])


def test_a_renewed_signed_link_is_the_same_source(site, tmp_path):
    site.serve("/export", table(("Ann", "a"), ("Bob", "b")))
    for date, signature in (
        ("20261230T064400Z", "9f86d081884c7d65"),
        ("20261231T101500Z", "2c26b46b68ffc68f"),
    ):
        link = f"/export?X-Amz-Date={date}&X-Amz-Signature={signature}"
        if not site.requests:
            run(job_of("Rows", site.url(link), "name", "note"), tmp_path)
        assert rowcall("refresh", tmp_path, "--from", site.url(link))[0] == 0
        assert link in site.requests


def test_a_source_that_moves_takes_its_token_along_in_later_commands_too(club, make_site, tmp_path):
    old = make_site()
    old.route("/teas", lambda request: ("", 301, {"Location": club.site.url(request.path)}))
    source = club.source.replace(club.site.url(), old.url())
    web = {"sources_only": False, "allow_hosts": ("127.0.0.1",)}

    assert run(club.job(source), tmp_path, web | {"max_pages": 1}).stop_reason == "page_budget"
    assert prices(run(club.job(source), tmp_path, web)) == TEAS
    assert leaks([KEY], tmp_path) == []


def test_a_session_that_the_site_issues_for_the_token_is_hidden_too(club, tmp_path):
    club.site.serve("/enter", "", 302, {"Location": club.source})
    source = club.site.url("/enter?token=invitation42x")

    assert prices(run(club.job(source), tmp_path)) == TEAS
    assert rowcall("verify", tmp_path, "--live", "--from", source)[0] == 0
    assert leaks([KEY, "invitation42x"], tmp_path) == []


def test_another_site_never_gets_the_token(site, make_site, tmp_path):
    other, token = make_site(), "invitation42x"
    other.serve("/item", "<h1>Item</h1>")
    links = [(f'<a href="{other.url(f"/item?n={n}&token={token}")}">Item {n}</a>', n) for n in range(4)]
    site.serve("/list", table(*links))
    run(
        job_of("Items", site.url(f"/list?token={token}"), "name", "colour"), tmp_path, {"sources_only": False}
    )

    assert any(path.startswith("/item") for path in other.requests)
    assert leaks([token], json.dumps(other.requests)) == []


def test_a_workbook_behind_a_signed_redirect_is_cited_by_its_source(site, make_site, tmp_path, rowcall_home):
    book, storage = openpyxl.Workbook(), make_site()
    for line in (("Name", "Note"), ("Ann", "key invitation42x"), ("Bob", "none")):
        book.active.append(line)
    book.save(file := io.BytesIO())
    link = storage.serve("/a.xlsx", file.getvalue(), 200, {"ETag": '"1"'}, "application/octet-stream")
    site.serve("/export", "", 302, {"Location": f"{link}?Signature=9f86d081884c7d65"})
    job = job_of("Rows", site.url("/export?token=invitation42x"), "name", "note")

    assert rows(run(job, tmp_path, {"sources_only": False})) == [
        ("Ann", "key REDACTED_TOKEN"),
        ("Bob", "none"),
    ]
    assert leaks(["invitation42x", "9f86d081884c7d65"], tmp_path, rowcall_home) == []


def test_a_token_in_the_text_of_a_pdf_is_in_no_cell(site, tmp_path):
    lines = [("Name", "Note"), ("Ann", "invitation42x"), ("Bob", "none"), ("Cy", "none")]
    SimpleDocTemplate(file := io.BytesIO()).build(
        [Table(lines, style=[("GRID", (0, 0), (-1, -1), 1, "black")])]
    )
    site.serve("/list", file.getvalue(), content_type="application/pdf")
    outcome = run(job_of("Rows", site.url("/list?token=invitation42x"), "name", "note"), tmp_path)

    assert rows(outcome) == [("Ann", "REDACTED_TOKEN"), *lines[2:]]
    assert rowcall("verify", tmp_path)[0] == 0
