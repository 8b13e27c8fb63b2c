"""Granting and revoking, one at a time or in bulk. What is written is always one row for each tool and team."""

from collections.abc import Mapping, Sequence

from toolcrib.authoring.access import add_rows, remove_rows, report_hidden_rows, update_rows
from toolcrib.authoring.draft import Draft
from toolcrib.authoring.ids import known_team
from toolcrib.authoring.preconditions import require_readable
from toolcrib.basics.text import listed
from toolcrib.model.catalog import look_up
from toolcrib.model.errors import ToolcribError
from toolcrib.model.fields import JsonObject
from toolcrib.model.file_models import Grant
from toolcrib.model.layout import server_of
from toolcrib.model.resolution import includes

# By tool and team, the keys that its row is to have. None removes a key.
RowChanges = Mapping[str, Mapping[str, JsonObject]]
_ROW_KEYS = ("permission_level", "version", "reason")


def grant(draft: Draft, teams: Sequence[str], tool_ids: Sequence[str], fields: JsonObject) -> None:
    """Grant each tool to each team. Without a level in `fields`, only existing rows are edited."""
    _require_readable(draft, tool_ids)
    wanted: dict[str, dict[str, JsonObject]] = {}
    for team in teams:
        known_team(draft, team)
        held = [t for t in tool_ids if "permission_level" in fields or team in {*_rows(draft, t), _owner(draft, t)}]
        if not held:
            hint = "say what it may do with --level discover, invoke or admin"
            raise ToolcribError(f"{team} has no grant on {listed(tool_ids, 3)} yet", hint)
        for tool_id in held:
            wanted.setdefault(tool_id, {})[team] = fields
    _write(draft, wanted)


def grant_like(draft: Draft, teams: Sequence[str], tool_ids: Sequence[str], model: str, fields: JsonObject) -> None:
    """Copy the levels and ranges, but not the reasons, that the team `model` has on these tools."""
    _require_readable(draft, tool_ids)
    for team in (model, *teams):
        known_team(draft, team)
    theirs = {tool_id: row for tool_id in tool_ids if (row := _rows(draft, tool_id).get(model))}
    if not theirs:
        hint = "only grants are copied, and not the admin that an owner has without one"
        raise ToolcribError(f"{model} has no grant on these tools", hint)
    wanted = {}
    for tool_id, row in theirs.items():
        copy = {"permission_level": row.permission_level, "version": row.version} | fields
        wanted[tool_id] = dict.fromkeys(teams, copy)
    _write(draft, _only_gains(draft, wanted))


def grant_from(
    draft: Draft, teams: Sequence[str] | None, tool_ids: Sequence[str], source: str, fields: JsonObject
) -> None:
    """Copy the levels and reasons, but not the ranges, that `teams` (None: all) have on the tool `source`."""
    look_up("tool", source, draft.snapshot.tools)
    _require_readable(draft, [source, *tool_ids])
    rows = _rows(draft, source)
    without = [team for team in teams or () if known_team(draft, team) not in rows]
    if without or not rows:
        who = f"{listed(without)} has no grant" if without else "no team has a grant"
        raise ToolcribError(f"{who} on {source}", f"`toolcrib who-can {source}` shows who has")
    copies = {
        team: {"permission_level": rows[team].permission_level, "reason": rows[team].reason} | fields
        for team in teams or rows
    }
    _write(draft, _only_gains(draft, dict.fromkeys(tool_ids, copies)))


def revoke(
    draft: Draft, teams: Sequence[str] | None, tool_ids: Sequence[str], reason: str | None = None
) -> list[tuple[str, Grant]]:
    """Revoke the tools from `teams` (None: all), even from a team whose file is gone.

    Return the removed rows that were valid, each with its tool_id.
    """
    removed: list[tuple[str, Grant]] = []
    draft.is_emergency = True
    snapshot = draft.snapshot
    granted = {row.team_id for access in snapshot.access.values() for row in access.data.grants}
    for team in set(teams or ()) - granted:
        known_team(draft, team)
    for tool_id in tool_ids:
        access = snapshot.access.get(tool_id)
        if access and (teams is None or not access.is_valid() or not _rows(draft, tool_id).keys().isdisjoint(teams)):
            with draft.skip_if_uneditable(access):
                if gone := remove_rows(draft, tool_id, teams, reason):
                    draft.did("revoked", tool_id, f"Revoked {tool_id} from {listed(gone)}", teams=gone, reason=reason)
                    rows = _valid_rows(draft, tool_id)
                    removed += [(tool_id, rows[team]) for team in gone if team in rows]
                    if invalid := [team for team in gone if team not in rows]:
                        message = f"The grant of {listed(invalid)} on {tool_id} had errors, so only git can restore it"
                        draft.did("not-undoable", tool_id, message, teams=invalid)
                report_hidden_rows(draft, tool_id, teams)
    _note_owners(draft, [(tool_id, team) for tool_id in tool_ids for team in teams or ()])
    return removed


def _valid_rows(draft: Draft, tool_id: str) -> dict[str, Grant]:
    access = draft.snapshot.access[tool_id]
    faulty = {fault[1] for fault in access.faults if fault[:1] == ("grants",) and len(fault) > 1}
    rows = reversed(list(enumerate(access.data.grants)))
    return {row.team_id: row for index, row in rows if index not in faulty and row.team_id in draft.snapshot.teams}


def _only_gains(draft: Draft, wanted: RowChanges) -> RowChanges:
    """Limit copied grants to new rows and higher levels, so that a copy takes nothing away."""
    gains: dict[str, dict[str, JsonObject]] = {}
    for tool_id, by_team in wanted.items():
        rows, gains[tool_id] = _rows(draft, tool_id), {}
        for team, fields in by_team.items():
            if team == _owner(draft, tool_id):
                continue
            if team not in rows:
                gains[tool_id][team] = fields
            elif not includes(rows[team].permission_level, fields["permission_level"]):
                gains[tool_id][team] = {"permission_level": fields["permission_level"]}
    return gains


def _write(draft: Draft, wanted: RowChanges) -> None:
    owned = []
    for tool_id, by_team in sorted(wanted.items()):
        rows, edits, new = _rows(draft, tool_id), {}, []
        outcomes: dict[tuple[str, str, str | None], list[str]] = {}
        for team, fields in sorted(by_team.items()):
            old = rows.get(team)
            had = {key: getattr(old, key) for key in _ROW_KEYS} if old else {"permission_level": "admin"}
            row: JsonObject = had | fields
            if not old and team == _owner(draft, tool_id) and not fields.get("version"):
                owned.append((tool_id, team))
                continue
            if not old:
                new.append({"team_id": team} | {key: row[key] for key in _ROW_KEYS if row.get(key)})
            elif row != had:
                edits[team] = {key: value for key, value in fields.items() if value != had[key]}
            else:
                continue
            is_lower = old and not includes(row["permission_level"], old.permission_level)
            kind = "lowered" if is_lower else "granted"
            outcomes.setdefault((kind, row["permission_level"], row.get("version")), []).append(team)
        # In two steps, so that no edited row is taken for a new one and parted from its comments.
        update_rows(draft, tool_id, edits)
        add_rows(draft, tool_id, new)
        for (kind, level, version), teams in outcomes.items():
            what = f"{'to ' if kind == 'lowered' else ''}{level} on {tool_id}" + (f" at {version}" if version else "")
            message = f"{kind.capitalize()} {listed(teams)} {what}"
            draft.did(kind, tool_id, message, teams=teams, level=level, range=version)
    _note_owners(draft, owned)


def _note_owners(draft: Draft, pairs: Sequence[tuple[str, str]]) -> None:
    owned = {(server_of(tool_id), team) for tool_id, team in pairs if team == _owner(draft, tool_id)}
    for server_id, team in sorted(owned):
        message = f"{team} owns {server_id}, so it has admin on its tools without a grant"
        draft.did("unchanged", server_id, message)


def _require_readable(draft: Draft, tool_ids: Sequence[str]) -> None:
    require_readable(draft, filter(None, map(draft.snapshot.access.get, tool_ids)), "grants")


def _rows(draft: Draft, tool_id: str) -> dict[str, Grant]:
    return {row.team_id: row for row in reversed(draft.snapshot.grants(tool_id))}


def _owner(draft: Draft, tool_id: str) -> str:
    return draft.snapshot.server_of(tool_id).data.owner_team
