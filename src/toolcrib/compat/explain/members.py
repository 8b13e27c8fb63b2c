"""Edits to an object's properties: removed, renamed, added, and required or not."""

import re
from collections.abc import Iterator

from toolcrib.basics.json_values import Pointer
from toolcrib.compat.explain.edits import Edit, about, between, member
from toolcrib.compat.explain.sites import Pair
from toolcrib.compat.logic.kinds import OBJECT
from toolcrib.compat.logic.terms import FALSE, TRUE, Term
from toolcrib.compat.question import Question
from toolcrib.compat.structure.shapes import Shape

# Looking for renames compares every removed property with every added one.
_MAX_RENAMES = 400


def member_edits(question: Question, pair: Pair) -> Iterator[Edit]:
    old, new, terms = pair.old, pair.new, question.terms
    if not old.term.may & new.term.may & OBJECT:
        return
    removed = [name for name in old.declared if name not in new.declared]
    added = [name for name in new.declared if name not in old.declared]
    if removed and _becomes_free_form(question, pair):
        message = about(pair.site, "now a free-form object, with no declared properties")
        pointer = old.declared[removed[0]].pointer[:-1]
        yield Edit(pair.site, "object-free-form", message, pointer, None, otherwise="addition")
    else:
        renames = _renames(question, pair, removed, added)
        yield from (_removal(question, pair, name, renames.get(name)) for name in removed)
        yield from (_addition(question, pair, name) for name in added if name not in renames.values())
    if new.conditional and not question.strict:
        kept = (name for name in old.declared if name in new.declared)
        yield from filter(None, (_narrowing(question, pair, name) for name in kept))
    before, after = _required(old), _required(new)
    for name in before | after:
        if (name in before) != (name in after) and name not in removed and name not in added:
            rule = "required-added" if name in after else "required-removed"
            texts = ("is now required", "is no longer required")
            if question.side == "output":
                texts = ("is now always present", "is no longer guaranteed")
            message = f"{member(pair, name)} {texts[name in before]}"
            demands = [terms.when(OBJECT, terms.has(name)) if name in side else TRUE for side in (before, after)]
            yield Edit(pair.site, rule, message, before.get(name), after.get(name), *between(terms, pair, *demands))


def _required(shape: Shape) -> dict[str, Pointer]:
    return {
        name: (*node.pointer, keyword, index)
        for node, keyword in shape.having("required")
        for index, name in enumerate(node.keywords[keyword])
    }


def _becomes_free_form(question: Question, pair: Pair) -> bool:
    new = pair.new
    nested_input = question.side == "input" and bool(pair.site.path)
    says_something = new.named or new.having("patternProperties") or question.shapes.has_catch_all(new)
    return nested_input and not says_something


def _effect(question: Question, pair: Pair, names: list[str]) -> tuple[Term, Term]:
    """What is lost and gained by all that the two variants say about some members."""
    terms = question.terms

    def asserted(shape: Shape) -> Term:
        parts = [terms.has(name) for name in names if name in shape.outline.required]
        for slot in map(question.slots.named, names):
            place = slot.place(shape)
            parts.append(~slot.some(~question.shapes.term(place.always or place.conditional)))
        return terms.when(OBJECT, terms.all(parts))

    return between(terms, pair, asserted(pair.old), asserted(pair.new))


def _removal(question: Question, pair: Pair, name: str, successor: str | None) -> Edit:
    terms, before = question.terms, pair.old.declared[name].pointer
    uses = [pair.old.term, terms.has(name), pair.old.declaring(name)]
    # It has only moved if the values that use it now belong to another variant that declares it.
    if homes := [s.term for s in question.shapes.of(pair.site.new) if name in s.declared and s.meets(pair.old)]:
        uses += [pair.new.term, ~terms.any(homes)]
    rule, text, after = "property-removed", "removed", None
    if successor is not None:
        rule, text = "property-renamed", f"renamed to {member(pair, successor)}"
        after = pair.new.declared[successor].pointer
    return Edit(
        pair.site,
        rule,
        f"{member(pair, name)} {text}",
        before,
        after,
        *_effect(question, pair, [name] if successor is None else [name, successor]),
        otherwise=None if homes else "addition",
        removal=None if question.strict else terms.all(uses),
    )


def _narrowing(question: Question, pair: Pair, name: str) -> Edit | None:
    """A property that is still declared, but perhaps no longer under every condition that it was."""
    terms, before, after = question.terms, pair.old.conditions(name), pair.new.conditions(name)
    pointers = pair.old.declared[name].pointer, pair.new.declared[name].pointer
    if None in after and TRUE not in after and (TRUE in before or len(after) < len(before)):
        message = f"{member(pair, name)} is declared under other conditions; cannot tell if some value loses it"
        return Edit(pair.site, "property-removed", message, *pointers, otherwise="undecided")
    homes = [s for s in question.shapes.of(pair.site.new) if name in s.declared and s is not pair.new]
    still = [pair.new.declaring(name), *(terms.all([home.term, home.declaring(name)]) for home in homes)]
    lost = terms.all([pair.old.declaring(name), ~terms.any(still)])
    if lost is FALSE:
        return None
    uses = terms.all([pair.old.term, pair.new.term, terms.has(name), lost])
    return Edit(
        pair.site, "property-removed", f"{member(pair, name)} removed under some conditions", *pointers, removal=uses
    )


def _addition(question: Question, pair: Pair, name: str) -> Edit:
    required = name in pair.new.outline.required
    known = any(name in s.declared and s.meets(pair.new) for s in question.shapes.of(pair.site.old))
    rule, text, why = "property-added", "added", ", and refuses values that could be sent under that name"
    if question.side == "output":
        why = ", which the old schema does not allow"
    elif required and name not in pair.old.outline.required:
        rule, text, why = "required-added", "is now required" if known else "added as required", ""
    return Edit(
        pair.site,
        rule,
        f"{member(pair, name)} {text}",
        None,
        pair.new.declared[name].pointer,
        *_effect(question, pair, [name]),
        otherwise=None if known else "addition",
        if_breaking=why,
    )


def _renames(question: Question, pair: Pair, removed: list[str], added: list[str]) -> dict[str, str]:
    """A guess that only words the message. A weak sign counts only where it points one way."""
    if len(removed) * len(added) > _MAX_RENAMES:
        return {}
    renames: dict[str, str] = {}
    scores = {(before, after): _evidence(question, pair, before, after) for before in removed for after in added}
    for level in (3, 2, 1):
        free = [(a, b) for (a, b), score in scores.items() if score == level]
        free = [(a, b) for a, b in free if a not in renames and b not in renames.values()]
        renames |= {a: b for a, b in free if sum(a == c or b == d for c, d in free) == 1}
    return renames


def _evidence(question: Question, pair: Pair, before: str, after: str) -> int:
    old, new = pair.old.declared[before], pair.new.declared[after]
    ours, theirs = _words(before), _words(after)
    if "".join(ours) == "".join(theirs):
        return 3
    if question.meaning.of(old) is not question.meaning.of(new):
        return 0
    told, tells = (set(_words(node.keywords.get("description", ""))) - {""} for node in (old, new))
    if told and told == tells:
        return 2
    related = (
        set(ours) <= set(theirs) or set(theirs) <= set(ours) or after.startswith(before) or before.startswith(after)
    )
    required = before in pair.old.outline.required and after in pair.new.outline.required
    return int(related and (required or 2 * len(told & tells) >= min(len(told), len(tells))))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W_][^\W_A-Z]*", name)] or [name]
