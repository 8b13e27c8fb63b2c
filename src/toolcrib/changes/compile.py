"""A consistent snapshot to its catalog."""

import hashlib
from collections.abc import Callable, Iterator

from pydantic import BaseModel

from toolcrib.basics import semver
from toolcrib.basics.json_values import canonical
from toolcrib.changes.verdicts import judge
from toolcrib.model.catalog import Catalog
from toolcrib.model.entities import Binding, MCPServer, Team, TeamAccess, Tool, ToolVersion
from toolcrib.model.fields import JsonObject
from toolcrib.model.file_models import FORMAT, FileModel, ServerFile
from toolcrib.model.layout import access_id, server_of, version_id
from toolcrib.model.snapshot import Snapshot


def to_catalog(snapshot: Snapshot) -> Catalog:
    return with_digest(to_undigested(snapshot))


def to_undigested(snapshot: Snapshot) -> Catalog:
    """For a build, which encodes each entity once for both the digest and the files."""
    return _compile(snapshot, judged=True)


def to_draft(snapshot: Snapshot) -> Catalog:
    """For queries, never to be published: it has no digest, and no version is proved `backward_compatible`."""
    return _compile(snapshot, judged=False)


def _compile(snapshot: Snapshot, judged: bool) -> Catalog:
    settings = snapshot.settings.data
    # By version_id, in which `a/b-c@` comes before `a/b@`.
    in_version_order = sorted(snapshot.tools, key=lambda tool_id: version_id(tool_id, ""))
    grants = [grant for tool_id in snapshot.tools for grant in _access(snapshot, tool_id)]
    return Catalog(
        format=FORMAT,
        name=settings.name,
        digest="",
        namespace=settings.namespace,
        strict=settings.policy.strict,
        teams=tuple(Team(team_id=team_id, **_fields(team.data)) for team_id, team in snapshot.teams.items()),
        servers=tuple(to_server(server_id, server.data) for server_id, server in snapshot.servers.items()),
        tools=tuple(_tool(snapshot, tool_id) for tool_id in snapshot.tools),
        versions=tuple(version for tool_id in in_version_order for version in _versions(snapshot, tool_id, judged)),
        access=tuple(sorted(grants, key=lambda grant: grant.access_id)),
        bindings=tuple(
            Binding(binding_id=binding_id, **_fields(binding.data)) for binding_id, binding in snapshot.bindings.items()
        ),
        **settings.extensions,
    )


def canonical_entity(entity: BaseModel) -> str:
    return canonical(entity.model_dump(mode="json"))


def with_digest(catalog: Catalog, encode: Callable[[BaseModel], str] = canonical_entity) -> Catalog:
    """The digest is the SHA-256 of the catalog's canonical JSON, less the `digest` key itself.

    `encode` lets whoever makes many catalogs of the same entities remember their canonical text.
    """
    digest = hashlib.sha256()
    fields = sorted((key, value) for key, value in catalog if key != "digest")
    for index, (key, value) in enumerate(fields):
        digest.update(f"{',' if index else '{'}{canonical(key)}:".encode())
        if isinstance(value, tuple):
            # Entity by entity, so that a large catalog is never in memory twice.
            digest.update(b"[")
            for position, entity in enumerate(value):
                digest.update(f"{',' if position else ''}{encode(entity)}".encode())
            digest.update(b"]")
        else:
            digest.update(canonical(value).encode())
    digest.update(b"}")
    return catalog.model_copy(update={"digest": f"sha256:{digest.hexdigest()}"})


def to_server(server_id: str, server: ServerFile) -> MCPServer:
    return MCPServer(server_id=server_id, url=server.url or f"stdio://{server_id}", **_fields(server, "url"))


def _fields(shape: FileModel, *left_out: str) -> JsonObject:
    fields = {field.alias or name: getattr(shape, name) for name, field in type(shape).model_fields.items()}
    return {key: value for key, value in fields.items() if key not in left_out} | shape.extensions


def _tool(snapshot: Snapshot, tool_id: str) -> Tool:
    fields = _fields(snapshot.tools[tool_id].data, "name", "version_status")
    return Tool(tool_id=tool_id, server_id=server_of(tool_id), name=snapshot.name_of(tool_id), **fields)


def _versions(snapshot: Snapshot, tool_id: str, judged: bool) -> Iterator[ToolVersion]:
    versions = snapshot.versions[tool_id]
    statuses = snapshot.tools[tool_id].data.version_status
    strict = snapshot.settings.data.policy.strict
    for number, predecessor in semver.predecessors(versions).items():
        version, status = versions[number].data, statuses.get(number)
        declared_breaking = version.backward_compatible is False
        compatible = predecessor is None or (
            judged
            and not declared_breaking
            and judge(versions[predecessor].data, version, strict).verdict == "compatible"
        )
        yield ToolVersion(
            version_id=version_id(tool_id, number),
            tool_id=tool_id,
            semver=number,
            backward_compatible=compatible,
            declared_breaking=declared_breaking,
            status=status.status if status else "active",
            status_reason=status.reason if status else None,
            sunset=status.sunset if status else None,
            **(status.extensions if status else {}) | _fields(version, "backward_compatible"),
        )


def _access(snapshot: Snapshot, tool_id: str) -> Iterator[TeamAccess]:
    for grant in snapshot.grants(tool_id):
        fields = snapshot.access[tool_id].data.extensions | _fields(grant)
        yield TeamAccess(access_id=access_id(tool_id, grant.team_id), tool_id=tool_id, **fields)
