"""What a team's clients connect to, and what a client's configuration consists of."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from toolcrib.model.catalog import Inventory, discoverable
from toolcrib.model.entities import MCPServer
from toolcrib.model.layout import server_of
from toolcrib.model.resolution import ToolAccess


@dataclass(frozen=True, slots=True)
class ClientConfig:
    file_name: str  # in the artifact: never with a leading dot, since uploads and static hosts drop those
    destination: str  # where the client looks for it
    text: str
    caveats: tuple[str, ...] = ()
    extra_files: Mapping[str, str] = field(default_factory=dict)

    @property
    def files(self) -> dict[str, str]:
        return {self.file_name: self.text, **self.extra_files}


@dataclass(frozen=True, slots=True)
class TeamServer:
    """A server and the team's tools on it. Nothing here depends on a tool that the team may not discover."""

    server: MCPServer
    allowed: tuple[str, ...]  # tool names
    refused: tuple[str, ...]  # the team may discover these, but not invoke them, or they are not served
    owned: bool
    is_enforced: bool = False  # by the gateway, so the client need not restrict anything

    @property
    def needs_restricting(self) -> bool:
        """Whether the server may have tools that the team must not call. Only its owner can rule that out."""
        return not self.is_enforced and (bool(self.refused) or not self.owned)

    def through(self, gateway: str, team_id: str, token_variable: str | None) -> "TeamServer":
        """The same tools at the gateway. The server is made anew, so that none of its own settings can carry over."""
        own = self.server
        server = MCPServer(
            server_id=own.server_id,
            name=own.name,
            transport="http",
            url=f"{gateway}/teams/{team_id}/servers/{own.server_id}/mcp",
            headers={"Authorization": f"Bearer ${{{token_variable}}}"} if token_variable else {},
            owner_team=own.owner_team,
            deployment_status=own.deployment_status,
            registered_at=own.registered_at,
        )
        return TeamServer(server, self.allowed, (), self.owned, is_enforced=True)


def team_servers(catalog: Inventory, team_id: str, include_staging: bool) -> list[TeamServer]:
    """The servers on which the team may invoke a served tool, by server_id. Expiring grants count for nothing."""
    names: dict[str, tuple[list[str], list[str]]] = {}
    for access in map(ToolAccess.standing, discoverable(catalog, team_id)):
        if not access.allows(team_id, "discover"):
            continue
        allowed, refused = names.setdefault(server_of(access.tool_id), ([], []))
        (allowed if access.served_version(team_id, include_staging) else refused).append(access.name)
    rows = ((catalog.server(server_id), *names[server_id]) for server_id in sorted(names))
    return [
        TeamServer(server, tuple(sorted(allowed)), tuple(sorted(refused)), server.owner_team == team_id)
        for server, allowed, refused in rows
        if allowed
    ]
