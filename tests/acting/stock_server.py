"""An MCP server, on standard input or, given a port, on HTTP."""

import os
import sys

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("stock", log_level="CRITICAL")


@server.tool()
async def stock(item: str) -> str:
    """How many are left."""
    if item == "poison":
        os._exit(1)
    if item == "slow":
        await anyio.sleep_forever()
    if item == "secret":
        raise ToolError("The password hunter2 was refused.")
    return f"{os.getenv('SHOP')} {os.getpid()}"


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
