"""What a schema says about one position in a value, with references and combinators flattened away.

Terms know which values fit; shapes know what the author declared, and where. The default reading and the
explanations need the latter.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from toolcrib.compat.logic.kinds import OBJECT
from toolcrib.compat.logic.meaning import Meaning
from toolcrib.compat.logic.outline import apart, outline
from toolcrib.compat.logic.terms import FALSE, TRUE, Term
from toolcrib.compat.schema.document import Node

# Unions multiply. Past this many variants, further unions are not split.
MAX_VARIANTS = 64
_UNIONS = ("anyOf", "oneOf")
_CONDITIONAL = ("then", "else", "dependentSchemas", "dependencies")
_TESTS = ("if", "not")


# When each `then`, `else` or dependent schema applies, as a term on the value at its own position.
Guards = dict[Node, Term]


class Subschemas(NamedTuple):
    """The subschemas at a position: those that apply, those that may, and those that are only tested."""

    always: tuple[Node, ...]
    conditional: tuple[Node, ...] = ()
    condition_only: tuple[Node, ...] = ()


class Shape:
    """One variant of a place: a branch from each of its unions, and everything that applies with them."""

    def __init__(self, place: Subschemas, guards: Guards, term: Term, branch: Node | None, meaning: Meaning) -> None:
        self.always, self.conditional, self.condition_only = place
        self._guards, self._terms = guards, meaning.terms
        self.term, self.branch = term, branch
        self.outline = outline(term)
        self.named: dict[str, None] = {}  # Every name under `properties`.
        # Those that can have a value, each with its first declaration. `false` forbids a property.
        self.declared: dict[str, Node] = {}
        for node in self.always + self.conditional:
            for name in node.keywords.get("properties", ()):
                self.named[name] = None
                if name not in self.declared and meaning.of(child := node.child("properties", name)).may:
                    self.declared[name] = child

    def having(self, *keywords: str) -> list[tuple[Node, str]]:
        return [(node, keyword) for node in self.always for keyword in keywords if keyword in node.keywords]

    def conditions(self, name: str) -> list[Term | None]:
        """For each declaration of a property, the values that it speaks for. None: that is decided further out."""
        declaring = [node for node in self.always + self.conditional if name in node.keywords.get("properties", ())]
        return [TRUE if node in self.always else self._guards.get(node) for node in declaring]

    def declaring(self, name: str) -> Term:
        """The values in which the property may be a declared one."""
        return self._terms.any([TRUE if each is None else each for each in self.conditions(name)])

    def meets(self, other: "Shape") -> bool:
        """Whether the two may describe the same values, rather than different types or tags."""
        return not apart(self.outline, other.outline, optional_tags=True)


class Shapes:
    def __init__(self, meaning: Meaning) -> None:
        self.meaning, self.terms = meaning, meaning.terms
        self._variants: dict[Subschemas, list[Shape]] = {}

    def term(self, nodes: Iterable[Node]) -> Term:
        return self.terms.all([self.meaning.of(node) for node in nodes])

    def of(self, place: Subschemas) -> list[Shape]:
        """The variants of a place. Every value that fits the place fits one of them."""
        if place not in self._variants:
            shapes = self._split(place)
            self._variants[place] = [shape for shape in shapes if shape.term.may]
        return self._variants[place]

    def has_catch_all(self, shape: Shape) -> bool:
        """Whether the shape says anything about the values of members that it does not name."""
        rules = ("additionalProperties", "unevaluatedProperties")
        return self.term([c for node in shape.always + shape.conditional for c in node.children(rules)]) is not TRUE

    def _split(self, place: Subschemas) -> list[Shape]:
        shapes: list[Shape] = []
        stack: list[tuple[tuple[Node, ...], int, Node | None, bool]] = [(place.always, 0, None, False)]
        while stack:
            seeds, taken, branch, last = stack.pop()
            always = self._closure(seeds, ("allOf",))
            self.terms.budget.spend(4 * len(always))
            unions = [node.children((k,)) for node in always for k in _UNIONS if k in node.keywords][taken:]
            # One union is always split, however wide: that multiplies nothing.
            if unions and not last and (not taken or len(shapes) + len(stack) < MAX_VARIANTS):
                last = len(unions) > 1 and math.prod(map(len, unions)) > MAX_VARIANTS
                stack += [((*always, each), taken + 1, each, last) for each in reversed(unions[0])]
                continue
            conditional = [*place.conditional, *(each for union in unions for each in union)]
            unguarded = self._closure(conditional, ("allOf", *_UNIONS, *_CONDITIONAL))
            guards = {node: guard for node, guard in self._guards(always).items() if node not in unguarded}
            possible = (*unguarded, *guards)
            tests = [*place.condition_only, *(each for node in always + possible for each in node.children(_TESTS))]
            condition_only = self._closure(tests, ("allOf", *_UNIONS, *_CONDITIONAL, *_TESTS))
            shapes.append(
                Shape(Subschemas(always, possible, condition_only), guards, self.term(always), branch, self.meaning)
            )
            self.terms.budget.spend(len(shapes[-1].named) // 4)
        return shapes

    def _guards(self, always: tuple[Node, ...]) -> Guards:
        """All that the conditionals among these lead to, but for what can never apply."""
        guards: Guards = {}
        queue = [arm for node in always for arm in self._arms(node)]
        for arm, guard in queue:
            for node in self._closure([arm], ("allOf", *_UNIONS)) if guard is not FALSE else ():
                guards[node] = self.terms.any([guards.get(node, FALSE), guard])
                queue += [(inner, self.terms.all([guard, its])) for inner, its in self._arms(node)]
        return guards

    def _arms(self, node: Node) -> Iterator[tuple[Node, Term]]:
        for arm in node.children(_CONDITIONAL):
            if arm.pointer[:-1] != node.pointer:
                yield arm, self.terms.has(str(arm.pointer[-1]))
            elif "if" in node.keywords:
                test = self.meaning.of(node.child("if"))
                yield arm, test if arm.pointer[-1] == "then" else ~test

    def _closure(self, seeds: Iterable[Node], keywords: tuple[str, ...]) -> tuple[Node, ...]:
        """The seeds in their order, then all that they lead to."""
        found = dict.fromkeys(seeds)
        queue = list(found)
        for node in queue:
            self.terms.budget.spend(4)
            for each in node.targets() + node.children(keywords):
                if each not in found:
                    found[each] = None
                    queue.append(each)
        return tuple(found)


def counterparts(shape: Shape, siblings: list[Shape], others: list[Shape]) -> list[Shape]:
    """The variants on the other side that `shape` may have become. A tag counts only where there is a choice."""
    objects = [[each for each in side if each.term.may & OBJECT] for side in (siblings, others)]
    only = objects[1][0] if objects[0] == [shape] and len(objects[1]) == 1 else None
    return [other for other in others if other is only or other.meets(shape)]


def unchanged(old: Subschemas, new: Subschemas) -> bool:
    """Whether two places are written alike, so that nothing in or below them differs."""
    olds, news = old.always + old.conditional, new.always + new.conditional
    return len(old.always) == len(new.always) and len(olds) == len(news) and all(map(Node.written_like, olds, news))
