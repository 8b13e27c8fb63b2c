"""Which variant of a union became which, and how a message tells one from the others."""

from typing import NamedTuple

from toolcrib.basics.json_values import brief
from toolcrib.compat.budget import Budget
from toolcrib.compat.explain.wording import path_to
from toolcrib.compat.logic import kinds
from toolcrib.compat.logic.terms import conjuncts
from toolcrib.compat.structure.shapes import Shape, counterparts


class Context(NamedTuple):
    """Such as "where `kind` is" and "1", kept apart so that several can be said together."""

    phrase: str
    value: str


def matched(olds: list[Shape], news: list[Shape], budget: Budget) -> list[tuple[Shape, Shape]]:
    """Each old variant with the new ones most like it, and with those that were split off from it."""
    if len(olds) == len(news) == 1:
        return [(olds[0], news[0])] if olds[0].term.may & news[0].term.may else []
    budget.spend(len(olds) * len(news))
    heirs = {old: _partners(old, olds, news, budget) for old in olds}
    pairs = [(old, new) for old in olds for new in heirs[old]]
    taken = {new for _, new in pairs}
    for new in news:
        for old in () if new in taken else _partners(new, news, olds, budget):
            if not any(_is_rival(old, heir, new) for heir in heirs[old]):
                pairs.append((old, new))
    return pairs


def context_of(old: Shape, new: Shape, olds: list[Shape], news: list[Shape]) -> Context | None:
    """None where their type already tells the two from the other variants."""
    shared = old.term.may & new.term.may
    if tag := tag_of(old, olds) or tag_of(new, news):
        return tag
    for shape, siblings, phrase in ((new, news, "in alternative"), (old, olds, "in the old alternative")):
        if sum(bool(each.term.may & shared) for each in siblings) > 1:
            return Context(phrase, str(siblings.index(shape) + 1))
    return None


def tag_of(shape: Shape, siblings: list[Shape]) -> Context | None:
    """A property with one value that sets this variant apart from another."""
    for name, values in shape.outline.tags.items():
        if len(values) == 1 and any(each.outline.tags.get(name, values) != values for each in siblings):
            return Context(f"where `{path_to('', name)}` is", brief(next(iter(values))[1]))
    return None


def said_together(contexts: list[Context | None]) -> str:
    """The end of a message that holds in these variants; nothing if they are too many or too unlike to name."""
    known = [context for context in dict.fromkeys(contexts) if context]
    if None in contexts or len(known) > 4 or len({context.phrase for context in known}) != 1:
        return ""
    return f" ({known[0].phrase} {' or '.join(context.value for context in known)})"


def _is_rival(old: Shape, heir: Shape, new: Shape) -> bool:
    """Whether `new` is another option beside the one that `old` became, and no offshoot of `old`."""
    ours, theirs = old.outline.required, new.outline.required
    return heir.term is old.term or not (ours <= theirs or theirs <= ours)


def _partners(shape: Shape, siblings: list[Shape], others: list[Shape], budget: Budget) -> list[Shape]:
    """The most similar of the others, for each kind of value."""
    candidates = counterparts(shape, siblings, others)
    if len(candidates) > 1:
        budget.spend(len(candidates) * len(_features(shape)) // 4)
        candidates.sort(key=lambda other: -_likeness(shape, other))
    best = (next((c for c in candidates if c.term.may & shape.term.may & kind), None) for kind in kinds.EACH)
    return [partner for partner in dict.fromkeys(best) if partner]


def _features(shape: Shape) -> set[object]:
    return {*conjuncts(shape.term), *shape.declared}


def _likeness(a: Shape, b: Shape) -> float:
    ours, theirs = _features(a), _features(b)
    return (1 + len(ours & theirs)) / (1 + len(ours | theirs))
