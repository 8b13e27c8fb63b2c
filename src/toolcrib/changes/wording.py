"""What differs between two descriptions of a tool, apart from what its schemas allow."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from toolcrib.basics.json_values import Json, format_pointer, same
from toolcrib.compat.result import Side
from toolcrib.compat.schema.walk import WORDING, subschemas


class Described(Protocol):
    """A tool's file, a catalog's tool, or a tool as a server lists it."""

    @property
    def description(self) -> str | None: ...
    @property
    def title(self) -> str | None: ...
    @property
    def annotations(self) -> Mapping[str, Json] | None: ...


class Rewording(NamedTuple):
    field: str  # `description`, `annotations.readOnlyHint`, or a side and a JSON Pointer: `input/properties/q/title`
    before: Json  # None where it was absent
    now: Json

    @property
    def is_hint(self) -> bool:
        return self.field.startswith("annotations.")


def tool_rewordings(old: Described, new: Described) -> Iterator[Rewording]:
    """The edits of the description, the title and each annotation. Space around a text does not count."""

    def fields(tool: Described) -> dict[str, Json]:
        texts = {"description": (tool.description or "").strip() or None, "title": (tool.title or "").strip() or None}
        return texts | {f"annotations.{key}": value for key, value in (tool.annotations or {}).items()}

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
