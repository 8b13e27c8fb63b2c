"""Giving a team or a server another id, in every file that names it."""

import os
from collections.abc import Callable
from pathlib import Path

from toolcrib.authoring.access import update_rows
from toolcrib.authoring.draft import Draft
from toolcrib.authoring.ids import require_new_id
from toolcrib.authoring.preconditions import require_readable
from toolcrib.model.bindings import matches
from toolcrib.model.catalog import look_up
from toolcrib.model.errors import ToolcribError
from toolcrib.model.file_models import BindingFile
from toolcrib.model.snapshot import Entry
from toolcrib.rules.policy import waivers_of
from toolcrib.rules.table import RULES

# The waivable rules whose subject can be a binding, which may have the same id as a server.
_BINDING_RULES = ("too-many-tools", "portable-name")


def rename_team(draft: Draft, old: str, new: str) -> None:
    snapshot = draft.snapshot
    team = look_up("team", old, snapshot.teams)
    require_new_id(draft, "team", new)
    require_readable(draft, [team], "name")
    require_readable(draft, snapshot.access.values(), "grants")
    require_readable(draft, snapshot.servers.values(), "owner_team")
    require_readable(draft, snapshot.bindings.values(), "team_id")
    for tool_id in snapshot.access:
        if any(grant.team_id == old for grant in snapshot.grants(tool_id)):
            update_rows(draft, tool_id, {old: {"team_id": new}})
    for key, entries in (("owner_team", snapshot.servers), ("team_id", snapshot.bindings)):
        for entry in entries.values():
            if getattr(entry.data, key) == old:
                with draft.changing(entry) as values:
                    values[key] = new
    draft.files |= {f"teams/{new}{Path(team.path).suffix}": draft.read(team.path), team.path: None}
    draft.subject_now = lambda subject: new if subject == old and old not in snapshot.servers else subject
    draft.did("renamed", new, f"Renamed the team {old} to {new}", previous=old)
    draft.next_steps.append(f"tell whoever reads dist/teams/{old}/, which becomes dist/teams/{new}/")


def rename_server(draft: Draft, old: str, new: str) -> None:
    snapshot = draft.snapshot
    look_up("server", old, snapshot.servers)
    require_new_id(draft, "server", new)
    require_readable(draft, snapshot.tools.values(), "deprecated")
    require_readable(draft, snapshot.bindings.values(), "tools", "rename")

    def now(text: str) -> str:
        """A server_id, or a tool_id, version_id or glob that starts with one."""
        return new + text.removeprefix(old) if text.partition("/")[0] == old else text

    for tool in snapshot.tools.values():
        successor = tool.data.deprecated and tool.data.deprecated.replaced_by
        if successor and now(successor) != successor:
            with draft.changing(tool) as values:
                values["deprecated"]["replaced_by"] = now(successor)
    for binding in snapshot.bindings.values():
        _follow_in_binding(draft, binding, now)
    _follow_in_waivers(draft, now)
    _move_folder(draft, f"servers/{old}", f"servers/{new}")
    draft.subject_now = now
    draft.did("renamed", new, f"Renamed the server {old} to {new}", previous=old)
    draft.next_steps.append("run `toolcrib codeowners` if you use it; teams then need new client configuration")


def _follow_in_binding(draft: Draft, binding: Entry[BindingFile], now: Callable[[str], str]) -> None:
    globs, names = binding.data.tools or (), binding.data.rename
    for tool_id in (tool_id for tool_id in draft.snapshot.tools if now(tool_id) != tool_id):
        was = any(matches(tool_id, glob) for glob in globs)
        if was != any(matches(now(tool_id), now(glob)) for glob in globs):
            message = f"the globs of the binding {binding.place.id} would {'lose' if was else 'gain'} {now(tool_id)}"
            hint = f"first spell out each server under `tools` in {draft.before.tree.shown(binding.path)}"
            raise ToolcribError(message, hint)
    if any(now(text) != text for text in (*globs, *names)):
        with draft.changing(binding) as values:
            if globs:
                values["tools"] = [now(glob) for glob in globs]
            if names:
                values["rename"] = {now(tool_id): name for tool_id, name in values["rename"].items()}


def _follow_in_waivers(draft: Draft, now: Callable[[str], str]) -> None:
    """A waiver of a rule of history is spent, and editing it would make it count again."""
    subjects = {
        index: now(waiver.subject)
        for index, waiver in waivers_of(draft.snapshot).items()
        if now(waiver.subject) != waiver.subject
        and waiver.rule in RULES
        and RULES[waiver.rule].kind not in ("history", "notice")
        and not (waiver.rule in _BINDING_RULES and waiver.subject in draft.snapshot.bindings)
    }
    if subjects and draft.snapshot.waivers:
        with draft.changing(draft.snapshot.waivers) as values:
            for index, subject in subjects.items():
                values["waivers"][index]["subject"] = subject


def _move_folder(draft: Draft, old: str, new: str) -> None:
    """From the disk, since a README or a dot file is no part of the registry and must move all the same."""
    root = draft.location.folder
    for folder, subfolders, names in os.walk(root / old):
        for file in sorted(Path(folder, name) for name in (*subfolders, *names)):
            path = file.relative_to(root).as_posix()
            moved = new + path.removeprefix(old)
            if file.is_symlink() or not (file.is_file() or file.is_dir()):
                raise ToolcribError(f"{draft.before.tree.shown(path)} is not a regular file", "remove it first")
            if file.is_file() and os.path.lexists(root / moved):
                raise ToolcribError(f"{draft.before.tree.shown(moved)} is in the way", "remove it first")
            if file.is_file():
                draft.files |= {moved: draft.read(path), path: None}
