"""Advice on names, descriptions and bindings: what providers and clients refuse, and what reviewers miss."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from toolcrib.basics.json_values import Json, Pointer
from toolcrib.basics.text import is_hidden, listed, shorten
from toolcrib.model.bindings import records_of
from toolcrib.model.file_models import BindingFile, FileModel
from toolcrib.model.findings import Finding
from toolcrib.model.layout import server_of
from toolcrib.model.resolution import ToolAccess
from toolcrib.model.snapshot import Entry, Snapshot
from toolcrib.rules.advice.schema_lints import lint_schemas
from toolcrib.rules.consistency.bindings import SELECTING_KEYS

Wanted = Callable[[Entry[FileModel]], bool]

_LONGEST_FULL_NAME = 57
_LONGEST_DESCRIPTION = 2048
_MOST_TOOLS = 128
# Fillers and variation selectors are letters or marks to Unicode, and show nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0d\U000e0100-\U000e01ef]")
_JOINERS = "\u200c\u200d"


def lint(snapshot: Snapshot, wanted: Wanted) -> Iterator[Finding]:
    for server_id, server in snapshot.servers.items():
        if wanted(server):
            yield from _invisible(server, {"name": server.data.name, "description": server.data.description})
            if "_" in server_id:
                hint = f"`toolcrib rename server {server_id} {server_id.replace('_', '-')}`"
                message = f"the underscore in `{server_id}` defeats Gemini CLI's policy rules"
                yield server.finding("server-id-underscore", (), message, hint)
    for tool_id, tool in snapshot.tools.items():
        if wanted(tool):
            yield from _tool(snapshot, tool_id)
        grants = snapshot.access.get(tool_id)
        access = snapshot.tool_access.get(tool_id)
        if access and access.yanked and (wanted(tool) or (grants and wanted(grants))):
            yield from _starved_teams(snapshot, access)
        for version in filter(wanted, snapshot.versions[tool_id].values()):
            data = version.data
            yield from lint_schemas(version)
            yield from _invisible(version, {"input_schema": data.input_schema, "output_schema": data.output_schema})
    for binding in snapshot.bindings.values():
        if wanted(binding) and binding.is_valid(*SELECTING_KEYS):
            yield from _binding(snapshot, binding)


def in_use(snapshot: Snapshot) -> Wanted:
    """Every file but the versions that no team gets any longer: those are frozen, and past advice."""
    used = set()
    for tool_id, versions in snapshot.versions.items():
        access = snapshot.tool_access.get(tool_id)
        numbers = {snapshot.tools[tool_id].data.current_version, *list(versions)[-1:]}
        ranges = {grant.version for grant in snapshot.grants(tool_id)}
        numbers.update(filter(None, map(access.version_in, ranges)) if access else ())
        used |= {versions[number].path for number in numbers if number in versions}
    return lambda entry: entry.place.kind != "version" or entry.path in used


def _tool(snapshot: Snapshot, tool_id: str) -> Iterator[Finding]:
    tool, name = snapshot.tools[tool_id], snapshot.name_of(tool_id)
    data = tool.data
    yield from _portable_name(tool, ("name",), name)
    if len(server_of(tool_id) + name) > _LONGEST_FULL_NAME:
        message = f"`mcp__{server_of(tool_id)}__{shorten(name)}` is over 64 characters"
        yield tool.finding("long-name", ("name",), message, "shorten the server's id or the tool's name")
    if (size := len(data.description.encode())) > _LONGEST_DESCRIPTION:
        message = f"the description is {size:,} bytes, and Claude Code cuts it at 2 KB"
        yield tool.finding("long-description", ("description",), message, "put what matters first, or shorten it")
    texts = {"name": data.name, "title": data.title, "description": data.description}
    yield from _invisible(tool, {**texts, "annotations": data.annotations})


def _portable_name(entry: Entry[FileModel], at: Pointer, name: str) -> Iterator[Finding]:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        message = f"the Anthropic and OpenAI APIs refuse the name `{shorten(name)}`"
        yield entry.finding("portable-name", at, message, "use at most 64 letters, digits, `_` and `-`")


def _starved_teams(snapshot: Snapshot, access: ToolAccess) -> Iterator[Finding]:
    starved = [team for team in access.teams("invoke") if access.version_for(team) is None]
    if starved and access.is_served(include_staging=True):
        yield snapshot.tools[access.tool_id].finding(
            "no-version-served",
            ("version_status",),
            f"{access.tool_id} is not served to {listed(starved, 5)}: every version they could get is yanked",
            "release a version that fits, or change their range",
            teams=tuple(starved),
        )


def _binding(snapshot: Snapshot, binding: Entry[BindingFile]) -> Iterator[Finding]:
    for tool_id, name in binding.data.rename.items():
        yield from _portable_name(binding, ("rename", tool_id), name)
    if excess := excess_tools(snapshot, binding):
        message = f"{binding.place.id} serves {_MOST_TOOLS + excess} tools, and VS Code takes {_MOST_TOOLS} at once"
        yield binding.finding("too-many-tools", ("tools",), message, "narrow it with `tools`")


def excess_tools(snapshot: Snapshot, binding: Entry[BindingFile]) -> int:
    tool_access = snapshot.invocable(binding.data.team_id)
    served = sum(tool.served for tool in records_of(binding.data, tool_access)) if len(tool_access) > _MOST_TOOLS else 0
    return max(served - _MOST_TOOLS, 0)


def _invisible(entry: Entry[FileModel], value: Json, at: Pointer = ()) -> Iterator[Finding]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _invisible(entry, key, (*at, key))
            yield from _invisible(entry, member, (*at, key))
    elif isinstance(value, str) and not (value.isascii() and value.isprintable()) and (found := _unseen(value)):
        names = [f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip() for character in found]
        message = f"this text holds what a reviewer cannot see: {listed(names, 4)}"
        yield entry.finding("invisible-character", at, message, "remove it, and find out how it got there")


def _unseen(text: str) -> list[str]:
    found = dict.fromkeys(_BLANK.findall(text))
    for index, character in enumerate(text):
        # Emoji and several scripts need a joiner between two of their own characters.
        neighbours = text[max(index - 1, 0) : index] + text[index + 1 : index + 2]
        joins = (
            character in _JOINERS
            and len(neighbours) == 2
            and all(not c.isascii() and not is_hidden(c) for c in neighbours)
        )
        if character not in "\n\r\t" and is_hidden(character) and not joins:
            found[character] = None
    return list(found)
