"""A hotel on the official Python SDK, whose tools ask the user. It serves on a free port.

At `/mcp` it speaks 2026-07-28. At `/older/mcp` it refuses that revision, so a client falls back to an older one.
"""

import json
import socket

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import (
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitRequestURLParams,
    ElicitResult,
    InputRequiredResult,
    ToolAnnotations,
)
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

MODERN = "2026-07-28"
READ_ONLY = ToolAnnotations(read_only_hint=True)
NIGHTS = {"type": "object", "properties": {"nights": {"type": "integer", "minimum": 1}}, "required": ["nights"]}
LINK = "https://hotel.example/pay?stay=1"

server = MCPServer("hotel", log_level="WARNING")
guests: list[str] = []


async def ask(ctx: Context, question: ElicitRequestFormParams | ElicitRequestURLParams) -> str | InputRequiredResult:
    """Asks in the way of the client's revision, and gives the answer as JSON."""
    answer: ElicitResult
    if ctx.protocol_version == MODERN:
        if not ctx.input_responses:
            return InputRequiredResult(input_requests={"question": ElicitRequest(params=question)})
        answer = ctx.input_responses["question"]
    elif isinstance(question, ElicitRequestURLParams):
        answer = await ctx.session.elicit_url(question.message, question.url, "payment", ctx.request_id)
    else:
        answer = await ctx.session.elicit_form(question.message, question.requested_schema, ctx.request_id)
    return answer.model_dump_json(include={"action", "content"}, exclude_none=True)


@server.tool(annotations=READ_ONLY, structured_output=False)
async def ask_nights(ctx: Context) -> str | InputRequiredResult:
    """Asks with a form, and gives the answer."""
    return await ask(ctx, ElicitRequestFormParams(message="How many nights?", requested_schema=NIGHTS))


@server.tool(annotations=READ_ONLY, structured_output=False)
async def ask_payment(ctx: Context) -> str | InputRequiredResult:
    """Asks the user to open a link, and gives the answer."""
    return await ask(ctx, ElicitRequestURLParams(message="Pay for your stay.", url=LINK))


@server.tool(annotations=READ_ONLY, structured_output=False)
def revision(ctx: Context) -> str:
    """Gives the protocol revision of this call."""
    return str(ctx.protocol_version)


@server.tool(structured_output=False)
def book(guest: str) -> str:
    """Adds a guest to the bookings."""
    guests.append(guest)
    return f"booked {guest}"


@server.tool(annotations=READ_ONLY, structured_output=False)
def bookings() -> str:
    """Gives the guests in the order of their bookings, as JSON."""
    return json.dumps(guests)


endpoint = server.streamable_http_app()


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    if scope.get("path") == "/older/mcp":
        if (b"mcp-protocol-version", MODERN.encode()) in scope["headers"]:
            return await PlainTextResponse("Bad Request: Missing session ID", 400)(scope, receive, send)
        scope = {**scope, "path": "/mcp"}
    await endpoint(scope, receive, send)


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
