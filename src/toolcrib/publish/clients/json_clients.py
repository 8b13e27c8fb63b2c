"""The clients that are configured in JSON. Grants never map to keys that skip the user's confirmation."""

import re
from collections.abc import Sequence

from toolcrib.basics.text import counted, listed
from toolcrib.model.entities import MCPServer
from toolcrib.model.fields import JsonObject
from toolcrib.model.secrets import REFERENCE
from toolcrib.publish.clients.reach import ClientConfig, Reach
from toolcrib.publish.encoding import indented


def claude_code(reaches: Sequence[Reach]) -> ClientConfig:
    servers = {reach.server.server_id: _entry(reach.server, reach.server.transport) for reach in reaches}
    allowed = {_claude_name(reach.server, name) for reach in reaches for name in reach.allowed}
    refused = {_claude_name(reach.server, name) for reach in reaches for name in reach.refused}
    denied = sorted(refused - allowed)
    # Even when it is empty, so that a script which installs it also lifts what an earlier one denied.
    extra_files = {"settings.json": indented({"permissions": {"deny": denied}})}
    caveats = []
    if denied:
        names = listed(denied, 3)
        caveats.append(
            f"Merge settings.json into .claude/settings.json to deny {counted(len(denied), 'tool')}: {names}."
        )
    if shared := sorted(refused & allowed):
        caveats.append(f"{listed(shared)} cannot be denied: Claude Code gives a granted tool the same name.")
    if unrestricted := _ids([reach for reach in reaches if not reach.owned]):
        caveats.append(
            "The restriction is partial: Claude Code takes only a deny list, which names only tools that the team "
            f"may discover. Any other tool of {unrestricted} can be called unless the server refuses it."
        )
    return ClientConfig("mcp.json", ".mcp.json", indented({"mcpServers": servers}), tuple(caveats), extra_files)


def vscode(reaches: Sequence[Reach]) -> ClientConfig:
    servers = {reach.server.server_id: _entry(reach.server, reach.server.transport, "env:") for reach in reaches}
    return ClientConfig("mcp.json", ".vscode/mcp.json", indented({"servers": servers}), _no_limit("VS Code", reaches))


def cursor(reaches: Sequence[Reach]) -> ClientConfig:
    # Cursor finds out for itself which transport a URL speaks.
    servers = {
        reach.server.server_id: _entry(reach.server, "stdio" if reach.server.transport == "stdio" else None, "env:")
        for reach in reaches
    }
    return ClientConfig("mcp.json", ".cursor/mcp.json", indented({"mcpServers": servers}), _no_limit("Cursor", reaches))


def cline(reaches: Sequence[Reach]) -> ClientConfig:
    types = {"stdio": "stdio", "sse": "sse", "http": "streamableHttp"}
    servers = {reach.server.server_id: _entry(reach.server, types[reach.server.transport], "env:") for reach in reaches}
    name = "cline_mcp_settings.json"
    return ClientConfig(name, name, indented({"mcpServers": servers}), _no_limit("Cline", reaches))


def gemini(reaches: Sequence[Reach]) -> ClientConfig:
    servers = {
        reach.server.server_id: _entry(
            reach.server, None if reach.server.transport == "stdio" else reach.server.transport
        )
        | {"includeTools": reach.allowed}
        for reach in reaches
    }
    return ClientConfig("settings.json", ".gemini/settings.json", indented({"mcpServers": servers}))


def _entry(server: MCPServer, type_name: str | None, prefix: str = "") -> JsonObject:
    """`prefix` is what the client wants between `${` and a variable's name."""

    def spelt(text: str) -> str:
        return REFERENCE.sub(lambda reference: f"${{{prefix}{reference[1]}}}", text) if prefix else text

    entry: JsonObject = {"type": type_name}
    if server.transport == "stdio":
        entry["command"] = spelt(server.command or "")
        entry["args"] = [spelt(argument) for argument in server.args]
        entry["env"] = {name: spelt(value) for name, value in server.env.items()}
    else:
        entry["url"] = spelt(server.url)
        entry["headers"] = {name: spelt(value) for name, value in server.headers.items()}
    return {key: value for key, value in entry.items() if value or key == "args"}


def _claude_name(server: MCPServer, tool_name: str) -> str:
    """Claude Code's rules match a tool's name as it hands it to the model."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server.server_id}__{tool_name}")


def _no_limit(client: str, reaches: Sequence[Reach]) -> tuple[str, ...]:
    servers = _ids([reach for reach in reaches if reach.needs_restricting])
    caveat = (
        f"{client}'s configuration cannot restrict tools: every tool of {servers} can be called, granted or not, "
        "unless the server refuses it."
    )
    return (caveat,) if servers else ()


def _ids(reaches: Sequence[Reach]) -> str:
    return listed(reach.server.server_id for reach in reaches)
