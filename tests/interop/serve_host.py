"""Searches and executes through `toolbind serve` with the official client. Takes a URL, or a command line."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


async def main(code: str, where: str, *arguments: str) -> None:
    env = {"TOOLBIND_HOME": os.environ["TOOLBIND_HOME"]}
    server = StdioServerParameters(command=where, args=list(arguments), env=env) if arguments else where
    async with Client(server) as client:
        for tool, given in [("search", {"query": "list rooms"}), ("execute", {"code": code})]:
            print((await client.call_tool(tool, given)).content[0].text)


asyncio.run(main(*sys.argv[1:]))
