"""A user's MCP server. It answers from the JSON file that STOCK names."""

import json
import os
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("stock", log_level="CRITICAL")


@server.tool()
def stock(shop: str) -> dict[str, list[dict[str, str | int]]]:
    """What a shop has on its shelves."""
    return {"items": json.loads(Path(os.environ["STOCK"]).read_text())[shop]}


@server.tool()
def news() -> str:
    return f"Rooibos is back, with 40 tins on the shelf. Signed in with {os.environ['SHOP_KEY']}."


@server.tool()
def restock() -> str:
    return "Ordered."


server.run("stdio")
