"""A binding fills one model, unambiguously."""

from collections.abc import Iterator

from toolcrib.basics.text import did_you_mean, listed, shorten
from toolcrib.model.bindings import matches, namesakes
from toolcrib.model.file_models import BindingFile, FieldMappings
from toolcrib.model.findings import Finding
from toolcrib.model.snapshot import Entry, Snapshot
from toolcrib.rules.consistency.references import unknown_team, unknown_tool

# The keys that decide which tools a binding has, and under which names.
SELECTING_KEYS = ("team_id", "tools", "rename", "include_staging")


def check_bindings(snapshot: Snapshot) -> Iterator[Finding]:
    models: dict[str, str] = {}
    for binding_id, binding in snapshot.bindings.items():
        yield from unknown_team(snapshot, binding, ("team_id",), binding.data.team_id)
        yield from _field_uuids(binding)
        yield from _reserved_pairs(binding)
        yield from _tool_references(snapshot, binding)
        # A mistyped `rename` is the whole fault of the clash that it was meant to settle.
        if binding.is_valid(*SELECTING_KEYS) and binding.data.rename.keys() <= snapshot.tools.keys():
            yield from _name_clashes(snapshot, binding)
        if binding.is_valid("tool_model_id"):
            other = models.setdefault(binding.data.tool_model_id.lower(), binding_id)
            if other != binding_id:
                message = f"{other} and {binding_id} have the same tool_model_id"
                hint = "give each application its own mcp_tool model: each binding's records replace all the rows"
                yield binding.finding("invalid-binding", ("tool_model_id",), message, hint)


def _field_uuids(binding: Entry[BindingFile]) -> Iterator[Finding]:
    fields: dict[str, str] = {}
    for field in FieldMappings.model_fields:
        at = ("tool_field_mappings", field)
        if not binding.is_faulty(at):
            other = fields.setdefault(getattr(binding.data.tool_field_mappings, field).lower(), field)
            if other != field:
                message = f"`{other}` and `{field}` are mapped to the same UUID"
                yield binding.finding("invalid-binding", at, message, "copy each field's own UUID from the platform")


def _reserved_pairs(binding: Entry[BindingFile]) -> Iterator[Finding]:
    for kind in ("resource", "prompt"):
        pair = (f"{kind}_model_id", f"{kind}_field_mappings")
        for present, absent in (pair, pair[::-1]):
            if binding.is_valid(*pair) and getattr(binding.data, present) and not getattr(binding.data, absent):
                message = f"`{present}` needs `{absent}` beside it"
                yield binding.finding("invalid-binding", (present,), message, "give both or neither", on_key=True)


def _tool_references(snapshot: Snapshot, binding: Entry[BindingFile]) -> Iterator[Finding]:
    for index, glob in enumerate(binding.data.tools or ()):
        if glob not in snapshot.tools and not any(matches(tool_id, glob) for tool_id in snapshot.tools):
            choices = [*snapshot.tools, *(f"{server_id}/*" for server_id in snapshot.servers)]
            hint = did_you_mean(glob, choices, "write a tool_id, or a glob such as warehouse/*")
            yield binding.finding("unknown-tool", ("tools", index), f"`{shorten(glob)}` matches no tool", hint)
    for tool_id in binding.data.rename:
        yield from unknown_tool(snapshot, binding, ("rename", tool_id), tool_id, on_key=True)


def _name_clashes(snapshot: Snapshot, binding: Entry[BindingFile]) -> Iterator[Finding]:
    for name, tools in namesakes(binding.data, snapshot.invocable(binding.data.team_id)).items():
        served = [tool.tool_id for tool in tools if tool.served]
        # Two tools of one server with one name are that server's fault, and reported there.
        sources = {(tool_id.partition("/")[0], snapshot.name_of(tool_id)) for tool_id in served}
        if len(sources) > 1:
            renamed = [tool_id for tool_id in served if tool_id in binding.data.rename]
            at = ("rename", renamed[0]) if renamed else ("team_id",)
            message = f"{listed(served)} would each be served as `{shorten(name)}`"
            hint = f"add `rename: {{{served[-1]}: {served[-1].replace('/', '_')}}}`, or narrow `tools`"
            yield binding.finding("binding-name-clash", at, message, hint)
