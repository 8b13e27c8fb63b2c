"""Two snapshots side by side: which thing at the base is which thing now."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from toolcrib.changes.steps import Steps
from toolcrib.changes.verdicts import same_schemas
from toolcrib.model.file_models import FileModel, VersionFile
from toolcrib.model.layout import folder_of, server_of
from toolcrib.model.resolution import ToolAccess
from toolcrib.model.snapshot import Entry, Snapshot


@dataclass(frozen=True)
class Delta:
    base: Snapshot
    head: Snapshot

    def steps(self, strict: bool) -> Steps:
        """The steps between the head's versions, which the rules and the summary share."""
        return self._steps[strict]

    @cached_property
    def _steps(self) -> Mapping[bool, Steps]:
        return {strict: Steps.of_snapshot(self.head, strict) for strict in (False, True)}

    @cached_property
    def renamed_servers(self) -> Mapping[str, str]:
        """Old id to new: a server that is gone, and the new one that has most of its versions."""
        gone = [server_id for server_id in self.base.servers if server_id not in self.head.servers]
        arrived = [server_id for server_id in self.head.servers if server_id not in self.base.servers]
        shared = Counter(
            (server_of(tool_id), new)
            for tool_id in self.base.tools
            if server_of(tool_id) in gone
            for new in arrived
            for _ in self._versions_moved(tool_id, f"{new}/{folder_of(tool_id)}")
        )
        renamed: dict[str, str] = {}
        for (old, new), _ in shared.most_common():
            if old not in renamed and new not in renamed.values():
                renamed[old] = new
        return renamed

    def _versions_moved(self, old_id: str, new_id: str) -> list[str]:
        before, now = self.base.versions[old_id], self.head.versions.get(new_id, {})
        moved = [number for number in now if number in before and same_schemas(before[number].data, now[number].data)]
        # A retired tool may be deleted, so it counts as moved only if all its versions are found again.
        return [] if self.base.is_retired(old_id) and len(moved) < len(before) else moved

    @cached_property
    def renamed_teams(self) -> Mapping[str, str]:
        """Old id to new: a team that is gone, and the new one that is the same team."""
        gone = [team_id for team_id in self.base.teams if team_id not in self.head.teams]
        arrived = [team_id for team_id in self.head.teams if team_id not in self.base.teams]
        renamed: dict[str, str] = {}
        for old in gone:
            for new in arrived:
                if new not in renamed.values() and self._is_same_team(old, new):
                    renamed[old] = new
                    break
        return renamed

    def _is_same_team(self, old: str, new: str) -> bool:
        """Its file says the same or, if only the display name differs, it may invoke the same tools."""
        before, now = self.base.teams[old].data, self.head.teams[new].data
        had = {self.tool_now(access.tool_id) for access in self.base.invocable(old)}
        has_the_same = bool(had) and had == {access.tool_id for access in self.head.invocable(new)}
        return before == (now.model_copy(update={"name": before.name}) if has_the_same else now)

    def server_now(self, server_id: str) -> str:
        return self.renamed_servers.get(server_id, server_id)

    def team_now(self, team_id: str) -> str:
        return self.renamed_teams.get(team_id, team_id)

    def tool_now(self, tool_id: str) -> str:
        return f"{self.server_now(server_of(tool_id))}/{folder_of(tool_id)}"

    @cached_property
    def tools_before(self) -> Mapping[str, str]:
        """For each tool that is in both, its id now to its id at the base."""
        return {now: old for old in self.base.tools if (now := self.tool_now(old)) in self.head.tools}

    def versions_before(self, tool_id: str) -> Mapping[str, Entry[VersionFile]]:
        """What the tool that now has this id had at the base."""
        return self.base.versions.get(self.tools_before.get(tool_id, ""), {})

    def entry_before(self, entry: Entry[FileModel]) -> Entry[FileModel] | None:
        return self._base_entries.get(entry.place)

    def touches(self, entry: Entry[FileModel]) -> bool:
        """Whether the change adds this file or edits what it says."""
        return not entry.has_same_data(self.entry_before(entry))

    @cached_property
    def changed_access(self) -> Sequence[tuple[ToolAccess, ToolAccess | None]]:
        """Each tool of the base whose grants, versions or status differ now. None: the tool is gone."""
        changed: list[tuple[ToolAccess, ToolAccess | None]] = []
        for tool_id, before in self.base.tool_access.items():
            now = self.tool_now(tool_id)
            if now not in self.head.tools:
                changed.append((before, None))
            elif now in self.head.tool_access and (
                self.head.tool_access[now] != before or self._has_changed_versions(now)
            ):
                changed.append((before, self.head.tool_access[now]))
        return changed

    def _has_changed_versions(self, tool_id: str) -> bool:
        before = self.versions_before(tool_id)
        return not all(v.has_same_data(before.get(number)) for number, v in self.head.versions[tool_id].items())

    @cached_property
    def _base_entries(self) -> Mapping[tuple[str, str], Entry[FileModel]]:
        """The base's files, by the kind and id that each has after renames."""
        if not self.renamed_servers and not self.renamed_teams:
            return {entry.place: entry for entry in self.base.entries()}
        found: dict[tuple[str, str], Entry[FileModel]] = {}
        for entry in self.base.entries():
            kind, old = entry.place
            if kind in ("server", "tool", "access", "version"):
                server_id, slash, rest = old.partition("/")
                found[kind, self.server_now(server_id) + slash + rest] = entry
            else:
                found[kind, self.team_now(old) if kind == "team" else old] = entry
        return found
