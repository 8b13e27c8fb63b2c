"""An edit to a registry: gathered in memory, checked there, and then written all or nothing."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from toolcrib.authoring.yaml.editor import edited, says
from toolcrib.authoring.yaml.writer import block
from toolcrib.files import locked, write_all
from toolcrib.model.errors import ToolcribError
from toolcrib.model.fields import JsonObject
from toolcrib.model.file_models import FileModel
from toolcrib.model.findings import Finding
from toolcrib.model.layout import Place
from toolcrib.model.snapshot import Entry, Snapshot
from toolcrib.pipeline import checks
from toolcrib.source.loading.loader import Loaded, load
from toolcrib.source.loading.survey import refusal_of
from toolcrib.source.location import Location
from toolcrib.source.trees import overlay_tree
from toolcrib.source.yaml.reader import read_yaml

Files = dict[str, bytes | None]  # by path in the registry; None deletes


class Action(NamedTuple):
    """One thing that a command did. `kind`, `subject` and the keys of `details` are public, in its JSON."""

    kind: str
    subject: str
    message: str
    details: JsonObject


class UneditableError(ToolcribError):
    """This one file cannot be made to say what is wanted."""


@dataclass
class Draft:
    location: Location
    before: Loaded
    files: Files = field(default_factory=dict)
    actions: list[Action] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # what the command itself has to report
    next_steps: list[str] = field(default_factory=list)
    # An emergency only takes things away, so any error that shows after it was there before, hidden by another.
    is_emergency: bool = False
    # What a finding's subject is called after the edit.
    subject_now: Callable[[str], str] = str
    _last_load: tuple[Files, Loaded] | None = None
    _last_errors: tuple[Files, list[Finding]] | None = None

    @property
    def snapshot(self) -> Snapshot:
        """The registry as it was found."""
        return self.before.snapshot

    def did(self, kind: str, subject: str, message: str, **details: object) -> None:
        self.actions.append(Action(kind, subject, message, details))

    def read(self, path: str) -> bytes:
        return self.files.get(path) or self.before.tree.read(path)

    def create(self, place: Place, values: JsonObject) -> None:
        """A new file. Keys whose value is None are left out."""
        self.files[place.path] = _whole(place.path, {key: value for key, value in values.items() if value is not None})

    def values_of(self, entry: Entry[FileModel]) -> JsonObject:
        """What the file says as its author wrote it, faults included: a copy in which no alias makes two places one."""
        path, shown = entry.path, self.before.tree.shown(entry.path)
        item = self.before.tree.items.get(path)
        if path not in self.files and (item is None or refusal_of(path, item, None)):
            raise UneditableError(f"{shown} is missing, or is no file that can be read", "see `toolcrib validate`")
        document = read_yaml(self.read(path))
        if not document.readable:
            _, _, spot, message, hint = document.faults[0]
            raise UneditableError(f"{shown}:{spot.line}:{spot.column}: {message}", hint)
        values = json.loads(json.dumps({} if document.value is None else document.value))
        if not isinstance(values, dict):
            raise UneditableError(f"{shown}:1:1: this file should be a mapping", "see `toolcrib validate`")
        return values

    @contextmanager
    def changing(self, entry: Entry[FileModel]) -> Iterator[JsonObject]:
        """Whatever the block does to the file's values is done to the file."""
        values = self.values_of(entry)
        yield values
        content, shown = self.read(entry.path), self.before.tree.shown(entry.path)
        changed = edited(content, values)
        if changed is None:
            changed = _whole(shown, values)
            if not self.is_emergency:
                raise UneditableError(f"{shown} cannot be edited without losing its layout", "edit it by hand")
            self.next_steps.append(f"restore any comments in {shown}, which had to be written afresh")
        if changed != content:
            self.files[entry.path] = changed

    @contextmanager
    def going_on_without(self, entry: Entry[FileModel]) -> Iterator[None]:
        """In an emergency, a file that cannot be edited is reported and holds up no other."""
        try:
            yield
        except UneditableError as error:
            message = f"{entry.place.subject} is left as it was: {error.message}"
            self.findings.append(entry.finding("invalid-yaml", (), message, f"{error.hint}, and run this again"))

    def after(self) -> Loaded:
        """The registry as it would be with the files gathered so far."""
        files, loaded = self._last_load or ({}, self.before)
        if files != self.files:
            # With their blob ids, the files that the edit leaves alone are not read a second time.
            tree = self.before.tree
            known = {path: tree.items[path]._replace(blob_id=blob_id) for path, blob_id in self.before.by_blob}
            loaded = load(overlay_tree(replace(tree, items={**tree.items, **known}), self.files), like=loaded)
            self._last_load = dict(self.files), loaded
        return loaded

    def added_errors(self) -> list[Finding]:
        """What `check` would refuse in this edit. The faults that the registry already had are not its doing."""
        files, added = self._last_errors or ({}, [])
        if files != self.files and not self.is_emergency:
            errors = errors_in(checks.check(self.after(), self.before).findings)
            known = errors and errors_in(checks.check_buildable(self.before).findings)
            allowed = Counter((finding.rule, self.subject_now(finding.subject)) for finding in known)
            excess = Counter((finding.rule, finding.subject) for finding in errors) - allowed
            added = [error for error in errors if (error.rule, error.subject) in excess]
            self._last_errors = dict(self.files), added
        return added

    def write(self) -> None:
        write_all(self.location.folder, self.files)


@contextmanager
def drafting(location: Location) -> Iterator[Draft]:
    """No other toolcrib edits the registry between the reading and the writing."""
    with locked(location.folder):
        before = load(location.tree())
        for finding in before.findings:
            if finding.rule == "newer-format":
                raise ToolcribError(finding.message, finding.hint)
        yield Draft(location, before)


def assign(values: JsonObject, changes: JsonObject) -> None:
    """Set these keys, and remove those whose value is None."""
    for key, value in changes.items():
        if value is None:
            values.pop(key, None)
        else:
            values[key] = value


def mapping_at(values: JsonObject, key: str) -> JsonObject:
    """The mapping under this key, which is made if there is none."""
    if not isinstance(values.get(key), dict):
        values[key] = {}
    mapping: JsonObject = values[key]
    return mapping


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def _whole(name: str, values: JsonObject) -> bytes:
    content = block(values).encode()
    if not says(content, values):
        faults = read_yaml(content).faults
        raise UneditableError(
            f"{name} cannot be written: {faults[0].message if faults else 'it would not read back the same'}",
            "give it as UTF-8 text, within the limits of `toolcrib explain limit-exceeded`",
        )
    return content
