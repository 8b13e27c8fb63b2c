"""A team's servers, in each MCP client's own configuration format."""

from dataclasses import replace

from toolcrib.model.catalog import Inventory
from toolcrib.publish.clients.codex import codex
from toolcrib.publish.clients.json_clients import claude_code, cline, cursor, gemini, vscode
from toolcrib.publish.clients.servers import ClientConfig, team_servers

__all__ = ["CLIENTS", "ClientConfig", "client_configs"]

_WRITERS = {
    "claude-code": claude_code,
    "vscode": vscode,
    "cursor": cursor,
    "cline": cline,
    "codex": codex,
    "gemini": gemini,
}
CLIENTS: tuple[str, ...] = tuple(_WRITERS)


def client_configs(
    catalog: Inventory,
    team_id: str,
    include_staging: bool = False,
    *,
    direct: bool = False,
    token_variable: str | None = None,
) -> dict[str, ClientConfig]:
    """The team's configuration for each client. The whole catalog and the team's own view give the same result.

    It points at the catalog's gateway, if there is one and it is not to be `direct`. Clients then sign in with OAuth,
    or send the token in `token_variable`.
    """
    servers, caveats = [], []
    for each in team_servers(catalog, team_id, include_staging):
        if each.server.transport == "stdio" and not each.server.command:
            caveats.append(f"{each.server.server_id} is left out: the registry gives no command that starts it.")
        elif catalog.gateway and not direct:
            servers.append(each.through(catalog.gateway, team_id, token_variable))
        else:
            servers.append(each)
    if not servers and not caveats:
        caveats.append(f"There is no server to configure: {team_id} may invoke no tool that is served.")
    configs = {client: write(servers) for client, write in _WRITERS.items()}
    return {client: replace(config, caveats=(*caveats, *config.caveats)) for client, config in configs.items()}
