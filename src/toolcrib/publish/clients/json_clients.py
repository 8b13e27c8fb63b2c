"""The clients that are configured in JSON. Grants never map to keys that skip the user's confirmation."""

import re
from collections.abc import Sequence

from toolcrib.basics.text import counted, listed
from toolcrib.model.entities import MCPServer
from toolcrib.model.fields import JsonObject
from toolcrib.model.secrets import REFERENCE
from toolcrib.publish.clients.servers import ClientConfig, TeamServer
from toolcrib.publish.encoding import indented


def claude_code(servers: Sequence[TeamServer]) -> ClientConfig:
    entries = {each.server.server_id: _entry(each.server, each.server.transport) for each in servers}
    allowed = {_claude_name(each.server, name) for each in servers for name in each.allowed}
    refused = {_claude_name(each.server, name) for each in servers for name in each.refused}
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
    if unrestricted := _ids([each for each in servers if not (each.owned or each.is_enforced)]):
        caveats.append(
            "The restriction is partial: Claude Code takes only a deny list, which names only tools that the team "
            f"may discover. Any other tool of {unrestricted} can be called unless the server refuses it."
        )
    return ClientConfig("mcp.json", ".mcp.json", indented({"mcpServers": entries}), tuple(caveats), extra_files)


def vscode(servers: Sequence[TeamServer]) -> ClientConfig:
    entries = {each.server.server_id: _entry(each.server, each.server.transport, "env:") for each in servers}
    return ClientConfig(
        "mcp.json", ".vscode/mcp.json", indented({"servers": entries}), _unrestricted_caveat("VS Code", servers)
    )


def cursor(servers: Sequence[TeamServer]) -> ClientConfig:
    # Cursor finds out for itself which transport a URL speaks.
    entries = {
        each.server.server_id: _entry(each.server, "stdio" if each.server.transport == "stdio" else None, "env:")
        for each in servers
    }
    return ClientConfig(
        "mcp.json", ".cursor/mcp.json", indented({"mcpServers": entries}), _unrestricted_caveat("Cursor", servers)
    )


def cline(servers: Sequence[TeamServer]) -> ClientConfig:
    types = {"stdio": "stdio", "sse": "sse", "http": "streamableHttp"}
    entries = {each.server.server_id: _entry(each.server, types[each.server.transport], "env:") for each in servers}
    name = "cline_mcp_settings.json"
    return ClientConfig(name, name, indented({"mcpServers": entries}), _unrestricted_caveat("Cline", servers))


def gemini(servers: Sequence[TeamServer]) -> ClientConfig:
    entries = {
        each.server.server_id: _entry(each.server, None if each.server.transport == "stdio" else each.server.transport)
        | ({} if each.is_enforced else {"includeTools": each.allowed})
        for each in servers
    }
    return ClientConfig("settings.json", ".gemini/settings.json", indented({"mcpServers": entries}))


def _entry(server: MCPServer, type_name: str | None, prefix: str = "") -> JsonObject:
    """`prefix` is what the client wants between `${` and a variable's name."""

    def with_prefix(text: str) -> str:
        return REFERENCE.sub(lambda reference: f"${{{prefix}{reference[1]}}}", text) if prefix else text

    entry: JsonObject = {"type": type_name}
    if server.transport == "stdio":
        entry["command"] = with_prefix(server.command or "")
        entry["args"] = [with_prefix(argument) for argument in server.args]
        entry["env"] = {name: with_prefix(value) for name, value in server.env.items()}
    else:
        entry["url"] = with_prefix(server.url)
        entry["headers"] = {name: with_prefix(value) for name, value in server.headers.items()}
    return {key: value for key, value in entry.items() if value or key == "args"}


def _claude_name(server: MCPServer, tool_name: str) -> str:
    """The tool's name as Claude Code shows it to the model, which is what its deny rules match."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server.server_id}__{tool_name}")


def _unrestricted_caveat(client: str, servers: Sequence[TeamServer]) -> tuple[str, ...]:
    unrestricted = _ids([each for each in servers if each.needs_restricting])
    caveat = (
        f"{client}'s configuration cannot restrict tools: every tool of {unrestricted} can be called, granted or not, "
        "unless the server refuses it."
    )
    return (caveat,) if unrestricted else ()


def _ids(servers: Sequence[TeamServer]) -> str:
    return listed(each.server.server_id for each in servers)
