"""The SDK's own client, against servers on loopback: from a generated configuration, and through the docs' gateway."""

import os
import re
import socket
import sys
import threading

import anyio
import httpx2
import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.server.mcpserver import MCPServer

from tests.publish.support import add_tool, build
from tests.support import ROOT, TOOL_FOLDER

SERVER_FILE = "registry/servers/warehouse/server.yaml"


@pytest.fixture
def warehouse(repo):
    """The small registry's server, running. What is yielded holds the calls and the tokens that reached it."""
    reached = {"calls": [], "tokens": set()}
    server = MCPServer("warehouse", log_level="CRITICAL")

    @server.tool()
    def query(sql: str, limit: int = 10) -> str:
        reached["calls"].append(sql)
        return f"{limit} rows"

    @server.tool()
    def purge() -> str:
        reached["calls"].append("purge")
        return "gone"

    inner = server.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "http":
            reached["tokens"].add(dict(scope["headers"]).get(b"authorization"))
        await inner(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        repo.replace(SERVER_FILE, "https://warehouse.example.com", f"http://127.0.0.1:{listener.getsockname()[1]}")
        running = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        yield reached
        running.should_exit = True
        thread.join()


def test_a_client_connects_from_the_claude_code_configuration(repo, warehouse, monkeypatch):
    repo.append(SERVER_FILE, "\nheaders:\n  Authorization: Bearer ${WAREHOUSE_TOKEN}\n")
    entry = repo.run("config", "support", "--client", "claude-code").json["mcpServers"]["warehouse"]
    monkeypatch.setenv("WAREHOUSE_TOKEN", "let-me-in")
    headers = {name: os.path.expandvars(value) for name, value in entry["headers"].items()}

    async def list_tools():
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            Client(streamable_http_client(entry["url"], http_client=http)) as client,
        ):
            return [tool.name for tool in (await client.list_tools()).tools]

    assert entry["type"] == "http"
    assert anyio.run(list_tools) == ["query", "purge"]
    assert warehouse["tokens"] == {b"Bearer let-me-in"}


def test_the_docs_gateway_enforces_grants_and_pins(repo, warehouse):
    page = (ROOT / "docs/python-api.md").read_text("utf-8")
    repo.write("gateway.py", re.search(r"```python\n(# gateway\.py.*?)```", page, re.DOTALL)[1])
    add_tool(repo, "warehouse/purge", {"support": "discover"})
    repo.add_version("2.0.0", maximum=900, current=True)
    repo.write(
        f"{TOOL_FOLDER}/adapters.yaml", "adapters: [{to: 2.0.0, call: [{op: translate, path: /sql, values: {a: A}}]}]"
    )
    build(repo)
    arguments = ["gateway.py", "dist/teams/support/catalog.json", "support", "warehouse"]

    async def converse():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd=repo.root)) as client:
            [tool] = (await client.list_tools()).tools
            assert (tool.name, tool.input_schema["properties"]["limit"]["maximum"]) == ("query", 500)
            calls = [("query", {"sql": "a", "limit": 500}), ("query", {"sql": "b", "limit": 501}), ("purge", {})]
            results = [await client.call_tool(*call) for call in calls]
            return [(result.is_error, result.content[0].text) for result in results]

    allowed, too_many, not_granted = anyio.run(converse)
    assert allowed == (False, "500 rows")
    assert too_many[0] and too_many[1].startswith("/limit: ")
    assert not_granted == (True, "no such tool")
    assert warehouse["calls"] == ["A"]
