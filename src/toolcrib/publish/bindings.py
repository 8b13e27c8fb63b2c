"""What the consuming platform is given: the `mcp_tool` model, and each binding's settings and rows."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

from toolcrib.model.bindings import BoundTool, records_of
from toolcrib.model.catalog import Catalog, discoverable
from toolcrib.model.entities import Binding, Tool, ToolVersion
from toolcrib.model.fields import JsonObject
from toolcrib.model.file_models import FieldMappings
from toolcrib.model.layout import version_id
from toolcrib.publish.encoding import File, array_of_lines, indented, object_of_lines, one_line

MODEL: JsonObject = {
    "name": "mcp_tool",
    "fields": [
        {"name": "name", "type": "varchar", "required": True, "unique": True, "case_sensitive": True},
        {"name": "description", "type": "text", "required": True},
        {"name": "input_schema", "type": "json", "required": True},
        {"name": "output_schema", "type": "json", "required": False},
        {"name": "streaming", "type": "boolean", "required": True},
        {"name": "enabled", "type": "boolean", "required": True},
    ],
}
META_KEY = "dev.toolcrib/tool"
# The list is one team's, and a revoke must show at once.
_LIST_HEADER = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


def binding_files(catalog: Catalog) -> Iterator[File]:
    @cache
    def lines(bound: BoundTool) -> tuple[str, str]:
        tool, version = catalog.tool(bound.tool_id), catalog.version(version_id(bound.tool_id, bound.version))
        return one_line(_record(bound, tool, version)), one_line(_listed_tool(bound, tool, version))

    yield "mcp_tool.model.json", [indented(MODEL)]
    for binding in catalog.bindings:
        folder = f"bindings/{binding.binding_id}"
        tools = records_of(binding, discoverable(catalog, binding.team_id))
        served = array_of_lines((lines(tool)[1] for tool in tools if tool.served), "  ")
        header = ((key, [one_line(value)]) for key, value in _LIST_HEADER.items())
        yield f"{folder}/mcpSettings.json", [indented({"mcpSettings": _settings(binding)})]
        yield f"{folder}/mcp_tool.records.json", chain(array_of_lines(lines(tool)[0] for tool in tools), "\n")
        yield f"{folder}/tools-list.json", object_of_lines([*header, ("tools", served)])


def _settings(binding: Binding) -> JsonObject:
    settings: JsonObject = {
        "endpoint_service_id": binding.endpoint_service_id,
        "tool_model_id": binding.tool_model_id,
        "tool_field_mappings": {
            name: getattr(binding.tool_field_mappings, name) for name in FieldMappings.model_fields
        },
    }
    reserved = ("resource_model_id", "resource_field_mappings", "prompt_model_id", "prompt_field_mappings")
    return settings | {key: getattr(binding, key) for key in reserved if getattr(binding, key)}


def _record(bound: BoundTool, tool: Tool, version: ToolVersion) -> JsonObject:
    return {
        "name": bound.name,
        "description": tool.description,
        "input_schema": version.input_schema,
        "output_schema": version.output_schema,
        "streaming": tool.streaming,
        "enabled": bound.served,
    }


def _listed_tool(bound: BoundTool, tool: Tool, version: ToolVersion) -> JsonObject:
    """An MCP Tool. What the protocol has no field for goes under one key of `_meta`."""
    ours = {"tool_id": tool.tool_id, "version": version.semver, "streaming": tool.streaming}
    fields = {
        "name": bound.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": version.input_schema,
        "outputSchema": version.output_schema,
        "annotations": tool.annotations,
        "icons": tool.icons,
        "execution": tool.execution,
        "_meta": (tool.meta or {}) | {META_KEY: ours},
    }
    return {key: value for key, value in fields.items() if value is not None}
