"""A registry of MCP servers, tools and grants. These names are the whole public API; submodules are private."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from toolcrib.compat.comparison import compare
    from toolcrib.compat.result import Change, Comparison
    from toolcrib.model.calls.prepared import PreparedCall, UnfitResultError
    from toolcrib.model.catalog import Catalog
    from toolcrib.model.entities import HealthRecord, MCPServer, Team, TeamAccess, TemporaryAccess, Tool, ToolVersion
    from toolcrib.model.errors import ToolcribError
    from toolcrib.pipeline.catalogs import load

__all__ = [
    "Catalog",
    "Change",
    "Comparison",
    "HealthRecord",
    "MCPServer",
    "PreparedCall",
    "Team",
    "TeamAccess",
    "TemporaryAccess",
    "Tool",
    "ToolVersion",
    "ToolcribError",
    "UnfitResultError",
    "compare",
    "load",
]

# Imported on first use: every command starts here, and most need few of these.
_HOMES = {
    "compare": "compat.comparison",
    "load": "pipeline.catalogs",
    "Catalog": "model.catalog",
    "ToolcribError": "model.errors",
    **dict.fromkeys(("PreparedCall", "UnfitResultError"), "model.calls.prepared"),
    **dict.fromkeys(("Change", "Comparison"), "compat.result"),
    **dict.fromkeys(
        ("HealthRecord", "MCPServer", "Team", "TeamAccess", "TemporaryAccess", "Tool", "ToolVersion"), "model.entities"
    ),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module 'toolcrib' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"toolcrib.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
