"""`unevaluatedProperties` and `unevaluatedItems` as plain terms.

Which members count as evaluated depends only on which subschemas beside the keyword the value satisfies.
So the keyword is a choice on each of those conditions, ending in an ordinary rule for the members left over.
"""

from typing import TYPE_CHECKING, NamedTuple

from toolcrib.compat.logic.kinds import ARRAY, OBJECT
from toolcrib.compat.logic.terms import FALSE, TRUE, Lazy, Term
from toolcrib.compat.schema.document import Node

if TYPE_CHECKING:
    from toolcrib.compat.logic.meaning import Meaning


class _Reach(NamedTuple):
    """What a subschema evaluates: the names or items that fit `chosen`, and the first `prefix` items."""

    chosen: Term
    prefix: int = 0


def unevaluated(meaning: "Meaning", node: Node, keyword: str) -> Term:
    terms = meaning.terms
    rest = meaning.part(node.child(keyword))
    if rest is TRUE:
        return TRUE
    kind = OBJECT if keyword == "unevaluatedProperties" else ARRAY
    reaches = [
        (condition, reach)
        for source, condition in _sources(meaning, node, keyword)
        if (reach := _reach(meaning, source, kind, inner=source is not node)) != _Reach(FALSE)
    ]

    def leftover(index: int, done: _Reach) -> Term:
        if done.chosen is TRUE:
            return TRUE
        if index == len(reaches):
            if kind == OBJECT:
                return ~terms.member(~done.chosen, ~rest)
            return ~terms.count(done.prefix, None, terms.all([~done.chosen, ~rest]))
        condition, reach = reaches[index]
        more = _Reach(terms.any([done.chosen, reach.chosen]), max(done.prefix, reach.prefix))
        if condition is TRUE or more == done:
            return leftover(index + 1, more)
        return terms.branch(condition, later(index + 1, more), later(index + 1, done))

    def later(index: int, done: _Reach) -> Term:
        return terms.make(Lazy, lambda: leftover(index, done), key=(signature, index, done))

    reaches.sort(key=lambda each: each[0] is not TRUE)
    signature = (kind, rest, tuple(reaches))
    return terms.when(kind, leftover(0, _Reach(FALSE)))


def _sources(meaning: "Meaning", start: Node, keyword: str) -> list[tuple[Node, Term]]:
    """The subschemas that may evaluate parts of a value that fits `start`, each with when it does."""
    terms = meaning.terms
    found: dict[tuple[Node, Term], None] = {}
    stack = [(start, TRUE)]
    while stack:
        node, condition = source = stack.pop()
        if source in found:
            continue
        found[source] = None
        terms.budget.spend(5)
        if keyword in node.keywords and node is not start:
            continue  # It evaluates everything.
        below = [(each, TRUE) for each in node.targets() + node.children(("allOf",))]
        below += [(each, meaning.of(each)) for each in node.children(("anyOf", "oneOf", "if"))]
        for each in node.children(("dependentSchemas", "dependencies")):
            below.append((each, terms.has(str(each.pointer[-1]))))
        if "if" in node.keywords:
            test = meaning.of(node.child("if"))
            below += [(each, test) for each in node.children(("then",))]
            below += [(each, ~test) for each in node.children(("else",))]
        stack += [(each, terms.all([condition, extra])) for each, extra in reversed(below)]
    return list(found)


def _reach(meaning: "Meaning", node: Node, kind: int, inner: bool) -> _Reach:
    keywords = node.keywords
    if kind == OBJECT:
        everything = "additionalProperties" in keywords or (inner and "unevaluatedProperties" in keywords)
        return _Reach(TRUE if everything else meaning.named(node))
    first, rest = node.item_schemas()
    if rest or (inner and "unevaluatedItems" in keywords):
        return _Reach(TRUE)
    counts = "contains" in keywords and node.draft >= 2020
    return _Reach(meaning.part(node.child("contains")) if counts else FALSE, len(first))
