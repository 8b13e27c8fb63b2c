"""What differs between two descriptions of a tool, apart from what its schemas allow."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from toolcrib.basics.json_values import Json, format_pointer, same
from toolcrib.basics.text import from_first_difference, inline_json, shorten
from toolcrib.compat.result import Side
from toolcrib.compat.schema.walk import WORDING, subschemas

_TOOL_KEYS = ("name", "description", "title", "annotations", "icons", "execution", "_meta")


class Rewording(NamedTuple):
    field: str  # `description`, `annotations.readOnlyHint`, or a side and a JSON Pointer: `input/properties/q/title`
    before: Json  # None where it was absent
    now: Json

    @property
    def message(self) -> str:
        field = f"`{shorten(self.field, 200)}`"
        if self.before is None or self.now is None:
            value = shorten(inline_json(self.now if self.before is None else self.before), 400)
            return f"{field} is added: {value}" if self.before is None else f"{field} is removed: it was {value}"
        before, now = from_first_difference(inline_json(self.before), inline_json(self.now))
        return f"{field} changes from {before} to {now}"

    @property
    def is_hint(self) -> bool:
        """Whether clients act on it, as on `readOnlyHint`, rather than show it."""
        return self.field.startswith(("annotations.", "execution", "_meta")) and self.field != "annotations.title"


def tool_rewordings(old: Mapping[str, Json], new: Mapping[str, Json]) -> Iterator[Rewording]:
    """The edits between two tools' keys, schemas aside, and of each annotation. Space around a text does not count."""

    def fields(tool: Mapping[str, Json]) -> dict[str, Json]:
        found = {key: tool.get(key) for key in _TOOL_KEYS}
        found |= {key: value.strip() or None for key, value in found.items() if isinstance(value, str)}
        if isinstance(hints := found["annotations"], dict):
            found |= {"annotations": None} | {f"annotations.{key}": value for key, value in hints.items()}
        return found

    return _edits(fields(old), fields(new))


def schema_rewordings(side: Side, old: Json, new: Json) -> Iterator[Rewording]:
    """The edits of descriptions, titles, examples and comments, in the subschemas that both sides have."""
    was = dict(subschemas(old))
    for pointer, part in subschemas(new):
        if pointer in was:
            before, now = (
                {side + format_pointer((*pointer, key)): value for key, value in each.items() if key in WORDING}
                for each in (was[pointer], part)
            )
            yield from _edits(before, now)


def _edits(before: Mapping[str, Json], now: Mapping[str, Json]) -> Iterator[Rewording]:
    for field in {**before, **now}:
        if not same(before.get(field), now.get(field)):
            yield Rewording(field, before.get(field), now.get(field))
