"""Find the edits between two schemas, and judge each by looking for a whole value that shows its effect."""

from contextlib import suppress
from dataclasses import replace

from toolcrib.basics.json_values import Json, format_pointer
from toolcrib.compat.budget import Undecided
from toolcrib.compat.explain.edits import Edit, about, pointer_of
from toolcrib.compat.explain.keywords import annotation_edits, keyword_edits
from toolcrib.compat.explain.members import member_edits
from toolcrib.compat.explain.ranges import range_edits
from toolcrib.compat.explain.sites import Site, reaching
from toolcrib.compat.explain.variants import said_together
from toolcrib.compat.explain.wording import at, path_of
from toolcrib.compat.logic.terms import FALSE, TRUE, Term
from toolcrib.compat.question import Question
from toolcrib.compat.result import Change, Kind
from toolcrib.compat.solver.cases import Found


def edits_at(question: Question, site: Site) -> list[Edit]:
    edits = [edit._replace(context=site.context) for edit in range_edits(question, site)]
    for pair in site.pairs:
        found = [*member_edits(question, pair), *keyword_edits(question, pair)]
        edits += [edit._replace(context=pair.context) for edit in found]
    return edits + [edit._replace(context=site.context) for edit in annotation_edits(question, site)]


def merged(judged: list[tuple[Edit, Change]]) -> list[Change]:
    """One change for what happened alike in several variants, naming them unless they share the edited line."""
    alike: dict[tuple[str, Kind], list[tuple[Edit, Change]]] = {}
    for edit, each in judged:
        alike.setdefault((each.message, each.kind), []).append((edit, each))
    changes = []
    for group in alike.values():
        first = group[0][1]
        one_line = len(group) > 1 and all(each.pointer == first.pointer for _, each in group)
        ending = "" if one_line else said_together([edit.context for edit, _ in group])
        changes.append(replace(first, message=first.message + ending) if ending else first)
    return changes


def whole_site(question: Question, site: Site) -> Edit:
    """The edit to blame when no keyword is: the site as a whole, which mostly means its unions."""
    shapes = question.shapes.of(site.new) + question.shapes.of(site.old)
    unions = any(shape.having("anyOf", "oneOf") for shape in shapes)
    message = about(site, "the alternatives changed" if unions else "the schema changed")
    pointers = pointer_of(site.old), pointer_of(site.new)
    return Edit(site, "schema-changed", message, *pointers, TRUE, TRUE, vague=True)


def as_removal(question: Question, edit: Edit) -> Change | None:
    """A break if some old value uses the property that the edit removes."""
    if edit.removal is None:
        return None
    try:
        uses = reaching(question.terms, edit.site, edit.removal, in_old=True)
        found = question.example(question.terms.all([question.old.term, uses]), question.old)
    except Undecided as reason:
        return undecided(edit, reason)
    return change(edit, "breaking", found.value) if found else None


def as_break(question: Question, edit: Edit, known: Found | None = None) -> Change | None:
    """A break if some value is refused because of the edit. A `known` break is tried before any search."""
    try:
        goal = _goal(question, edit, question.breaks, question.side == "input", known)
        found = known if known and question.search.fits(goal, known.value) else question.search.find(goal)
        found = found and question.confirmed(found, goal, question.source, question.target)
    except Undecided as reason:
        return undecided(edit, reason)
    return broken(question, edit, found) if found else None


def as_harmless(question: Question, edit: Edit) -> Change | None:
    """An addition unless it is proved that the edit lets nothing new through."""
    if edit.otherwise:
        return change(edit, edit.otherwise)
    lost = question.side == "output"
    if (edit.lost if lost else edit.gained) is FALSE:
        return None
    with suppress(Undecided):
        if not question.search.find(_goal(question, edit, question.gains, lost)):
            return None
    return change(edit, "addition")


def broken(question: Question, edit: Edit, found: Found) -> Change:
    ending = edit.if_breaking
    if edit.vague:
        with suppress(Undecided):
            for pointer, why in question.target.validator.reasons(found.value)[:1]:
                path = path_of(pointer)
                ending = f": {why if path == edit.site.path else at(path, why)}"
    return change(edit._replace(message=edit.message + ending), "breaking", found.value)


def undecided(edit: Edit, reason: Undecided) -> Change:
    return change(edit._replace(message=f"{edit.message}; cannot tell if that is safe: {reason}"), "undecided")


def change(edit: Edit, kind: Kind, example: Json = None) -> Change:
    old = None if edit.old_pointer is None else format_pointer(edit.old_pointer)
    pointer = old or "" if edit.new_pointer is None else format_pointer(edit.new_pointer)
    return Change(edit.rule, pointer, edit.message, kind == "breaking", kind, example, old)


def _goal(question: Question, edit: Edit, differing: Term, lost: bool, known: Found | None = None) -> Term:
    """Those of the `differing` values that the edit takes away, or lets in, at its site."""
    terms, site = question.terms, edit.site
    effect, other = (edit.lost, site.new) if lost else (edit.gained, site.old)
    if effect is FALSE:
        return FALSE
    local = terms.all([effect, ~question.shapes.term(other.always or other.conditional)])
    goal = terms.all([differing, reaching(terms, site, local, in_old=lost)])
    # Most edits have no effect even where they stand, which is far quicker to show.
    return goal if (known and question.search.fits(goal, known.value)) or question.search.possible(local) else FALSE
