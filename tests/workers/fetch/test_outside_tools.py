import json
import re
import sys
from pathlib import Path

import pytest

import rowcall
from orchestrator.refresh.run import refresh
from orchestrator.settings import Settings
from orchestrator.verify.run import verify
from tests.chat_server import ChatServer, in_turn, slot
from tests.workers.fetch.conftest import names
from workers.fetch.mcp_config import read_config

__all__ = ["names"]

STOCK = "mcp://shop/stock?%7B%22shop%22:%22Leeds%22%7D"
PLAN = {"subtasks": [{"goal": "Stock", "kind": "lookup"}]}


def config(tmp_path, **server):
    (path := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"shop": server}}))
    return path


def run(site, chat, **options):
    return rowcall.arun(
        "Stock",
        sources=[site.serve("/", "<p>Tea shop</p>")],
        columns=["tea", "tins:integer"],
        key=["tea"],
        model="openai:m",
        base_url=chat.base_url,
        **options,
    )


async def test_results_are_quoted_read_by_recipes_and_refreshed_like_pages(site, tmp_path, monkeypatch):
    stock, out = tmp_path / "stock.json", tmp_path / "o"
    stock.write_text('{"Leeds": [{"name": "Assam", "count": 3}, {"name": "Sencha", "count": 5}]}')
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("KEY", "sk-4f9a27c1e8b3")
    monkeypatch.setenv("DATA", str(tmp_path))
    servers = config(
        tmp_path,
        command="${PYTHON}",
        args=["${NO_SUCH_FOLDER:-" + str(Path(__file__).parent) + "}/stock_server.py"],
        cwd="${DATA}",
        env={"STOCK": "${env:DATA}/stock.json", "SHOP_KEY": "${KEY}"},
        tools=["stock", "news"],
    )
    readings = [
        {"column": c, "place": {"kind": "json", "name": n}} for c, n in (("tea", "name"), ("tins", "count"))
    ]
    recipe = {
        "start": [STOCK],
        "layouts": [{"records": {"kind": "json", "path": "items"}, "readings": readings}],
    }
    rooibos = [{"column": "tea", "value": "Rooibos", "quote": "Rooibos"}]
    rooibos += [{"column": "tins", "value": "40", "quote": "with 40 tins"}]
    invented = [{"column": "tea", "value": "Mate", "quote": "Mate is back"}]
    steps = [
        {"action": "call", "url": "mcp://shop/restock"},
        {"action": "call", "url": "mcp://shop/stock", "text": '{"shop": "Nowhere"}'},
        {"action": "call", "url": "mcp://shop/stock", "text": '{"shop": "Leeds"}'},
        {"action": "apply", "recipe": recipe},
        {"action": "call", "url": "mcp://shop/news"},
        {
            "action": "quote",
            "url": "mcp://shop/news?%7B%7D",
            "rows": [{"cells": rooibos}, {"cells": invented}],
        },
        {"action": "finish"},
    ]
    with ChatServer(in_turn(PLAN, *steps, {})) as chat:
        result = await run(site, chat, mcp_config=servers, out=out)

    assert result.table.rows() == [("Assam", 3), ("Sencha", 5), ("Rooibos", 40)]
    assert result.evidence["url"][0].startswith(STOCK) and verify(out).ok
    first = chat.requests[1]
    assert "- call:" in slot(first, "brief") and "on its shelves" not in slot(first, "brief")
    assert "on its shelves" in slot(first, "data") and "restock" not in first
    assert "no such tool" in chat.requests[2] and "reports an error" in chat.requests[3]
    assert "Signed in with" in chat.requests[-3] and "4f9a27c1e8b3" not in "".join(chat.requests)

    stock.write_text(stock.read_text().replace("3", "4"))
    assert len((await refresh(out, Settings())).diff.unchecked) == 3
    _, diff, _ = await refresh(out, Settings(mcp_config=servers))
    assert [(each["before"], each["after"]) for each in diff.changed] == [(3, 4)]
    assert not diff.unchecked and verify(out).ok


@pytest.mark.filterwarnings("ignore:The table is partial")
async def test_only_tools_that_say_they_change_nothing_are_offered_unasked(site, tmp_path):
    program = str(Path(__file__).with_name("stock_server.py"))
    servers = config(tmp_path, command=sys.executable, args=[program], cwd=str(tmp_path))
    steps = [{"action": "call", "url": "mcp://shop/restock"}, {"action": "finish"}]
    with ChatServer(in_turn(PLAN, *steps, {})) as chat:
        result = await run(site, chat, mcp_config=servers)

    assert re.findall(r"mcp://shop/(\w+)", slot(chat.requests[1], "data")) == ["stock"]
    assert not (tmp_path / "ordered").exists()
    assert any("shop/news, shop/restock" in note for note in result.summary["notes"])

    servers = config(tmp_path, command=sys.executable, args=[program, "stock"])
    with ChatServer(in_turn(PLAN)) as chat, pytest.raises(rowcall.RowcallError, match=r"shop/news.*'tools'"):
        await run(site, chat, mcp_config=servers)
    assert not chat.requests


@pytest.mark.filterwarnings("ignore:The table is partial")
async def test_with_no_servers_the_prompt_offers_no_tools(site):
    with ChatServer(in_turn(PLAN, {"action": "finish"}, {})) as chat:
        await run(site, chat)
    assert "- finish:" in chat.requests[1] and "- call:" not in slot(chat.requests[1], "brief")


@pytest.mark.parametrize(
    ("server", "options", "message"),
    [
        ({"command": "no-such-program"}, {}, "'shop' did not start"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, {}, "'shop' did not start"),
        ({"command": "x", "env": {"KEY": "${NO_SUCH_KEY}"}}, {}, "environment variable NO_SUCH_KEY"),
        ({"args": "one"}, {}, r"mcpServers\.shop\.args"),
        ({"command": sys.executable}, {"sources_only": True}, "--sources-only cannot hold"),
    ],
)
async def test_an_unusable_server_stops_the_run_before_any_model_call(
    site, tmp_path, server, options, message
):
    with ChatServer(in_turn(PLAN)) as chat, pytest.raises(rowcall.RowcallError, match=message):
        await run(site, chat, mcp_config=config(tmp_path, **server), **options)
    assert not chat.requests


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_a_server_is_reached_through_the_proxy_with_its_variables(site, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("WIKI", "wiki.test")
    monkeypatch.setenv("TOKEN", "hunter2")
    headers = {"Authorization": "Bearer ${TOKEN}", "X-Price": "$TOKEN"}
    servers = config(tmp_path, type=kind, url="http://${WIKI}/mcp/${TOKEN}", headers=headers)
    with (
        ChatServer(in_turn(PLAN)) as chat,
        pytest.raises(rowcall.RowcallError, match="did not start") as error,
    ):
        await run(site, chat, mcp_config=servers, proxy=site.url(""))
    assert "hunter2" not in str(error.value)
    sent = site.headers[site.requests.index("http://wiki.test/mcp/hunter2")]
    assert (sent["Authorization"], sent["X-Price"]) == ("Bearer hunter2", "$TOKEN")


def test_a_file_that_was_pasted_from_a_page_is_read(tmp_path):
    text = json.dumps({"mcpServers": {"shop": {"command": "serve"}}}, indent=2).replace(" ", "\xa0")
    (path := tmp_path / "mcp.json").write_text(f"```json\n{text}\n```\n", encoding="utf-8")
    assert read_config(path)["shop"].command == "serve"
