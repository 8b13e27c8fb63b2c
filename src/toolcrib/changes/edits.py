"""Edits that break nothing by themselves, and that a reviewer should still see."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from toolcrib.basics import semver
from toolcrib.basics.text import inline_json
from toolcrib.changes.delta import Delta
from toolcrib.changes.verdicts import SIDES
from toolcrib.compat.schema.walk import subschemas
from toolcrib.model.file_models import FileModel, ToolFile, VersionFile
from toolcrib.model.layout import Kind
from toolcrib.model.snapshot import Entry

# The keys whose edits no finding and no other section of the summary reports.
_SETTINGS: dict[Kind, tuple[str, ...]] = {
    "registry": ("name", "namespace", "maintainers"),
    "team": ("name", "contact", "codeowners", "identity"),
    "server": ("name", "deployment_status"),
    "tool": ("current_version", "streaming", "tags", "icons", "execution", "_meta", "deprecated", "version_status"),
    "version": ("notes", "examples"),
    "binding": ("tools", "rename", "include_staging"),
}


class TextEdit(NamedTuple):
    subject: str
    field: str
    before: str
    now: str


def setting_edits(delta: Delta) -> Iterator[TextEdit]:
    yield from (TextEdit(new, "id", old, new) for old, new in delta.renamed_teams.items())
    for entry in delta.head.entries():
        before, (kind, subject) = delta.entry_before(entry), entry.place
        if not delta.touches(entry) or not entry.is_valid() or (before and not before.is_valid()):
            continue
        if before or kind in ("team", "binding"):
            old, new = _settings(before), _settings(entry)
            if kind == "tool" and new["current_version"] not in delta.versions_before(subject):
                new["current_version"] = old["current_version"]  # shown as a new version
            yield from _edits(entry.place.subject, old, new)
    for was, now in delta.changed_access:
        for team in was.grants if now else ():
            if now and (team_now := delta.team_now(team)) in now.grants:
                field = f"range of {team_now}"
                yield from _edits(now.tool_id, {field: was.range_of(team) or ""}, {field: now.range_of(team_now) or ""})


def _settings(entry: Entry[FileModel] | None) -> dict[str, str]:
    if entry is None:
        return {}
    values = entry.data.model_dump(mode="json", exclude_none=True)
    found = {key: values.get(key) for key in _SETTINGS.get(entry.place.kind, ())}
    return {key: value if isinstance(value, str) else inline_json(value) for key, value in found.items() if value}


def text_edits(delta: Delta) -> Iterator[TextEdit]:
    """Edits to descriptions, titles and hints. Models read these, so a reviewer must see each one."""
    for server_id, server in delta.base.servers.items():
        now = delta.head.servers.get(delta.server_now(server_id))
        if now and now.is_valid() and server.is_valid():
            texts = ({"description": entry.data.description or ""} for entry in (server, now))
            yield from _edits(now.place.id, *texts)
    for tool_id, earlier_id in delta.tools_before.items():
        before, tool = delta.base.tools[earlier_id], delta.head.tools[tool_id]
        if before.data is not tool.data and before.is_valid("description") and tool.is_valid("description"):
            yield from _edits(tool_id, _tool_texts(before.data), _tool_texts(tool.data))
    for tool_id, versions in delta.head.versions.items():
        published = delta.versions_before(tool_id)
        for number, lower in semver.predecessors(versions).items() if versions.keys() - published.keys() else ():
            if number not in published and lower:
                old, new = _schema_texts(versions[lower].data), _schema_texts(versions[number].data)
                yield from _edits(versions[number].place.id, {field: old.get(field, "") for field in new}, new)


def _edits(subject: str, before: Mapping[str, str], now: Mapping[str, str]) -> Iterator[TextEdit]:
    for field in {**now, **before}:
        if before.get(field, "") != now.get(field, ""):
            yield TextEdit(subject, field, before.get(field, ""), now.get(field, ""))


def _tool_texts(tool: ToolFile) -> dict[str, str]:
    hints = {
        f"annotations.{key}": value if isinstance(value, str) else inline_json(value)
        for key, value in (tool.annotations or {}).items()
    }
    return {"description": tool.description, "title": tool.title or "", **hints}


def _schema_texts(version: VersionFile) -> dict[str, str]:
    texts = {}
    for side, schema in zip(SIDES, (version.input_schema, version.output_schema), strict=True):
        for pointer, part in subschemas(schema):
            if isinstance(part.get("description"), str):
                steps = [str(step) for index, step in enumerate(pointer) if _is_named(pointer, index)]
                texts[".".join([side, *steps])] = part["description"]
    return texts


def _is_named(pointer: tuple[str | int, ...], index: int) -> bool:
    """`properties` is left out of a path, unless it is a property's own name."""
    before = pointer[:index]
    run = next((count for count, step in enumerate(reversed(before)) if step != "properties"), len(before))
    return pointer[index] != "properties" or run % 2 == 1
