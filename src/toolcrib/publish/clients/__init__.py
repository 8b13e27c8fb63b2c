"""A team's servers, in each MCP client's own configuration format."""

from dataclasses import replace

from toolcrib.model.catalog import Inventory
from toolcrib.publish.clients.codex import codex
from toolcrib.publish.clients.json_clients import claude_code, cline, cursor, gemini, vscode
from toolcrib.publish.clients.reach import ClientConfig, reach_of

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


def client_configs(catalog: Inventory, team_id: str, include_staging: bool = False) -> dict[str, ClientConfig]:
    """By client. The same from the whole catalog as from the team's own."""
    reaches, caveats = [], []
    for reach in reach_of(catalog, team_id, include_staging):
        if reach.server.transport == "stdio" and not reach.server.command:
            caveats.append(f"{reach.server.server_id} is left out: the registry gives no command that starts it.")
        else:
            reaches.append(reach)
    if not reaches and not caveats:
        caveats.append(f"There is no server to configure: {team_id} may invoke no tool that is served.")
    configs = {client: write(reaches) for client, write in _WRITERS.items()}
    return {client: replace(config, caveats=(*caveats, *config.caveats)) for client, config in configs.items()}
