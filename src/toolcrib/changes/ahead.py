"""Comparing a large registry's breaking versions on other cores, while this one runs the rules."""

from collections.abc import Iterator
from contextlib import contextmanager

from toolcrib.basics import semver
from toolcrib.changes.verdicts import ANSWERED_AHEAD, Question, answer, questions
from toolcrib.model.snapshot import Snapshot
from toolcrib.workers import in_background


@contextmanager
def comparing_ahead(snapshot: Snapshot) -> Iterator[None]:
    """After the block, `judge` has the answers for each step to a new major. It would have found the same."""
    wanted = list(dict.fromkeys(_across_majors(snapshot)))
    with in_background(answer, wanted) as answers:
        yield
        ANSWERED_AHEAD.update(zip(wanted, answers, strict=True))


def _across_majors(snapshot: Snapshot) -> Iterator[Question]:
    """These need examples, so they cost the most; and the rules, which ask about the other steps, skip them."""
    strict = snapshot.settings.data.policy.strict
    for versions in snapshot.versions.values():
        for number, lower in semver.predecessors(versions).items():
            if (
                lower
                and semver.step(lower, number) == "major"
                and versions[lower].is_valid()
                and versions[number].is_valid()
            ):
                yield from questions(versions[lower].data, versions[number].data, strict)
