"""A server made with the official SDK, whose tools are whatever a plan file says at the moment.

backend.py PLAN stdio [old]    on standard input and output; `old` refuses the 2026-07-28 revision
backend.py PLAN PORT           streamable HTTP at /mcp, session era only at /old/mcp, and SSE at /sse;
                               /quiet/mcp and /old/quiet/mcp keep no session and announce nothing

The plan is {"lists": [[tool, ...], ...]}; with several lists it answers with each in turn, as replicas would.
A tool named `ask` is listed only to a client that declares elicitation.
Every request is appended to PLAN.calls. A tool's behaviour is chosen by its argument `do`.
"""

import itertools
import json
import os
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.lowlevel.server import NotificationOptions
from mcp.server.runner import serve_loop
from mcp.server.sse import SseServerTransport
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from starlette.responses import JSONResponse

PLAN = Path(sys.argv[1])
FORM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
turns = itertools.count()
bus = InMemorySubscriptionBus()


def note(**event):
    with PLAN.with_suffix(".calls").open("a") as file:
        file.write(json.dumps(event) + "\n")


def text(words, **more):
    return {"resultType": "complete", "content": [{"type": "text", "text": words}], **more}


async def list_tools(context, params):
    note(listed=True)
    lists, declared = json.loads(PLAN.read_text())["lists"], context.session.client_capabilities
    can_answer = declared is not None and declared.elicitation is not None
    tools = [tool for tool in lists[next(turns) % len(lists)] if can_answer or tool["name"] != "ask"]
    return {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "tools": tools}


async def call_tool(context, params):
    arguments, is_modern = params.arguments or {}, context.protocol_version >= "2026"
    headers = dict(context.request.headers) if context.request else {}
    note(name=params.name, arguments=arguments, headers=headers, modern=is_modern, pid=os.getpid(), meta=context.meta)
    value = arguments.get("value")
    match arguments.get("do"):
        case "return":
            return {"resultType": "complete", **value}
        case "raise":
            raise MCPError(-32050, value, {"said": value})
        case "large":
            return text("x" * value)
        case "progress":
            for step in (1, 2):
                await context.session.report_progress(step, 2, f"step {step}")
                await anyio.sleep(0.02)
        case "wait":
            try:
                while not Path(value).exists():
                    await anyio.sleep(0.02)
            except anyio.get_cancelled_exc_class():
                note(cancelled=value)
                raise
        case "exit":
            os._exit(1)
        case "announce":
            await (bus.publish(ToolsListChanged()) if is_modern else context.session.send_tool_list_changed())
        case "ask" if not is_modern:
            answer = await context.session.elicit_form(value, FORM, related_request_id=context.request_id)
            return text(f"{value} {answer.content['name']}")
        case "ask" if params.input_responses:
            return text(f"{params.request_state} {params.input_responses['who'].content['name']}")
        case "ask":
            question = types.ElicitRequest(params=types.ElicitRequestFormParams(message=value, requested_schema=FORM))
            return types.InputRequiredResult(input_requests={"who": question}, request_state=value)
        case "sample":
            message = types.SamplingMessage(role="user", content=types.TextContent(text=value))
            answer = await context.session.create_message(
                [message], max_tokens=9, related_request_id=context.request_id
            )
            return text(answer.content.text)
    structured = json.loads(PLAN.read_text()).get("results", {}).get(params.name)
    return text(json.dumps(structured), structuredContent=structured) if structured else text(json.dumps(arguments))


server = Server("backend", on_list_tools=list_tools, on_call_tool=call_tool, on_subscriptions_listen=ListenHandler(bus))
server.get_tool_input_schema = lambda name: None
OPTIONS = server.create_initialization_options(NotificationOptions(tools_changed=True))


async def serve_stdio(is_old):
    async with stdio_server() as streams:
        if is_old:
            await serve_loop(server, *streams, lifespan_state={}, init_options=OPTIONS)
        else:
            await server.run(*streams, OPTIONS)


async def serve_web(port):
    manager, sse = StreamableHTTPSessionManager(server), SseServerTransport("/messages")
    quiet = StreamableHTTPSessionManager(
        Server("quiet", on_list_tools=list_tools, on_call_tool=call_tool), stateless=True
    )
    quiet.app.get_tool_input_schema = server.get_tool_input_schema

    async def app(scope, receive, send):
        if scope["path"] == "/sse":
            async with sse.connect_sse(scope, receive, send) as streams:
                await serve_loop(server, *streams, lifespan_state={}, init_options=OPTIONS)
        elif scope["path"] == "/messages":
            await sse.handle_post_message(scope, receive, send)
        elif scope["path"].startswith("/old/") and dict(scope["headers"]).get(b"mcp-protocol-version", b"") >= b"2026":
            error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "Missing session ID"}}
            await JSONResponse(error, 400)(scope, receive, send)
        else:
            await (quiet if "/quiet/" in scope["path"] else manager).handle_request(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    async with manager.run(), quiet.run():
        print(listener.getsockname()[1], flush=True)
        await uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off")).serve([listener])


if __name__ == "__main__":
    if sys.argv[2] == "stdio":
        anyio.run(serve_stdio, sys.argv[3:] == ["old"])
    else:
        anyio.run(serve_web, int(sys.argv[2]))
