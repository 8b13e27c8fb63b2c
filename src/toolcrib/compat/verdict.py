"""The full comparison of two valid schemas: settle the verdict, then account for it edit by edit."""

from contextlib import suppress

from toolcrib.basics.json_values import Schema
from toolcrib.compat import prover
from toolcrib.compat.budget import Budget, Undecided
from toolcrib.compat.explain import causes
from toolcrib.compat.explain.edits import Edit
from toolcrib.compat.explain.sites import Site, line_up
from toolcrib.compat.logic.kinds import OBJECT
from toolcrib.compat.question import Question
from toolcrib.compat.result import Change, Side
from toolcrib.compat.solver.cases import Found

# Each stage has steps of its own, so that a hard verdict still gets its place named.
VERDICT_STEPS = 600_000
REMOVAL_STEPS = 400_000
CAUSE_STEPS = 300_000


def changes_between(old: Schema, new: Schema, side: Side, strict: bool) -> list[Change]:
    """Raises Undecided where not even the place of the trouble is known."""
    question = Question(old, new, side, strict, Budget(VERDICT_STEPS))
    outcome = _outcome(question)

    question.budget.left = REMOVAL_STEPS
    try:
        sites = line_up(question)
        edits = [edit for site in sites for edit in causes.edits_at(question, site)]
    except Undecided:
        # Only the default reading needs the edits for its verdict, and only if nothing else seems to break.
        if not strict and not isinstance(outcome, Found):
            raise
        sites, edits = [], []
    removals = [causes.as_removal(question, edit) for edit in edits]

    question.budget.left = CAUSE_STEPS
    known = outcome if isinstance(outcome, Found) else None
    breaks = [
        removal or (causes.as_break(question, edit, known) if outcome else None)
        for edit, removal in zip(edits, removals, strict=True)
    ]
    judged = [(edit, each or causes.as_harmless(question, edit)) for edit, each in zip(edits, breaks, strict=True)]
    changes = causes.merged([(edit, change) for edit, change in judged if change])
    return changes + _unexplained(question, sites, outcome, changes)


def output_dropped(old: Schema, strict: bool) -> list[Change]:
    """Without a schema any result may come. If any could before, only the declaration is lost."""
    question = Question(old, True, "output", strict, Budget(VERDICT_STEPS))
    objects = question.terms.all([question.terms.kinds(OBJECT), question.breaks])
    found = question.example(objects, question.new, question.old)
    found = found or question.example(question.breaks, question.new, question.old)
    if not found and not strict:
        found = question.example(question.old.term, question.old)
    if not found:
        return []
    return [Change("output-schema-removed", "", "output schema removed", True, "breaking", found.value, "")]


def _outcome(question: Question) -> Found | Undecided | None:
    """A value that seems to break, or None if there is none, or why neither is known."""
    try:
        return question.search.find(question.breaks)
    except Undecided as reason:
        # What holds in the strict reading holds with an exemption too.
        return None if prover.covers(question.target.document, question.source.document) else reason


def _unexplained(
    question: Question, sites: list[Site], outcome: Found | Undecided | None, changes: list[Change]
) -> list[Change]:
    """Where no edit accounts for the outcome, blame the deepest site that does."""
    needed = "breaking" if isinstance(outcome, Found) else "undecided" if outcome else "addition"
    if any(change.kind in ("breaking", needed) for change in changes):
        return []
    judge = causes.as_break if outcome else causes.as_harmless
    with suppress(Undecided):
        if outcome or question.search.possible(question.gains):
            for site in reversed(sites):
                change = judge(question, causes.whole_site(question, site))
                if change and change.kind in ("breaking", needed):
                    return [change]
    root = Site("", question.old.place, question.new.place)
    edit = Edit(root, "schema-changed", "the schema changed", (), (), vague=True)
    if isinstance(outcome, Found):
        question.budget.left = CAUSE_STEPS
        try:
            found = question.confirmed(outcome, question.breaks, question.source, question.target)
            return [causes.broken(question, edit, found)]
        except Undecided as reason:
            outcome = reason
    told = any(change.kind == "undecided" for change in changes)
    return [causes.undecided(edit, outcome)] if outcome and not told else []
