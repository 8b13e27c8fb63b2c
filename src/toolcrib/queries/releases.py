"""A tool's version history: what each version changed, and who is on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from toolcrib.basics import semver
from toolcrib.basics.text import inline_json
from toolcrib.changes.steps import Step, StepKind, Steps
from toolcrib.changes.verdicts import Cause
from toolcrib.model.catalog import Inventory, tool_access_of
from toolcrib.model.entities import VersionInfo
from toolcrib.model.layout import version_id

# By side, and whether something was removed. The captions of findings describe a change that is not merged yet.
_CAPTIONS: dict[tuple[str | None, bool], str] = {
    ("input", False): "{0} accepts this call and {1} refuses it",
    ("input", True): "this call to {0} uses what {1} removes",
    ("output", False): "{1} may return this and {0} never does",
    ("output", True): "callers of {0} may rely on a result like this",
}


class Proof(NamedTuple):
    caption: str
    json: str


@dataclass(frozen=True, slots=True)
class Release:
    version: VersionInfo
    step: Step | None  # from its predecessor
    current: bool
    teams: tuple[str, ...]  # that may invoke the tool and resolve to this version

    @property
    def kind(self) -> StepKind:
        return self.step.kind if self.step else "first"

    @property
    def predecessor(self) -> str | None:
        return self.step.old if self.step else None

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self.step.judgement.causes if self.step else ()

    @property
    def backward_compatible(self) -> bool:
        return not (self.step and self.step.breaks)

    def changes(self) -> Iterator[tuple[Cause, Proof | None]]:
        """Each change, with its proof. Changes in a row that one value proves have it once, after the last."""
        for proof, causes in groupby(self.causes, self._proof):
            *others, last = causes
            yield from ((cause, None) for cause in others)
            yield last, proof

    def _proof(self, cause: Cause) -> Proof | None:
        if not cause.change.breaking:
            return None
        caption = _CAPTIONS[cause.side, cause.removes].format(self.predecessor, self.version.semver)
        return Proof(caption, inline_json(cause.change.example))


def releases_of(catalog: Inventory, steps: Steps, tool_id: str, only: str | None = None) -> Iterator[Release]:
    """A tool's releases, newest first; with `only`, just the version of that number."""
    access = tool_access_of(catalog)[catalog.tool(tool_id).tool_id]
    teams: dict[str | None, list[str]] = {}
    for team_id in access.teams("invoke"):
        teams.setdefault(access.version_for(team_id), []).append(team_id)
    for number, predecessor in reversed(semver.predecessors(access.versions).items()):
        if only in (None, number):
            version = catalog.version(version_id(tool_id, number))
            step = steps.between(tool_id, predecessor, number) if predecessor else None
            yield Release(version, step, number == access.current_version, tuple(teams.get(number, ())))
