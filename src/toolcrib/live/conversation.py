"""Asking one server for its tools, in whichever revision of the protocol it speaks."""

import json
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import anyio
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import PARSE_ERROR, Implementation
from mcp.types.version import LATEST_HANDSHAKE_VERSION

from toolcrib.basics.json_values import Json
from toolcrib.live.answers import MAX_PAGES, Answer, Failure
from toolcrib.live.attempt import Line
from toolcrib.live.stdio import stdio_transport
from toolcrib.live.variables import Mask, filled
from toolcrib.live.web import web_transport
from toolcrib.model.entities import MCPServer

# Old stdio and SSE servers hang or crash on `server/discover`, while new ones refuse `initialize` at once if
# they must. Over streamable HTTP every server answers either.
_MODES = {"stdio": ("legacy", "auto"), "sse": ("legacy", "auto"), "http": ("auto", "legacy")}
_IDENTITY = Implementation(name="toolcrib", version=version("toolcrib"))
_EMPTY_PAGE = {"tools": [], "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_FIX_THE_SERVER = "correct that in the server"


async def ask(server: MCPServer, timeout: float) -> Answer:
    asked = Answer(server.server_id, datetime.now(UTC))
    try:
        target = filled(server, os.environ)
    except Failure as failure:
        return replace(asked, failure=failure)
    mask, deadline = Mask(server, os.environ), anyio.current_time() + timeout
    failed = []
    for mode in _MODES[server.transport]:
        line = Line(mask, anyio.CancelScope(deadline=deadline))
        if listing := await _attempt(target, mode, line):
            return replace(asked, tools=listing[0], seconds=listing[1], greeted=True)
        awaited = "list its tools" if line.greeted else "answer"
        hang = Failure(f"did not {awaited} within {timeout:g} s", "check that it is well, or raise --timeout")
        failed.append(replace(asked, failure=line.failure or line.probable_error or hang, greeted=line.greeted))
        if not line.worth_retrying or anyio.current_time() >= deadline:
            break
    return max(failed, key=lambda answer: answer.greeted)


async def _attempt(server: MCPServer, mode: str, line: Line) -> tuple[tuple[Json, ...], float] | None:
    """The tools and the seconds that they took. Without them, `line` says why."""
    listing, revision = None, None
    pages: list[dict[str, Json]] = []

    async def keep_page(message: Any, call_next: Callable[[Any], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
        """The SDK would drop the fields that it does not know, and refuse a whole page for one invalid tool."""
        result = await call_next(message)
        if message.method != "tools/list":
            return result
        pages.append(result)
        return dict(_EMPTY_PAGE)

    transport = (stdio_transport if server.transport == "stdio" else web_transport)(server, line)
    with line.scope:
        try:
            async with Client(
                transport, mode=mode, cache=None, client_info=_IDENTITY, middleware=[keep_page]
            ) as client:
                line.greeted, revision = True, client.protocol_version
                # Starting a program says more about this machine than about the server.
                started = anyio.current_time() if server.transport == "stdio" else line.started
                tools = await _every_page(client, pages)
                seconds = anyio.current_time() - started
                listing = tuple(map(line.mask.in_tools, tools)), seconds
        except Exception as error:
            _explain(error, line)
    if line.greeted:
        # A server that also knows the current revision may have tools that the last handshake cannot express.
        line.worth_retrying &= mode == "legacy" and revision == LATEST_HANDSHAKE_VERSION
    return listing


async def _every_page(client: Client, pages: list[dict[str, Json]]) -> list[Json]:
    tools: list[Json] = []
    cursor, seen = None, set()
    for _ in range(MAX_PAGES):
        await client.list_tools(cursor=cursor)
        page = pages.pop()
        cursor = page.get("nextCursor")
        if not isinstance(page.get("tools"), list) or not isinstance(cursor, str | None):
            raise Failure("answered tools/list with something that is not a list of tools", _FIX_THE_SERVER)
        try:
            json.dumps(page, allow_nan=False)
        except ValueError:
            raise Failure("listed its tools with a NaN or an infinity, which is not JSON", _FIX_THE_SERVER) from None
        tools += page["tools"]
        if cursor is None:
            return tools
        if cursor in seen:
            raise Failure("repeated a page cursor, so its list of tools would never end", _FIX_THE_SERVER)
        seen.add(cursor)
    raise Failure(f"has more than the limit of {MAX_PAGES:,} pages of tools", _FIX_THE_SERVER)


def _explain(error: BaseException, line: Line) -> None:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if line.failure:
        return
    if isinstance(error, Failure):
        line.failure = error
    elif line.probable_error:
        line.failure = line.probable_error
    elif isinstance(error, ConnectionClosedError):
        line.failure = Failure("closed the connection before it listed its tools", "look at the server's log")
        line.worth_retrying = True
    elif isinstance(error, MCPError) and error.code != PARSE_ERROR:
        request = "tools/list" if line.greeted else "the handshake"
        message = f"answered {request} with error {error.code}: {line.mask.quote(error.message)}"
        line.failure = Failure(message, "look at the server's log")
        line.worth_retrying = True
    else:
        # These errors quote what they could not read, cut short where no mask would know it.
        hint = "check that it is an MCP server, and its `transport`"
        line.failure = Failure("answered with something that is not MCP, or no revision that the SDK knows", hint)
