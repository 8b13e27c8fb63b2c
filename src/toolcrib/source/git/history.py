"""The commit that a query about the past is answered from."""

from datetime import UTC, datetime
from typing import NamedTuple

from toolcrib.basics.dates import rfc3339
from toolcrib.model.errors import ToolcribError
from toolcrib.source.git.base import missing_commit
from toolcrib.source.git.command import Git


class Revision(NamedTuple):
    commit: str
    timestamp: int  # the committer's, in seconds since 1970

    def __str__(self) -> str:
        return f"commit {self.commit[:12]} of {rfc3339(datetime.fromtimestamp(self.timestamp, UTC))}"


def find_revision(git: Git, ref: str | None, moment: datetime | None) -> Revision:
    """The commit at `ref` (by default HEAD) or, given a `moment`, the latest one in its history at that time.

    Only first parents count: work on a branch takes effect when it is merged, not when it was committed.
    """
    name = "HEAD" if ref is None else ref
    tip = git.commit_named(name)
    if tip is None:
        if ref is None:
            raise ToolcribError("there is no commit yet, so there is no history to ask", "leave --at out")
        raise missing_commit(git, ref, git.lines("rev-parse", "--is-shallow-repository") == ["true"])
    extent = "--first-parent" if moment else "--max-count=1"
    rows = map(str.split, git.lines("rev-list", extent, "--timestamp", tip, "--"))
    line = [Revision(commit, int(timestamp)) for timestamp, commit in rows]
    if moment is None:
        return line[0]
    if found := next((revision for revision in line if revision.timestamp <= moment.timestamp()), None):
        return found
    if git.parents(line[-1].commit):
        message = f"this clone is too shallow to reach {rfc3339(moment)}: it starts with {line[-1]}"
        raise ToolcribError(message, "run `git fetch --unshallow`")
    raise ToolcribError(f"{name} has no commit as old as {rfc3339(moment)}", f"its history starts with {line[-1]}")
