"""A file's YAML values to its shape. What is wrong is reported and patched, so the rest can be checked."""

import copy
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from toolcrib.basics.json_values import Json, Pointer
from toolcrib.basics.text import quoted, shorten
from toolcrib.model import file_models
from toolcrib.model.fields import REFUSED
from toolcrib.model.file_models import FileModel
from toolcrib.model.findings import Finding
from toolcrib.model.layout import Kind, Place
from toolcrib.source.limits import MAX_FINDINGS, too_many_findings
from toolcrib.source.loading.wrong_keys import advise
from toolcrib.source.yaml.document import YamlDocument
from toolcrib.source.yaml.reader import locate_yaml

SHAPES: dict[Kind, type[FileModel]] = {
    "registry": file_models.RegistryFile,
    "waivers": file_models.WaiversFile,
    "team": file_models.TeamFile,
    "server": file_models.ServerFile,
    "tool": file_models.ToolFile,
    "access": file_models.AccessFile,
    "version": file_models.VersionFile,
    "binding": file_models.BindingFile,
}
_INNER_SHAPES: dict[object, type[FileModel]] = {
    "policy": file_models.Policy,
    "deprecated": file_models.Deprecation,
    "version_status": file_models.VersionStatus,
    "grants": file_models.Grant,
    "tool_field_mappings": file_models.FieldMappings,
    "waivers": file_models.Waiver,
}
_MOST_ROUNDS = 8  # of patching: two for each level of a shape, to drop a value and to fill one in
_NIL_UUID = "00000000-0000-0000-0000-000000000000"
# For required keys that cannot be any text. No rule looks at these: see Entry.faults.
_STAND_INS: dict[object, Json] = {
    "format": file_models.FORMAT,
    "transport": "http",
    "deployment_status": "active",
    "registered_at": "1970-01-01",
    "published_at": "1970-01-01",
    "current_version": "0.0.0",
    "status": "deprecated",
    "permission_level": "discover",
    "input_schema": {},
    "tool_field_mappings": dict.fromkeys(file_models.FieldMappings.model_fields, _NIL_UUID),
}
_EXPECTED = {
    "string_type": ("text", "put the text in quotes"),
    "bool_type": ("true or false", "write true or false"),
    "bool_parsing": ("true or false", "write true or false"),
    "tuple_type": ("a list", "write [a, b], or one `- item` a line"),
    "list_type": ("a list", "write [a, b], or one `- item` a line"),
    "dict_type": ("a mapping", "write `key: value` lines, indented"),
    "model_type": ("a mapping", "write `key: value` lines, indented"),
    "literal_error": (str(file_models.FORMAT), f"write `format: {file_models.FORMAT}`"),
}


def stand_in(kind: Kind) -> FileModel:
    """What takes the place of a file that is missing or unreadable."""
    return _patched(SHAPES[kind], {})


def shape_of(document: YamlDocument, place: Place, path: str) -> tuple[FileModel, list[Finding], list[Pointer]]:
    """The file's data, its findings, and the pointers at which the data is not what the author meant."""
    shape = SHAPES[place.kind]
    try:
        return shape.model_validate(document.value), [], []
    except ValidationError as failure:
        if failure.error_count() > MAX_FINDINGS:
            return stand_in(place.kind), [too_many_findings(place.subject, path)], [()]

    # Unshared, because an alias may have put one value in two places.
    values = _unshared({} if document.value is None else document.value)
    if not isinstance(values, dict):
        first_key = next(iter(shape.model_fields))
        message = f"this file should be a mapping, not {_described(values)}"
        finding = Finding("invalid-value", place.subject, message, f"start it with `{first_key}:`", path)
        return stand_in(place.kind), [finding], [()]

    _take_as_meant(shape, values, locate_yaml(document.content))
    findings, faulty = [], []
    errors = sorted(_errors(shape, values), key=lambda error: not _is_unknown_key(error))
    meant_keys: set[Pointer] = set()
    for error in errors:
        pointer = _pointer(error)
        faulty.append(pointer)
        if _is_unknown_key(error):
            known = _keys(_INNER_SHAPES[pointer[0]] if len(pointer) > 1 else shape)
            absent = [key for key in known if key not in _parent(values, pointer)]
            rule, message, hint, meant = advise(str(pointer[-1]), place.kind, known, absent)
            if meant in absent:
                meant_keys.add((*pointer[:-1], meant))
        elif pointer in meant_keys:
            continue
        else:
            rule, message, hint = _explained(error, shape)
        on_key = _is_unknown_key(error) or error["loc"] != pointer
        findings.append(Finding(rule, place.subject, message, hint, path, pointer, on_key))
    return _patched(shape, values), findings, [*faulty, *meant_keys]


def _take_as_meant(shape: type[FileModel], values: dict[str, Json], located: YamlDocument) -> None:
    """Where text is wanted, `1.10` and `true` are what was typed; and a key left blank is as good as absent."""
    for error in _errors(shape, values):
        pointer, found = _pointer(error), error["input"]
        if _is_unknown_key(error) or error["type"] == "missing" or error["loc"] != pointer:
            continue
        parent = _parent(values, pointer)
        is_users_own_key = len(pointer) > 1 and pointer[0] in ("headers", "env", "rename")
        if found is None and isinstance(parent, dict) and not is_users_own_key:
            del parent[pointer[-1]]
        elif error["type"] == "string_type" and isinstance(found, bool | int | float):
            spot = located.values.get(pointer)
            parent[pointer[-1]] = spot.typed if spot and spot.typed else quoted(found)
        elif pointer == ("format",) and found == str(file_models.FORMAT):
            values["format"] = file_models.FORMAT


def _patched(shape: type[FileModel], values: dict[str, Json]) -> FileModel:
    """Drop what is wrong and fill in what is then missing, until the shape holds."""
    for _ in range(_MOST_ROUNDS):
        if not (errors := _errors(shape, values)):
            break
        # Deepest first, so that no step removes the way to a later one.
        for error in sorted(errors, key=lambda error: -len(_pointer(error))):
            pointer = _pointer(error)
            parent, key = _parent(values, pointer), pointer[-1]
            if error["type"] == "missing":
                is_mapped_field = pointer[:-1] == ("tool_field_mappings",)
                parent[key] = _NIL_UUID if is_mapped_field else copy.copy(_STAND_INS.get(key, _NIL_UUID))
            elif isinstance(parent, list):
                # Rows keep their numbers, or later findings would point at the wrong line.
                parent[int(key)] = "?" if error["type"].startswith("string") else {}
            else:
                parent.pop(key, None)
    return shape.model_validate(values)


def _explained(error: ErrorDetails, shape: type[FileModel]) -> tuple[str, str, str]:
    pointer, kind = _pointer(error), error["type"]
    name = _named(pointer)
    if kind == "missing":
        owner = _INNER_SHAPES.get(pointer[0]) if len(pointer) > 1 else shape
        field = owner.model_fields.get(str(pointer[-1])) if owner else None
        about = field.description if field else None
        if owner is file_models.FieldMappings:
            about = "All six fields of the mcp_tool model are mapped, each by its UUID."
        return "missing-key", f"{name} is missing", f"add `{pointer[-1]}`. {about or ''}".strip()
    if kind == REFUSED:
        return "invalid-value", f"{name}: {error['msg']}", error["ctx"]["hint"]
    if kind == "string_pattern_mismatch":
        return "invalid-value", f"{name} is blank", "fill it in, or remove it if it is optional"
    expected, hint = _EXPECTED.get(kind, ("something else", error["msg"]))
    return "invalid-value", f"{name} should be {expected}, not {_described(error['input'])}", hint


def _errors(shape: type[FileModel], values: dict[str, Json]) -> list[ErrorDetails]:
    try:
        shape.model_validate(values)
    except ValidationError as error:
        return error.errors(include_url=False)
    return []


def _is_unknown_key(error: ErrorDetails) -> bool:
    return error.get("ctx", {}).get("pattern") == "^x-"


def _pointer(error: ErrorDetails) -> Pointer:
    """pydantic marks a fault in a mapping's key, rather than its value, with one more step."""
    location = error["loc"]
    is_key = location[0] == "version_status" and location[2:] == ("[key]",) and error["type"] == REFUSED
    return location[:-1] if is_key else location


def _parent(values: Json, pointer: Pointer) -> Any:
    for step in pointer[:-1]:
        values = values[step]
    return values


def _keys(shape: type[FileModel]) -> list[str]:
    return [field.alias or name for name, field in shape.model_fields.items()]


def _named(pointer: Pointer) -> str:
    if pointer[0] in ("headers", "env") and re.search(r"[\s=:]", str(pointer[-1])):
        # `{TOKEN=value}` is all key, secret included.
        return f"this entry of `{pointer[0]}`"
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in pointer)
    return f"`{shorten(''.join(steps)[1:])}`"


def _described(value: Json) -> str:
    """Text is never quoted here: it could be a secret."""
    kinds: dict[type, str] = {dict: "a mapping", list: "a list", str: "this text"}
    return "blank" if value is None else kinds.get(type(value)) or quoted(value)


def _unshared(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value
