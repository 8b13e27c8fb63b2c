"""A tool's version history: what each version changed, and who is on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from toolcrib.basics import semver
from toolcrib.basics.text import inline_json
from toolcrib.changes.verdicts import Cause, judge
from toolcrib.model.catalog import Catalog, tool_access_of
from toolcrib.model.entities import ToolVersion
from toolcrib.model.layout import version_id

Compatibility = Literal["first", "compatible", "breaking", "undecided", "declared-breaking"]

# By side, and whether something was removed. The gate's own captions speak of a change that is still to come.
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
    version: ToolVersion
    predecessor: str | None
    compatibility: Compatibility
    causes: tuple[Cause, ...]
    identical: bool  # its schemas are its predecessor's, to the word
    current: bool
    teams: tuple[str, ...]  # that may invoke the tool and resolve to this version

    @property
    def backward_compatible(self) -> bool:
        """Ask this rather than the version, which in a draft catalog does not know."""
        return self.compatibility in ("first", "compatible")

    def story(self) -> Iterator[tuple[Cause, Proof | None]]:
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


def releases_of(catalog: Catalog, tool_id: str, only: str | None = None) -> Iterator[Release]:
    """Newest first; with `only`, just the version of that number."""
    access = tool_access_of(catalog)[catalog.tool(tool_id).tool_id]
    teams: dict[str | None, list[str]] = {}
    for team_id in access.teams("invoke"):
        teams.setdefault(access.version_for(team_id), []).append(team_id)
    for number, predecessor in reversed(semver.predecessors(access.versions).items()):
        if only not in (None, number):
            continue
        version = catalog.version(version_id(tool_id, number))
        current, users = number == access.current_version, tuple(teams.get(number, ()))
        if predecessor is None:
            yield Release(version, None, "first", (), False, current, users)
            continue
        judgement = judge(catalog.version(version_id(tool_id, predecessor)), version, catalog.strict)
        only_declared = version.declared_breaking and judgement.verdict != "breaking"
        compatibility: Compatibility = "declared-breaking" if only_declared else judgement.verdict
        yield Release(version, predecessor, compatibility, judgement.causes, judgement.identical, current, users)
