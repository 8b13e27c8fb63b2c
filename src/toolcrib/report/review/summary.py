"""The reviewer's summary of a change: the verdict first, then what it does, and to whom."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from toolcrib.basics.text import counted, inline_json, shorten
from toolcrib.changes import review
from toolcrib.changes.delta import Delta
from toolcrib.changes.edits import TextEdit, setting_edits, text_edits
from toolcrib.changes.moves import Move, moves
from toolcrib.changes.review import AccessChange, NewVersion
from toolcrib.changes.steps import LABELS
from toolcrib.model.base import Base
from toolcrib.model.findings import Finding
from toolcrib.model.layout import version_id
from toolcrib.model.resolution import includes
from toolcrib.model.secrets import endpoint_of
from toolcrib.model.snapshot import Snapshot
from toolcrib.pipeline.checks import Outcome
from toolcrib.report.differences import cause_lines
from toolcrib.report.findings.text import tally
from toolcrib.report.markdown import Section, code, codes, document, plain, prose, row, table_head
from toolcrib.report.review.word_diff import edited
from toolcrib.rules.policy import policy_edits, waivers_of

# These warnings are about who gets calls, credentials or access, so they come straight after the errors.
_SENSITIVE_RULES = ("endpoint-changed", "owner-changed", "binding-changed", "server-withdrawn", "invisible-character")


def render_summary(outcome: Outcome, base: Base | None) -> str:
    """The summary as Markdown. Without a `base` it has only the findings."""
    findings = outcome.findings
    opening = f"## {'❌ Fails' if outcome.failed else '✅ Passes'}: {tally(findings)}\n"
    errors = Section("Errors", [_finding(finding) for finding in findings if finding.severity == "error"])
    waived = Section("Waived", [_finding(finding) for finding in findings if finding.severity == "waived"])
    warnings = [finding for finding in findings if finding.severity == "warning"]
    if base is None:
        return document(opening, [errors, Section("Warnings", list(map(_finding, warnings))), waived])

    delta = outcome.delta or Delta(_emptied(outcome.head), outcome.head)
    strict = delta.base.settings.data.policy.strict
    versions = sorted(review.new_versions(delta, strict), key=_most_serious_first)
    broken = [move for move in moves(delta, strict) if move.step.breaks]
    access = review.access_changes(delta)
    edits, settings = _edits(text_edits(delta)), _edits(setting_edits(delta))
    governance = list(_policy_and_waiver_edits(delta))
    headlines = list(_headlines(delta, versions, broken, access, len(edits), len(settings), bool(governance)))
    against = f"{code(base.commit[:12])}: {plain(base.reason)}" if base.commit else f"nothing: {base.reason}"
    opening += "\n" + "".join(
        f"- {line}\n" for line in headlines or ([] if findings else ["Nothing changes for any team."])
    )
    opening += f"\n<sub>toolcrib, against {against}</sub>\n"
    sensitive = [_finding(finding) for finding in warnings if finding.rule in _SENSITIVE_RULES]
    rest = [_finding(finding) for finding in warnings if finding.rule not in _SENSITIVE_RULES]
    sections = [
        errors,
        Section("Look closely", sensitive),
        Section("New servers", list(_new_servers(delta)), table_head("Server", "Owner", "Endpoint")),
        Section("New tools", list(_new_tools(delta)), table_head("Tool", "Version", "May invoke", "Description")),
        Section("New versions", [_version(version, broken) for version in versions]),
        Section(
            "Access by team", list(_teams(access, broken)), table_head("Team", "Gains", "Loses", "Crosses a break")
        ),
        Section("Access by binding", list(_bindings(delta)), table_head("Binding", "Gains", "Loses", "Other version")),
        Section("Descriptions and hints", edits),
        Section("Other edits", settings),
        Section("Policy and waivers", governance),
        waived,
        Section(f"{counted(len(rest), 'other warning' if sensitive else 'warning')}", rest, folded=len(rest) > 5),
    ]
    return document(opening, sections)


def _emptied(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, waivers=None, teams={}, servers={}, tools={}, access={}, versions={}, bindings={})


def _headlines(
    delta: Delta,
    versions: Sequence[NewVersion],
    broken: Sequence[Move],
    access: dict[str, list[AccessChange]],
    edit_count: int,
    setting_count: int,
    governance_changed: bool,
) -> Iterator[str]:
    if broken:
        teams = sorted({team for move in broken for team in move.teams})
        tools = sorted({move.now.tool_id for move in broken})
        yield f"**A break reaches {codes(teams, 6)}** in {counted(len(tools), 'tool')}: {codes(tools, 4)}"
    for verb, is_loss in (("**Taken from", True), ("**Given to", False)):
        changes = [(team, c.tool_id) for team, found in access.items() for c in found if _is_loss(c) == is_loss]
        if changes:
            teams, tools = (sorted(set(column)) for column in zip(*changes, strict=True))
            yield f"{verb} {codes(teams, 6)}**: {counted(len(tools), 'tool')} ({codes(tools, 3)})"
    kinds = Counter(_label(version) for version in versions)
    counts = [
        (len(review.new_tools(delta)), "new tool", ""),
        (len(versions), "new version", f" ({', '.join(f'{count} {kind}' for kind, count in kinds.items())})"),
        (len(review.removed_tools(delta)), "deleted tool", ""),
        (edit_count, "distinct edit", " to descriptions and hints"),
        (setting_count, "other edit", ""),
    ]
    if any(count for count, _, _ in counts):
        yield ", ".join(counted(count, noun) + detail for count, noun, detail in counts if count)
    if governance_changed:
        yield "**The policy or the waivers change**"


def _finding(finding: Finding) -> str:
    place = code(f"{shorten(finding.path, 300)}:{finding.line}")
    lines = [f"- **{finding.rule}**: {prose(finding.full_message)} ({place})"]
    if finding.example:
        lines.append(f"  - {finding.example.caption}: {code(shorten(inline_json(finding.example.value), 400))}")
    lines += [f"  - {_note_text(note)}" for note in finding.all_notes[bool(finding.example) :][:14]]
    if finding.hint and finding.severity == "error":
        lines.append(f"  - **help**: {prose(finding.hint, 1200)}")
    return "\n".join(lines)


def _note_text(note: str) -> str:
    """A note as a list item's text, wrapped if its first digits or dash would start a nested list."""
    text = prose(note)
    return text if text[:1].isalpha() else f"<span>{text}</span>"


def _new_servers(delta: Delta) -> Iterator[str]:
    for server_id, server in delta.head.servers.items():
        if delta.entry_before(server) is None and server.is_valid():
            yield row(
                code(server_id), code(shorten(server.data.owner_team)), code(shorten(endpoint_of(server.data), 300))
            )


def _new_tools(delta: Delta) -> Iterator[str]:
    for tool_id in review.new_tools(delta):
        tool, access = delta.head.tools[tool_id], delta.head.tool_access.get(tool_id)
        if access and tool.is_valid("description"):
            description = plain(shorten(" ".join(tool.data.description.split()), 300))
            yield row(code(tool_id), plain(access.current_version), codes(access.teams("invoke"), 6), description)


def _label(version: NewVersion) -> str:
    return LABELS[version.kind].summary


def _most_serious_first(version: NewVersion) -> int:
    return [labels.summary for labels in LABELS.values()].index(_label(version))


def _version(version: NewVersion, broken: Sequence[Move]) -> str:
    numbers = " → ".join(filter(None, [version.predecessor, version.number]))
    line = f"- {code(version.tool_id)} {numbers}: " + (f"**{_label(version)}**" if version.breaks else _label(version))
    if version.breaks:
        moved = (move for move in broken if (move.now.tool_id, move.new) == (version.tool_id, version.number))
        teams = sorted({team for move in moved for team in move.teams})
        line += f", reaches {codes(teams)}" if teams else ", and no team is moved across it"
    declared = ["  - its author declares a break that no schema shows"] if version.declared_breaking else []
    causes = version.step.judgement.causes if version.step else ()
    return "\n".join([line, *declared, *cause_lines(causes, "  ", limit=12)])


def _is_loss(change: AccessChange) -> bool:
    return change.before is not None and not includes(change.now, change.before)


def _teams(access: dict[str, list[AccessChange]], broken: Sequence[Move]) -> Iterator[str]:
    """Teams to which the same happens share a row."""
    rows: dict[tuple[str, str, str], list[str]] = {}
    for team in sorted({*access, *(team for move in broken for team in move.teams)}):
        changes = access.get(team, [])
        gains, losses = ([c for c in changes if _is_loss(c) == is_loss] for is_loss in (False, True))
        crossed = [version_id(move.now.tool_id, move.new) for move in broken if team in move.teams]
        rows.setdefault((_by_level(gains), _by_level(losses), codes(crossed)), []).append(team)
    for cells, teams in sorted(rows.items(), key=lambda item: (not item[0][2], not item[0][1])):
        yield row(codes(teams, 50), *cells)


def _by_level(changes: Sequence[AccessChange]) -> str:
    by_step: dict[str, list[str]] = {}
    for tool_id, before, now in changes:
        by_step.setdefault(" → ".join(filter(None, [before, now])), []).append(tool_id)
    return "<br>".join(f"{step}: {codes(tools)}" for step, tools in by_step.items())


def _bindings(delta: Delta) -> Iterator[str]:
    for change in sorted(review.binding_changes(delta), key=lambda change: not change.lost):
        yield row(code(change.binding_id), codes(change.gained), codes(change.lost), codes(change.moved))


def _edits(edits: Iterable[TextEdit]) -> list[str]:
    """A line for each distinct edit. One made to many tools, as by a framework's upgrade, comes last."""
    alike: dict[tuple[str, str, str], list[str]] = {}
    for subject, field, before, now in edits:
        alike.setdefault((field, before, now), []).append(subject)
    return [
        f"- {codes(subjects, 4)} {plain(shorten(field))}: {edited(before, now)}"
        for (field, before, now), subjects in sorted(alike.items(), key=lambda item: len(item[1]) > 4)
    ]


def _policy_and_waiver_edits(delta: Delta) -> Iterator[str]:
    for edit in policy_edits(delta.base.settings.data.policy, delta.head.settings.data.policy):
        yield f"- Policy: {plain(edit)}, from the next change on"
    before, now = (
        {(waiver.rule, waiver.subject): waiver.reason for waiver in waivers_of(snapshot).values()}
        for snapshot in (delta.base, delta.head)
    )
    for key in now | before:
        if before.get(key) != now.get(key):
            verb = "added" if key not in before else "removed" if key not in now else "edited"
            reason = plain(shorten(now.get(key) or before[key], 400))
            yield f"- Waiver {verb}: {code(shorten(key[0]))} on {code(shorten(key[1], 300))}: {reason}"
