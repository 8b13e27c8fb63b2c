"""Refuse an edit if the files that it depends on have errors. Errors elsewhere do not block it."""

from collections.abc import Iterable

from toolcrib.authoring.draft import Draft, errors_in
from toolcrib.basics.text import counted
from toolcrib.model.errors import ToolcribError
from toolcrib.model.file_models import FileModel
from toolcrib.model.findings import Finding
from toolcrib.model.snapshot import Entry
from toolcrib.pipeline import checks

# Mended by editing the grants, and no obstacle to numbering a version.
_NON_BLOCKING_RULES = ("unknown-team", "empty-range", "invalid-example", "unknown-tool")


def require_consistent_folder(draft: Draft, folder: str) -> None:
    """Raise if a file under `folder` has an error."""
    shown = draft.before.tree.shown(folder)
    errors = errors_in(checks.check_buildable(draft.before).findings)
    _raise_first([error for error in errors if error.path.startswith(shown) and error.rule not in _NON_BLOCKING_RULES])


def require_readable(draft: Draft, entries: Iterable[Entry[FileModel]], *keys: str) -> None:
    """Raise if one of `keys` is invalid in one of these files."""
    if shown := {draft.before.tree.shown(entry.path) for entry in entries if not entry.is_valid(*keys)}:
        errors = errors_in(checks.finalize_findings(draft.before, ()).findings)
        _raise_first([error for error in errors if error.path in shown or error.rule == "missing-file"])


def _raise_first(errors: list[Finding]) -> None:
    if errors:
        first = errors[0]
        more = f"; `toolcrib validate` shows {counted(len(errors) - 1, 'more error')}" if errors[1:] else ""
        raise ToolcribError(f"{first.path}:{first.line}:{first.column}: {first.full_message}", first.hint + more)
