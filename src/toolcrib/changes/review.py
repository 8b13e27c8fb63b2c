"""What a change does, for its reviewer: new versions, and the access that teams and bindings gain or lose."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from toolcrib.basics import semver
from toolcrib.changes.delta import Delta
from toolcrib.changes.steps import Step, StepKind
from toolcrib.model.bindings import records_of
from toolcrib.model.fields import PermissionLevel
from toolcrib.model.resolution import ToolAccess
from toolcrib.model.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class NewVersion:
    tool_id: str
    number: str
    predecessor: str | None
    step: Step | None  # None without a predecessor, or if either schema has an error
    declared_breaking: bool

    @property
    def breaks(self) -> bool:
        return self.step.breaks if self.step else self.declared_breaking

    @property
    def kind(self) -> StepKind:
        return self.step.kind if self.step else "declared-breaking" if self.declared_breaking else "not-compared"


class AccessChange(NamedTuple):
    """None stands for no access, and for a tool that is not served."""

    tool_id: str
    before: PermissionLevel | None
    now: PermissionLevel | None


class BindingChange(NamedTuple):
    binding_id: str
    gained: list[str]  # by their names in the binding
    lost: list[str]
    moved: list[str]  # to another version, or to another tool


def new_tools(delta: Delta) -> list[str]:
    return [tool_id for tool_id in delta.head.tools if tool_id not in delta.tools_before]


def removed_tools(delta: Delta) -> list[str]:
    return [tool_id for tool_id in delta.base.tools if delta.tool_now(tool_id) not in delta.head.tools]


def new_versions(delta: Delta, strict: bool) -> Iterator[NewVersion]:
    """The versions that the change adds, other than a new tool's first."""
    for tool_id, versions in delta.head.versions.items():
        before = delta.versions_before(tool_id)
        for number, lower in semver.predecessors(versions).items():
            if number in before or (lower is None and not before):
                continue
            version, step = versions[number], None
            if lower and all(entry.is_valid("input_schema", "output_schema") for entry in (version, versions[lower])):
                step = delta.steps(strict).between(tool_id, lower, number)
            yield NewVersion(tool_id, number, lower, step, version.data.backward_compatible is False)


def access_changes(delta: Delta) -> dict[str, list[AccessChange]]:
    """The levels that change, by the team's id at the head."""
    arrived = [
        (None, delta.head.tool_access[tool_id]) for tool_id in new_tools(delta) if tool_id in delta.head.tool_access
    ]
    by_team: dict[str, list[AccessChange]] = {}
    for before, now in (*delta.changed_access, *arrived):
        had = {delta.team_now(team): level for team, level in _levels(before).items()}
        has = _levels(now)
        access = now or before
        for team in {**had, **has}:
            if access and had.get(team) != has.get(team):
                by_team.setdefault(team, []).append(AccessChange(access.tool_id, had.get(team), has.get(team)))
    return {team: sorted(changes, key=lambda change: change.tool_id) for team, changes in sorted(by_team.items())}


def _levels(access: ToolAccess | None) -> Mapping[str, PermissionLevel | None]:
    if access is None or not access.is_served(include_staging=True):
        return {}
    return {team: access.level(team) for team in access.teams() if access.version_for(team)}


def binding_changes(delta: Delta) -> Iterator[BindingChange]:
    for binding_id in sorted({*delta.base.bindings, *delta.head.bindings}):
        had = {name: (delta.tool_now(tool), v) for name, (tool, v) in _served(delta.base, binding_id).items()}
        has = _served(delta.head, binding_id)
        change = BindingChange(
            binding_id,
            gained=[name for name in has if name not in had],
            lost=[name for name in had if name not in has],
            moved=[name for name in has if name in had and had[name] != has[name]],
        )
        if any(change[1:]):
            yield change


def _served(snapshot: Snapshot, binding_id: str) -> dict[str, tuple[str, str]]:
    binding = snapshot.bindings.get(binding_id)
    records = records_of(binding.data, snapshot.invocable(binding.data.team_id)) if binding else []
    return {record.name: (record.tool_id, record.version) for record in records if record.served}
