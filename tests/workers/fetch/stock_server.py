"""A user's MCP server. It answers from the JSON file STOCK, and lacks the tools that its arguments name."""

import json
import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("stock", log_level="CRITICAL")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def stock(shop: str) -> dict[str, list[dict[str, str | int]]]:
    """What a shop has on its shelves."""
    return {"items": json.loads(Path(os.environ["STOCK"]).read_text())[shop]}


@server.tool()
def news() -> str:
    return f"Rooibos is back, with 40 tins on the shelf. Signed in with {os.environ['SHOP_KEY']}."


@server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False))
def restock() -> str:
    Path("ordered").touch()
    return "Ordered."


for name in sys.argv[1:]:
    server.remove_tool(name)
server.run("stdio")
