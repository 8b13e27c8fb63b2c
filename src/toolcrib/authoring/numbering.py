"""The smallest number under which new schemas can be published."""

from typing import NamedTuple

from toolcrib.basics import semver
from toolcrib.changes.verdicts import Judgement, Schemas, judge
from toolcrib.model.snapshot import Snapshot

FIRST_VERSION = "1.0.0"


class Numbered(NamedTuple):
    number: str
    bump: semver.Bump
    against: str  # the version whose callers decide the number
    judgement: Judgement
    declares_break: bool

    @property
    def why(self) -> str:
        causes = self.judgement.causes
        if self.declares_break and self.judgement.verdict == "compatible":
            return f"it declares a break of {self.against}"
        if self.judgement.identical:
            return f"it has the schemas of {self.against}"
        if not causes:
            return f"only the wording of {self.against} changes"
        verb = {"breaking": "breaks", "undecided": "cannot be proved safe for", "compatible": "adds to"}
        more = f" (and {len(causes) - 1} more)" if len(causes) > 1 else ""
        return f"it {verb[self.judgement.verdict]} {self.against}: {causes[0].message}{more}"


def next_version(snapshot: Snapshot, tool_id: str, schemas: Schemas, declares_break: bool = False) -> Numbered:
    """Above the highest version, whichever is current."""
    versions, strict = snapshot.versions[tool_id], snapshot.settings.data.policy.strict
    highest = list(versions)[-1]
    releases = [number for number in versions if semver.is_release(number)]
    # A pre-release is followed by its own release.
    lowest_free = semver.bumped(highest, "patch") if highest in releases else highest.partition("-")[0]
    predecessor = against = releases[-1] if releases else highest
    judgement = judge(versions[predecessor].data, schemas, strict)

    # The teams of a yanked predecessor have fallen back, and their ranges will take them to the new version.
    standing = [number for number in releases if number not in snapshot.yanked(tool_id)]
    if judgement.verdict == "compatible" and standing and semver.step(standing[-1], predecessor) != "major":
        theirs = judge(versions[standing[-1]].data, schemas, strict)
        if theirs.verdict != "compatible":
            against, judgement = standing[-1], theirs

    bump = "major" if declares_break else judgement.needs
    adequate = semver.bumped(predecessor, bump) if releases else lowest_free
    return Numbered(max(adequate, lowest_free, key=semver.precedence), bump, against, judgement, declares_break)


def chosen_version(snapshot: Snapshot, tool_id: str, schemas: Schemas, number: str, declares_break: bool) -> Numbered:
    """A number that its author chose. Whether it is adequate is for the rules to say."""
    versions = snapshot.versions[tool_id]
    against = semver.predecessors([*versions, number])[number] or next(iter(versions))
    judgement = judge(versions[against].data, schemas, snapshot.settings.data.policy.strict)
    return Numbered(number, semver.step(against, number), against, judgement, declares_break)
