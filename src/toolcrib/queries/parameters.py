"""A JSON Schema as a table that a person can read: references followed, nested objects and unions spelt out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from toolcrib.basics.json_values import Json, Schema
from toolcrib.basics.text import listed
from toolcrib.compat.schema.document import BadReference, SchemaDocument, SchemaNode
from toolcrib.queries.limits import limits_of

# References can make a small schema unfold into a huge one.
MOST_SUBSCHEMAS = 2000
MOST_LEVELS = 40

_IMPLIED_TYPES = {"properties": "object", "items": "array", "prefixItems": "array"}
_VALUE_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_WITHOUT_LIMITS = frozenset({"type", "description", "title", "default", "enum", "properties", "required", "items"})
_UNIONS = {"anyOf": "at least one", "oneOf": "exactly one"}
_STRUCTURE_KEYWORDS = frozenset({*_IMPLIED_TYPES, *_UNIONS, "additionalProperties", "patternProperties"})

Kind = Literal["property", "item", "alternative"]
_Ancestors = Mapping[SchemaNode, str]  # the subschemas that lead to a value, with their paths


@dataclass(slots=True)
class Value:
    """What a schema says of one value."""

    types: list[str] = field(default_factory=list)
    description: str = ""
    default: tuple[Json, ...] = ()  # empty, or the one default, which may be null
    choices: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    members: list["Parameter"] = field(default_factory=list)

    @property
    def type(self) -> str:
        return " or ".join(self.types) or "any"


class Parameter(NamedTuple):
    label: str
    path: str  # such as `files[].name`; an alternative of a union has the path of the union
    kind: Kind
    required: bool  # where its parent is given
    value: Value


class ParameterTable(NamedTuple):
    root: Value
    rows: list[tuple[int, Parameter]]  # each with its depth, a parent before its members
    complete: bool


def parameter_table(schema: Schema) -> ParameterTable:
    reader = _Reader()
    root = reader.value([SchemaDocument(schema).root], "", {}, 0)
    return ParameterTable(root, list(_flattened(root, 0)), reader.complete)


def _flattened(value: Value, depth: int) -> Iterator[tuple[int, Parameter]]:
    for member in value.members:
        yield depth, member
        yield from _flattened(member.value, depth + 1)


class _Reader:
    def __init__(self) -> None:
        self.left = MOST_SUBSCHEMAS
        self.complete = True

    def value(self, nodes: Sequence[SchemaNode], path: str, ancestors: _Ancestors, level: int) -> Value:
        """The value that must satisfy all of `nodes`."""
        parts = _parts(nodes)
        self.left -= len(parts)
        value = _plain_value(parts)
        # A part that comes again is a loop only if it brings everything: a shared base may recur under new members.
        structured = [part for part in parts if not _STRUCTURE_KEYWORDS.isdisjoint(part.keywords)]
        if structured and all(part in ancestors for part in structured):
            value.notes = [f"same shape as {ancestors[structured[0]] or 'the top level'}"]
            return value
        if not structured and not any("required" in part.keywords for part in parts):
            return value
        if self.left < 0 or level >= MOST_LEVELS:
            self.complete = False
            return value
        inner = {**ancestors, **dict.fromkeys(parts, path)}
        self._add_properties(value, parts, path, inner, level + 1)
        for part in parts:
            self._add_items(value, part, path, inner, level + 1)
            for keyword in _UNIONS:
                if keyword in part.keywords:
                    self._add_union(value, part, keyword, path, inner, level + 1)
        return value

    def _add_properties(
        self, value: Value, parts: list[SchemaNode], path: str, ancestors: _Ancestors, level: int
    ) -> None:
        required = dict.fromkeys(name for part in parts for name in part.keywords.get("required", ()))
        declared: dict[str, list[SchemaNode]] = {}
        for part in parts:
            for name in part.keywords.get("properties", ()):
                declared.setdefault(name, []).append(part.child("properties", name))
        members = [(name, declared.get(name, []), name in required) for name in declared | required]
        for part in parts:
            for pattern in part.keywords.get("patternProperties", ()):
                members.append((f"/{pattern}/", [part.child("patternProperties", pattern)], False))
            others = part.keywords.get("additionalProperties")
            if isinstance(others, dict) and others:
                members.append(("*", [part.child("additionalProperties")], False))
            elif others is False or part.keywords.get("unevaluatedProperties") is False:
                value.notes.append("no other keys")
        for name, nodes, needed in members:
            inside = f"{path}.{name}" if path else name
            value.members.append(
                Parameter(name, inside, "property", needed, self.value(nodes, inside, ancestors, level))
            )

    def _add_items(self, value: Value, part: SchemaNode, path: str, ancestors: _Ancestors, level: int) -> None:
        if "items" not in part.keywords and "prefixItems" not in part.keywords:
            return
        first, rest = part.item_schemas()
        if first:
            places = [*enumerate(first), *([(f"{len(first)}…", rest)] if rest and rest.schema else [])]
            for index, node in places:
                item = self.value([node], f"{path}[{index}]", ancestors, level)
                value.members.append(Parameter(f"[{index}]", f"{path}[{index}]", "item", False, item))
        elif rest:
            item = self.value([rest], f"{path}[]", ancestors, level)
            if item.types:
                of = f"array of ({item.type})" if len(item.types) > 1 else f"array of {item.type}"
                value.types = [of if name == "array" else name for name in value.types]
            value.description = value.description or item.description
            value.choices += item.choices
            value.notes += [f"each: {note}" for note in item.notes]
            value.members += item.members

    def _add_union(
        self, value: Value, part: SchemaNode, keyword: str, path: str, ancestors: _Ancestors, level: int
    ) -> None:
        nodes = part.children((keyword,))
        if nodes and all(node.keywords.keys() == {"required"} for node in nodes):
            groups = (" and ".join(node.keywords["required"]) for node in nodes)
            value.notes.append(f"needs {_UNIONS[keyword]} of: {listed(groups, 30)}")
            return
        options = [self.value([node], path, ancestors, level) for node in nodes]
        if not value.types:
            value.types = list(dict.fromkeys(name for option in options for name in option.types or ["any"]))
        real = [option for option in options if option.types != ["null"]]
        detailed = [option for option in real if option.members or option.notes or option.choices or option.description]
        only_choices = all(o.choices and not (o.members or o.notes or o.description) for o in real)
        if len(real) == 1 or only_choices:
            for option in real:
                value.description = value.description or option.description
                value.default = value.default or option.default
                value.choices += option.choices
                value.notes += option.notes
                value.members += option.members
        elif detailed:
            value.notes.append(f"fits {_UNIONS[keyword]} of the alternatives")
            # Numbered as in the schema, and so as in the messages about a change.
            for number, option in enumerate(options, 1):
                value.members.append(Parameter(f"alternative {number}", path, "alternative", False, option))


def _parts(nodes: Sequence[SchemaNode]) -> list[SchemaNode]:
    """These subschemas and all that they include through `$ref` and `allOf`, each once."""
    parts = list(nodes)
    seen = set(parts)
    for part in parts:
        try:
            included = list(part.targets())
        except BadReference:
            included = []
        if "allOf" in part.keywords:
            included += part.children(("allOf",))
        parts += [node for node in included if node not in seen]
        seen.update(included)
    return parts


def _plain_value(parts: list[SchemaNode]) -> Value:
    """Describe all but members and unions. Wording and defaults come from the outermost part that has them."""
    value, written = Value(), dict[str, Any]()
    for part in reversed(parts):
        if part.schema is False:
            return Value(["nothing"], notes=["no value is allowed"])
        if isinstance(part.schema, dict):
            written |= part.schema
    for part in parts:
        keywords = part.keywords
        if "type" in keywords:
            value.types = _common_types(value.types, keywords["type"])
        if "const" in keywords or "enum" in keywords:
            allowed = [keywords["const"]] if "const" in keywords else keywords["enum"]
            value.choices = [choice for choice in value.choices or allowed if choice in allowed]
        if not keywords.keys() <= _WITHOUT_LIMITS:
            value.notes += limits_of(keywords)
    if not value.types:
        implied = [name for keyword, name in _IMPLIED_TYPES.items() if keyword in written]
        value.types = list(dict.fromkeys([_VALUE_TYPES.get(type(c), "null") for c in value.choices] or implied))
    value.description = str(written.get("description") or "")
    value.default = (written["default"],) if "default" in written else ()
    return value


def _common_types(known: list[str], declared: str | list[str]) -> list[str]:
    names = [declared] if isinstance(declared, str) else declared
    if not known:
        return list(names)
    both = [name for name in known if name in names]
    numeric = all("integer" in types or "number" in types for types in (known, names))
    return both + ["integer"] * (numeric and "integer" not in both and "number" not in both) or ["nothing"]
