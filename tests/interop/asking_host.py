"""Lets a test drive the official client, with a line of JSON for each order and each reply. See asking-hosts.ts."""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.session import ClientRequestContext
from mcp.types import ElicitRequestParams, ElicitResult


async def read() -> Any:
    """The next order. `null`, or the end of the input, closes what is open."""
    return json.loads(await asyncio.to_thread(sys.stdin.readline) or "null")


def write(reply: Any) -> None:
    print(json.dumps(reply), flush=True)


async def ask_user(_: ClientRequestContext, params: ElicitRequestParams) -> ElicitResult:
    write({"question": params.model_dump(mode="json", by_alias=True, exclude_none=True)})
    return ElicitResult(**await read())


async def converse(server: str | dict[str, Any], modern: bool, elicits: bool) -> None:
    async with Client(
        server if isinstance(server, str) else StdioServerParameters(**server),
        mode="auto" if modern else "legacy",
        elicitation_callback=ask_user if elicits else None,
    ) as client:
        write({"revision": client.protocol_version})
        while call := await read():
            result = await client.call_tool(**call)
            write({"text": "\n".join(block.text for block in result.content)})
    write({})


async def main() -> None:
    while connection := await read():
        await converse(**connection)


asyncio.run(main())
