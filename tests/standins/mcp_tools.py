"""A real MCP server, on stdio or, given a port, on HTTP."""

import sys

from mcp.server import MCPServer

server = MCPServer("registry")


@server.tool()
def licence(plant: str) -> str:
    """Look up a power plant's licence."""
    if plant == "broken":
        raise ValueError("No such plant")
    return f"The licence of the {plant} tidal plant to produce electricity expires in 2061."


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
