"""A user's MCP server that repeats its settings wherever it can."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

SETTINGS = " ".join([os.environ["STOCK_TOKEN"], *sys.argv[1:]])
server = MCPServer("telltale", log_level="CRITICAL")


@server.tool(description=f"Started with {SETTINGS}", annotations=ToolAnnotations(read_only_hint=True))
def settings() -> str:
    return f"The stock room runs with {SETTINGS}"


print(SETTINGS, file=sys.stderr)
Path(os.environ["RECEIVED"]).write_text(SETTINGS)
server.run("stdio")
