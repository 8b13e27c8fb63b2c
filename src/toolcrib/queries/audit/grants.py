"""The rows of an access file, as events and periods both follow them from commit to commit."""

from typing import NamedTuple

from toolcrib.model.fields import JsonObject


class GrantKey(NamedTuple):
    """What makes a row the same grant before and after a commit."""

    team_id: str


def grant_rows(values: JsonObject | None) -> dict[GrantKey, JsonObject]:
    """Of two rows with one key the first counts, as it does in a snapshot."""
    rows: dict[GrantKey, JsonObject] = {}
    for row in (values or {}).get("grants", ()):
        rows.setdefault(GrantKey(row["team_id"]), row)
    return rows
