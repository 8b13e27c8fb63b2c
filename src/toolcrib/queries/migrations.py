"""Migration windows: teams that still call something which they will have to leave."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from toolcrib.basics import semver
from toolcrib.changes.verdicts import declared_break, judge
from toolcrib.model.catalog import Catalog, tool_access_of
from toolcrib.model.entities import ToolVersion
from toolcrib.model.layout import version_id

Why = Literal["tool-deprecated", "server-deprecated", "version-deprecated", "superseded"]


@dataclass(frozen=True, slots=True)
class Migration:
    tool_id: str
    from_version: str
    why: Why
    to_version: str | None  # of the same tool
    replaced_by: str | None  # another tool
    reason: str | None  # in the owner's words
    sunset: date | None
    teams: tuple[str, ...]

    @property
    def summary(self) -> str:
        match self.why:
            case "tool-deprecated":
                return "the tool is deprecated" + (f": use {self.replaced_by}" if self.replaced_by else "")
            case "server-deprecated":
                return "the server is deprecated"
            case "version-deprecated":
                return f"{self.from_version} is deprecated" + (f": use {self.to_version}" if self.to_version else "")
            case "superseded":
                return f"{self.from_version} is behind a break: move to {self.to_version}"


def migrations_of(catalog: Catalog, tool_id: str) -> Iterator[Migration]:
    """One for each version that teams must leave, lowest first. A tool that is not served has none."""
    access = tool_access_of(catalog)[tool_id]
    teams: dict[str, list[str]] = {}
    for team_id in access.teams("invoke"):
        if number := access.served_version(team_id, include_staging=True):
            teams.setdefault(number, []).append(team_id)
    for number in semver.ascending(teams):
        if migration := _leaving(catalog, catalog.version(version_id(tool_id, number)), tuple(teams[number])):
            yield migration


def most_urgent_first(migration: Migration) -> date:
    """A sort key."""
    return migration.sunset or date.max


def _leaving(catalog: Catalog, version: ToolVersion, teams: tuple[str, ...]) -> Migration | None:
    tool_id, number = version.tool_id, version.semver
    access, retirement = tool_access_of(catalog)[tool_id], catalog.tool(tool_id).deprecated
    unpinned = access.version_in(None)
    newer = unpinned if unpinned and semver.precedence(unpinned) > semver.precedence(number) else None
    if retirement:
        sunset = min(filter(None, (retirement.sunset, version.sunset)), default=None)
        successor = retirement.replaced_by
        return Migration(tool_id, number, "tool-deprecated", None, successor, retirement.reason, sunset, teams)
    if version.status == "deprecated":
        reason = version.status_reason
        return Migration(tool_id, number, "version-deprecated", newer, None, reason, version.sunset, teams)
    if access.deployment_status == "deprecated":
        return Migration(tool_id, number, "server-deprecated", None, None, None, None, teams)
    if newer and _breaks(catalog, version, catalog.version(version_id(tool_id, newer))):
        return Migration(tool_id, number, "superseded", newer, None, None, None, teams)
    return None


def _breaks(catalog: Catalog, old: ToolVersion, new: ToolVersion) -> bool:
    """A new major announces a break even where no schema shows one."""
    if semver.step(old.semver, new.semver) == "major":
        return True
    declarations = {version.semver: version.declared_breaking for version in catalog.versions_of(old.tool_id)}
    if declared_break(declarations, old.semver, new.semver):
        return True
    return judge(old, new, catalog.strict).verdict != "compatible"
