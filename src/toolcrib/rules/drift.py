"""Compares the tools that a server lists with those registered for it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from toolcrib.basics.json_values import Json, same
from toolcrib.basics.text import from_first_difference, listed, quoted, shorten
from toolcrib.changes.execution import with_execution
from toolcrib.changes.steps import Step
from toolcrib.changes.verdicts import NEWLY_FOUND_NOTE, Schemas, declared_break, equal_version, judge
from toolcrib.model.bindings import bindings_serving
from toolcrib.model.file_models import ToolFile
from toolcrib.model.findings import Finding
from toolcrib.model.layout import server_of, version_id
from toolcrib.model.resolution import ToolAccess
from toolcrib.model.snapshot import Entry, Snapshot
from toolcrib.model.tool_lists import ListedTool, ToolList
from toolcrib.rules.history.consumers import with_causes


def check_drift(snapshot: Snapshot, server_id: str, offered: ToolList, import_command: str) -> Iterator[Finding]:
    """Report the differences. The snapshot must be consistent; hints suggest running `import_command`."""
    server = snapshot.servers[server_id]
    tool_access = {
        access.name: access for access in snapshot.tool_access.values() if server_of(access.tool_id) == server_id
    }
    for finding in offered.findings:
        # Like any other tool that nobody is served, an invalid one breaks no promise of the registry's.
        yield replace(finding, advisory=not (finding.subject in tool_access and _callers(tool_access[finding.subject])))
    if offered.partial:
        message = f"this is one page of the tools of {server_id}, so none is taken as missing"
        yield server.finding("partial-list", (), message, "follow `nextCursor`, and save all the pages as one list")
    for name in offered.tools:
        if name not in tool_access:
            message = f"{server_id} offers `{shorten(name)}`, which is not registered"
            hint = f"register it with `{import_command}`"
            yield server.finding("drift-unregistered", (), message, hint, subject=f"{server_id}/{name}")
    for name, access in tool_access.items():
        entry, tool = snapshot.tools[access.tool_id], offered.tools.get(name)
        if tool and not access.enabled:
            message = f"{access.tool_id} is disabled, and its server still offers it"
            hint = f"take it out of the server, or run `toolcrib enable {access.tool_id}`"
            yield entry.finding("drift-disabled", ("enabled",), message, hint)
        elif tool:
            yield from _wording(snapshot, access, tool, import_command)
            yield from _schemas(snapshot, access, tool, import_command)
        elif not offered.partial and name not in offered.refused and (teams := _callers(access)):
            message = f"{access.tool_id} is served, and its server does not offer it"
            hint = f"restore it in the server, or disable it with `{import_command}`"
            yield _with_affected(entry.finding("drift-missing", (), message, hint), snapshot, access, teams)


def _callers(access: ToolAccess) -> dict[str, str]:
    """The version that each team's calls reach. A staging server is held to what it would serve."""
    versions = {team: access.served_version(team, include_staging=True) for team in access.teams("invoke")}
    return {team: version for team, version in versions.items() if version}


def _with_affected(finding: Finding, snapshot: Snapshot, access: ToolAccess, callers: Iterable[str]) -> Finding:
    teams = tuple(callers)
    return replace(finding, teams=teams, bindings=bindings_serving(snapshot.bindings, access, teams))


def _wording(snapshot: Snapshot, access: ToolAccess, tool: ListedTool, import_command: str) -> Iterator[Finding]:
    entry = snapshot.tools[access.tool_id]
    differences = {}
    # Where the server has no description, the registry's is somebody's own.
    description = tool.description if tool.has_description else entry.data.description
    texts = {"description": (entry.data.description, description), "title": (entry.data.title, tool.title)}
    for key, (ours, theirs) in texts.items():
        if (ours or "").strip() != (theirs or "").strip():
            differences[key] = _text_difference(key, ours or "", theirs or "")
    our_hints, their_hints = dict(entry.data.annotations or {}), dict(tool.annotations or {})
    if hints := [key for key in our_hints | their_hints if not same(our_hints.get(key), their_hints.get(key))]:
        differences["annotations"] = [
            f"{shorten(key)} is {_hint(our_hints.get(key))} here, and {_hint(their_hints.get(key))} on the server"
            for key in hints[:10]
        ]
    if differences:
        yield entry.finding(
            "drift-description",
            (next(iter(differences)),),
            f"the server has changed the {listed(differences)} of {access.tool_id}",
            f"read the change, since models will, and take it in with `{import_command}`",
            notes=tuple(note for notes in differences.values() for note in notes),
        )


def _hint(value: Json) -> str:
    return "unset" if value is None else quoted(value)


def _text_difference(key: str, ours: str, theirs: str) -> list[str]:
    texts = zip(("registered", "the server's"), from_first_difference(ours, theirs), strict=True)
    return [f"{whose} {key}: {text or '(none)'}" for whose, text in texts]


def _schemas(snapshot: Snapshot, access: ToolAccess, tool: ListedTool, import_command: str) -> Iterator[Finding]:
    """The live schemas against the version that the registry serves, and against each that a team is pinned to."""
    tool_id, entry = access.tool_id, snapshot.tools[access.tool_id]
    registered = access.version_in(None) or access.current_version
    running = equal_version(snapshot, tool_id, tool)
    if running and running in access.yanked:
        subject = version_id(tool_id, running)
        message, hint = f"the server offers the schemas of {subject}, which is yanked", "deploy another version"
        yield entry.finding("yanked-version-offered", ("version_status", running), message, hint, subject=subject)
    known = (f"the server offers the schemas of {running}",) if running else ()

    callers = _callers(access)
    for number in dict.fromkeys((registered, *callers.values())):
        version = snapshot.versions[tool_id][number].data
        judgement = judge(version, tool, snapshot.settings.data.policy.strict)
        judgement = with_execution(judgement, entry.data.execution, tool.execution)
        live = running or registered
        step = Step(number, live, judgement, declared_break(snapshot.declarations(tool_id), number, live))
        teams = [team for team, version in callers.items() if version == number]
        if step.breaks:
            unproved = step.kind == "undecided"
            if number == registered:
                remedy = None if running in access.yanked else import_command
                finding = _breaking(entry, version_id(tool_id, number), unproved, remedy)
            else:
                finding = _pinned(snapshot, access, number, teams, unproved)
            finding = with_causes(finding, step)
            if running and judgement.only_newly_breaks and not step.declared_by:
                finding = replace(finding, advisory=True, notes=(*finding.notes, NEWLY_FOUND_NOTE))
            yield _with_affected(replace(finding, notes=(*finding.notes, *known)), snapshot, access, teams)
        elif number == registered and not judgement.identical and running not in access.yanked:
            how = "adds to" if judgement.causes else "is worded differently from"
            notes = [cause.message for cause in judgement.causes[:10]] or _rewording(version, tool)
            message = f"the server's schema {how} {version_id(tool_id, number)}"
            hint = f"take it in with `{import_command}`"
            yield entry.finding("drift-compatible", ("current_version",), message, hint, notes=(*notes, *known))


def _rewording(ours: Schemas, theirs: Schemas) -> list[str]:
    old, new = (
        json.dumps({"input": side.input_schema, "output": side.output_schema}, sort_keys=True, ensure_ascii=False)
        for side in (ours, theirs)
    )
    return _text_difference("schemas", old, new)


def _breaking(entry: Entry[ToolFile], registered: str, unproved: bool, import_command: str | None) -> Finding:
    message = f"the server's schema {'cannot be proved safe for' if unproved else 'breaks'} callers of {registered}"
    hint = f"roll the server back, or take the change in with `{import_command}`" if import_command else "roll it back"
    return entry.finding("drift-breaking", ("current_version",), message, hint)


def _pinned(snapshot: Snapshot, access: ToolAccess, number: str, teams: Sequence[str], unproved: bool) -> Finding:
    row = snapshot.row_of(access.tool_id, teams[0]) or 0
    how = "cannot be proved to honour" if unproved else "no longer honours"
    moving = f"toolcrib grant {','.join(teams)} {access.tool_id} --version RANGE"
    return snapshot.access[access.tool_id].finding(
        "drift-pinned",
        ("grants", row, "version"),
        f"the server {how} {version_id(access.tool_id, number)}, the version of {listed(teams, 5)}",
        f"restore it in the server, or move them with `{moving}`",
        subject=access.tool_id,
    )
