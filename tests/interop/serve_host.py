"""Searches and executes through `toolbind serve` with the official client. Takes a URL, or a command line."""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def main(code: str, where: str, *arguments: str) -> None:
    server = StdioServerParameters(command=where, args=list(arguments)) if arguments else where
    async with Client(server) as client:
        for tool, given in [("search", {"query": "list rooms"}), ("execute", {"code": code})]:
            print((await client.call_tool(tool, given)).content[0].text)


asyncio.run(main(*sys.argv[1:]))
