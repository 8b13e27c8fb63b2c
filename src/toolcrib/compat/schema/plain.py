"""Schemas that have a value at a glance, so that the lint for empty ones need not search most real schemas."""

from toolcrib.basics.json_values import Json
from toolcrib.compat.schema.walk import KEYWORDS, WORDING

# None of these can refuse the empty string, the empty array, zero, or an object of just its required properties.
_HARMLESS = WORDING | {"$schema", "$defs", "definitions", "default", "format", "items", "additionalProperties"}
_CONSTRAINING = KEYWORDS - _HARMLESS


def plainly_has_values(schema: Json) -> bool:
    """True only if some value fits this valid schema. False says nothing."""
    if not isinstance(schema, dict):
        return schema is True
    keywords, kind = schema.keys() & _CONSTRAINING, schema.get("type")
    if keywords <= {"type"}:
        return True
    if kind == "string" and keywords == {"type", "enum"}:
        return any(isinstance(value, str) for value in schema["enum"])
    if kind in ("integer", "number") and keywords <= {"type", "minimum", "maximum"}:
        bounds = [schema[key] for key in ("minimum", "maximum") if key in schema]
        return all(isinstance(bound, int) for bound in bounds) and bounds[0] <= bounds[-1]
    if kind == "object" and keywords <= {"type", "properties", "required"}:
        declared = schema.get("properties", {})
        return all(name in declared and plainly_has_values(declared[name]) for name in schema.get("required", ()))
    return False
