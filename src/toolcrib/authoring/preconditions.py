"""Some edits must understand a part of the registry before they can be right. Faults elsewhere stop nothing."""

from collections.abc import Iterable

from toolcrib.authoring.draft import Draft, errors_in
from toolcrib.basics.text import counted
from toolcrib.model.errors import ToolcribError
from toolcrib.model.file_models import FileModel
from toolcrib.model.findings import Finding
from toolcrib.model.snapshot import Entry
from toolcrib.pipeline import checks

# Mended by editing the grants, and no obstacle to numbering a version.
_HARMLESS = ("unknown-team", "empty-range", "invalid-example", "unknown-tool")


def require_consistent_folder(draft: Draft, folder: str) -> None:
    """All that is under this path."""
    shown = draft.before.tree.shown(folder)
    errors = errors_in(checks.check_buildable(draft.before).findings)
    _refuse([error for error in errors if error.path.startswith(shown) and error.rule not in _HARMLESS])


def require_readable(draft: Draft, entries: Iterable[Entry[FileModel]], *keys: str) -> None:
    """These keys of these files hold what their authors meant."""
    if shown := {draft.before.tree.shown(entry.path) for entry in entries if not entry.is_valid(*keys)}:
        errors = errors_in(checks.finalize_findings(draft.before, ()).findings)
        _refuse([error for error in errors if error.path in shown or error.rule == "missing-file"])


def _refuse(errors: list[Finding]) -> None:
    if errors:
        first = errors[0]
        more = f"; `toolcrib validate` shows {counted(len(errors) - 1, 'more error')}" if errors[1:] else ""
        raise ToolcribError(f"{first.path}:{first.line}:{first.column}: {first.full_message}", first.hint + more)
