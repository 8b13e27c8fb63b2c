"""Claude Code, Codex and Gemini CLI on generated configuration. Only `make test-clients` runs this."""

import json
import re
import socket
import sys
import threading

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer

from tests.gateway.support import Company, SigningKey, token_options
from tests.publish.clients.isolation import Workstation, require_isolation
from toolcrib.publish.clients.claude_code import WITHHELD_VARIABLES

SERVERS = ("eu.web", "events", "local", "workspace")
CLAUDE_NAMES = ("eu.web", "events", "local", "workspace-mcp")
VARIABLES = {"WEB_TOKEN": "made-up-for-the-web", "LOCAL_TOKEN": "made-up-for-stdio"}
# It writes down the variable that it was given. With the SDK to import, it would miss a client's timeout when busy.
STDIO_SERVER = """
import json, os, pathlib, sys
pathlib.Path(sys.argv[1]).write_text(os.environ.get("API_TOKEN", ""))
about = {"name": "local", "version": "1"}
results = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about},
    "tools/list": {"tools": [{"name": "act", "inputSchema": {"type": "object", "properties": {}}}]},
    "ping": {},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        answer = {"result": results[request["method"]]} if request["method"] in results else unknown
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


@pytest.fixture(scope="module", autouse=True)
def _isolated():
    require_isolation()


@pytest.fixture(scope="module")
def web():
    """A server's address, and the headers of each request to it."""
    server, requests = MCPServer("web", log_level="CRITICAL"), []
    server.add_tool(lambda: "done", name="act")
    http, sse = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        if scope["type"] == "http":
            requests.append({name.decode(): value.decode() for name, value in scope["headers"]})
        await (sse if scope.get("path", "").startswith(("/sse", "/messages")) else http)(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", requests
        running.should_exit = True
        thread.join()


@pytest.fixture
def requests(web):
    web[1].clear()
    return web[1]


@pytest.fixture
def company(tmp_path, web):
    company = Company(tmp_path / "company")
    (tmp_path / "local.py").write_text(STDIO_SERVER)
    arguments = [str(tmp_path / "local.py"), str(tmp_path / "given to local")]
    company.server(
        "local", transport="stdio", command=sys.executable, args=arguments, env={"API_TOKEN": "${LOCAL_TOKEN}"}
    )
    company.server("eu.web", transport="http", url=f"{web[0]}/mcp", headers={"Authorization": "Bearer ${WEB_TOKEN}"})
    company.server("events", transport="sse", url=f"{web[0]}/sse")
    company.server("workspace", transport="http", url=f"{web[0]}/mcp")
    for server in SERVERS:
        company.tool(f"{server}/act", {"1.0.0": {"input_schema": {"type": "object", "properties": {}}}})
    company.tool("eu.web/purge", grants={})
    yield company
    company.close()


@pytest.fixture
def user(tmp_path):
    return Workstation(tmp_path / "user")


@pytest.fixture
def gateway(company, tmp_path):
    """A gateway that wants a token, and the variables that give a client one."""
    company.build()
    key = SigningKey("test")
    secrets = ("--secret", "eu.web=WEB_TOKEN", "--secret", "local=LOCAL_TOKEN")
    running = company.serve(*token_options(tmp_path / "jwks.json", key), *secrets, **VARIABLES)
    company.repo.append("registry/registry.yaml", f"gateway: {running.url}\n")
    return running.url, {"MCP_TOKEN": key.token()}


def configure(user, company, client, *options):
    config = company.run("config", "support", "--client", client, "--format", "json", *options).json
    user.install(config)
    return " ".join(config["caveats"])


def connected(output):
    """The servers that `mcp list` shows as connected. Its exit status says nothing of that."""
    return tuple(sorted(re.findall(r"^(?:✓ )?([\w.-]+): .* - (?:\S )?Connected$", output, re.MULTILINE)))


def header(requests, name):
    return {request[name] for request in requests if name in request}


@pytest.mark.parametrize(
    ("client", "names"), [("claude-code", CLAUDE_NAMES), ("gemini", SERVERS)], ids=["claude", "gemini"]
)
class TestAClientThatConnects:
    @pytest.fixture
    def list_servers(self, user, client):
        return user.claude if client == "claude-code" else user.gemini

    def test_direct(self, user, company, client, names, list_servers, requests, tmp_path):
        configure(user, company, client)
        output = list_servers(VARIABLES)
        assert connected(output) == names, output
        assert header(requests, "authorization") == {f"Bearer {VARIABLES['WEB_TOKEN']}"}
        assert (tmp_path / "given to local").read_text() == VARIABLES["LOCAL_TOKEN"]

    def test_through_the_gateway(self, user, company, client, names, list_servers, gateway):
        url, variables = gateway
        configure(user, company, client, "--token-variable", "MCP_TOKEN")
        output = list_servers(variables)
        assert connected(output) == names, output
        assert output.count(f"{url}/teams/support/") == len(names)
        output = list_servers({"MCP_TOKEN": "not-a-token"})
        assert connected(output) == () and url in output, output


def test_codex_direct(user, company, web):
    assert "events is left out" in configure(user, company, "codex")
    remote, local = user.codex("eu.web"), user.codex("local")
    assert (remote["transport"]["url"], remote["transport"]["bearer_token_env_var"]) == (f"{web[0]}/mcp", "WEB_TOKEN")
    assert (local["transport"]["command"], local["transport"]["env_vars"]) == (sys.executable, ["API_TOKEN"])
    assert remote["enabled_tools"] == local["enabled_tools"] == ["act"]


def test_codex_through_the_gateway(user, company, gateway):
    configure(user, company, "codex", "--token-variable", "MCP_TOKEN")
    for server in SERVERS:
        transport = user.codex(server)["transport"]
        assert transport["url"] == f"{gateway[0]}/teams/support/servers/{server}/mcp"
        assert transport["bearer_token_env_var"] == "MCP_TOKEN"


# What `config` warns of or works round. If one of these fails, the client has changed and the note can go.


def test_claude_code_loads_no_server_with_a_reserved_name(user, web):
    entries = {name: {"type": "http", "url": f"{web[0]}/mcp"} for name in ("workspace", "computer-use", "other")}
    (user.project / ".mcp.json").write_text(json.dumps({"mcpServers": entries}))
    assert connected(user.claude({})) == ("other",)


def test_claude_code_sends_some_variables_empty(user, company, web, requests):
    names = sorted(WITHHELD_VARIABLES)
    headers = {f"X-Value-{index}": f"<${{{name}}}>" for index, name in enumerate(names)}
    company.server("eu.web", transport="http", url=f"{web[0]}/mcp", headers=headers)
    notes = configure(user, company, "claude-code")
    user.claude(VARIABLES | dict.fromkeys(names, "made-up"))
    for index, name in enumerate(names):
        assert header(requests, f"x-value-{index}") == {"<>"}, name
        assert f"`${{{name}}}` to eu.web empty" in notes


def test_gemini_expands_a_bare_word_and_a_variables_value(user, company, web, requests, tmp_path):
    company.server("eu.web", transport="http", url=f"{web[0]}/mcp", headers={"X-Query": "<$top>", "X-Id": "${ID}"})
    notes = configure(user, company, "gemini")
    user.gemini({"LOCAL_TOKEN": "pa$word", "ID": "pa\\$word"})
    assert header(requests, "x-query") == {"<>"} and "`$top`" in notes
    assert (tmp_path / "given to local").read_text() == "pa" and "twice" in notes
    assert header(requests, "x-id") == {"pa$word"}


def test_codex_and_gemini_ignore_a_folder_that_is_not_trusted(user, company, requests):
    for client in ("codex", "gemini"):
        assert "trusted" in configure(user, company, client)
    assert user.codex("eu.web", trusted=False) is None
    assert connected(user.gemini(VARIABLES, trusted=False)) == () and requests == []
