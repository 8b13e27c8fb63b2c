"""The SDK's own client from a generated configuration, against a server on loopback; and the docs' own enforcement."""

import os
import re
import socket
import threading

import anyio
import httpx2
import pytest
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.mcpserver import MCPServer

from tests.publish.support import add_tool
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


def test_the_docs_sample_enforces_grants_and_pins(repo, monkeypatch):
    page = (ROOT / "docs/python-api.md").read_text("utf-8")
    [sample] = [code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "prepare_call" in code]
    add_tool(repo, "warehouse/purge", {"support": "discover"})
    repo.add_version("2.0.0", maximum=900, current=True)
    repo.write(
        f"{TOOL_FOLDER}/adapters.yaml", "adapters: [{to: 2.0.0, call: [{op: translate, path: /sql, values: {a: A}}]}]"
    )
    monkeypatch.chdir(repo.root)
    exec(sample, names := {})
    call_tool, sent = names["call_tool"], []
    assert call_tool("support", "warehouse/query", {"sql": "a", "limit": 500}, sent.append) is None
    [too_many] = call_tool("support", "warehouse/query", {"sql": "b", "limit": 501}, sent.append)["refused"]
    assert too_many.startswith("/limit: ")
    assert call_tool("support", "warehouse/purge", {}, sent.append)["refused"]
    assert sent == [{"sql": "A", "limit": 500}]
