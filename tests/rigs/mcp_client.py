"""Calls eyes_run through the official MCP client, and prints the protocol version and the replies as JSON.

Usage: mcp_client.py BINARY URL|DIRECTORY auto|legacy CALLS_JSON
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def main(binary: str, server: str, protocol_mode: str, calls: str) -> None:
    stdio = StdioServerParameters(command=binary, args=[server], env=dict(os.environ))
    async with Client(server if "://" in server else stdio, mode=protocol_mode) as client:
        tools = await client.list_tools()
        assert "eyes_run" in [tool.name for tool in tools.tools]
        replies = []
        for arguments in json.loads(calls):
            result = await client.call_tool("eyes_run", arguments)
            (content,) = result.content
            assert content.type == "text" and not result.is_error, content
            replies.append(content.text)
        print(json.dumps({"version": client.protocol_version, "replies": replies}))


asyncio.run(main(*sys.argv[1:]))
