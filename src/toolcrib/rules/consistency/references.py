"""Whatever names a team, a tool or a version finds exactly one."""

from collections.abc import Iterator
from itertools import pairwise

from toolcrib.basics import semver
from toolcrib.basics.json_values import Pointer
from toolcrib.basics.text import did_you_mean, listed, shorten
from toolcrib.model.file_models import FileModel
from toolcrib.model.findings import Finding
from toolcrib.model.layout import Place, server_of
from toolcrib.model.snapshot import Entry, Snapshot


def check_references(snapshot: Snapshot) -> Iterator[Finding]:
    for server in snapshot.servers.values():
        yield from unknown_team(snapshot, server, ("owner_team",), server.data.owner_team)
    names: dict[tuple[str, str], str] = {}
    for tool_id, tool in snapshot.tools.items():
        yield from _versions(snapshot, tool_id)
        yield from _grants(snapshot, tool_id)
        if tool.data.deprecated and tool.data.deprecated.replaced_by:
            yield from unknown_tool(snapshot, tool, ("deprecated", "replaced_by"), tool.data.deprecated.replaced_by)
        name = snapshot.name_of(tool_id)
        if tool.is_valid("name") and (other := names.setdefault((server_of(tool_id), name), tool_id)) != tool_id:
            blamed = tool if tool.data.name else snapshot.tools[other]
            message = f"{other} and {tool_id} are both called `{shorten(name)}`"
            yield blamed.finding("duplicate-name", ("name",), message, "give one of them another name")


def unknown_team(snapshot: Snapshot, entry: Entry[FileModel], at: Pointer, team_id: str) -> Iterator[Finding]:
    if team_id not in snapshot.teams:
        hint = did_you_mean(team_id, snapshot.teams, f"add {Place('team', shorten(team_id)).path}")
        if "*" in team_id:
            hint = "there are no wildcards: name each team, so that a new one gets nothing by accident"
        yield entry.finding("unknown-team", at, f"there is no team `{shorten(team_id)}`", hint)


def unknown_tool(
    snapshot: Snapshot, entry: Entry[FileModel], at: Pointer, tool_id: str, on_key: bool = False
) -> Iterator[Finding]:
    if tool_id not in snapshot.tools:
        hint = did_you_mean(tool_id, snapshot.tools, "write a tool_id: the server's folder, a slash, the tool's")
        yield entry.finding("unknown-tool", at, f"there is no tool `{shorten(tool_id)}`", hint, on_key=on_key)


def _versions(snapshot: Snapshot, tool_id: str) -> Iterator[Finding]:
    tool, versions = snapshot.tools[tool_id], snapshot.versions[tool_id]
    wanted: dict[Pointer, str] = {("current_version",): tool.data.current_version}
    wanted |= {("version_status", number): number for number in tool.data.version_status}
    for at, number in wanted.items():
        if number not in versions:
            hint = f"add versions/{number}.yaml" + (f", or use one of {_newest(snapshot, tool_id)}" if versions else "")
            message = f"{at[0]} names {number}, which {tool_id} does not have"
            yield tool.finding("unknown-version", at, message, hint, on_key=len(at) > 1)
    for lower, higher in pairwise(versions):
        if semver.precedence(lower) == semver.precedence(higher):
            message = f"{lower} and {higher} are the same version"
            yield versions[higher].finding("duplicate-version", (), message, "give one of them another number")


def _grants(snapshot: Snapshot, tool_id: str) -> Iterator[Finding]:
    access, versions = snapshot.access.get(tool_id), snapshot.versions[tool_id]
    if access is None:
        return
    seen = set()
    for index, grant in enumerate(access.data.grants):
        at = ("grants", index, "team_id")
        if grant.team_id in seen:
            message = f"{shorten(grant.team_id)} is granted {tool_id} twice"
            yield access.finding("duplicate-grant", at, message, "keep one row, with the higher level")
        elif not access.is_faulty(at):
            seen.add(grant.team_id)
            yield from unknown_team(snapshot, access, at, grant.team_id)
        if versions and not any(semver.fits(number, grant.version) for number in versions):
            message = f"no version of {tool_id} fits {grant.version}"
            hint = f"write a range that fits one of {_newest(snapshot, tool_id)}"
            yield access.finding("empty-range", ("grants", index, "version"), message, hint)


def _newest(snapshot: Snapshot, tool_id: str) -> str:
    return listed(reversed(list(snapshot.versions[tool_id])), 6)
