"""The default reading's one exemption, as a term: the inputs that an old caller is assumed to have sent.

A caller never sent a key that the old object does not mention and the new one declares, unless the old
object has a catch-all or is a nested free-form map. The term stands beside the old schema instead of
being edited into it, since an edit would mean the opposite under `not` or `oneOf`, and would reach every
user of a shared definition.
"""

from toolcrib.compat.logic.kinds import ARRAY, OBJECT
from toolcrib.compat.logic.terms import TRUE, Lazy, Term
from toolcrib.compat.schema.document import Node
from toolcrib.compat.structure.shapes import Shape, Shapes, Subschemas, counterparts, unchanged
from toolcrib.compat.structure.slots import Slots

_NAMING = ("properties", "required", "dependentRequired", "dependentSchemas", "dependencies")


class Exemption:
    def __init__(self, shapes: Shapes, slots: Slots) -> None:
        self._shapes, self._slots, self._terms = shapes, slots, shapes.terms
        self._known: dict[tuple[Subschemas, tuple[Subschemas, ...], bool], Term] = {}

    def plausible(self, old: Subschemas, new: tuple[Subschemas, ...], root: bool = False) -> Term:
        """The values that use no exempt key, read as some variant of `old` that they fit."""
        key = (old, new, root)
        if key not in self._known:
            if len(new) == 1 and unchanged(old, new[0]):
                return TRUE
            self._known[key] = Lazy(lambda: self._known[key])  # For a schema that contains itself.
            variants = self._shapes.of(old)
            successors = [shape for place in new for shape in self._shapes.of(place)]
            limits = [self._variant(shape, variants, successors, root) for shape in variants]
            if len(limits) == 1 or all(limit is TRUE for limit in limits):
                self._known[key] = self._terms.all(limits)
            else:
                pairs = zip(variants, limits, strict=True)
                self._known[key] = self._terms.any([self._terms.all([s.term, limit]) for s, limit in pairs])
        return self._known[key]

    def _variant(self, old: Shape, siblings: list[Shape], successors: list[Shape], root: bool) -> Term:
        if not old.term.may & (OBJECT | ARRAY) or _lists_whole_values(old):
            return TRUE
        self._terms.budget.spend((len(siblings) + len(successors)) // 2)
        successors = counterparts(old, siblings, successors)
        # A key that an overlapping variant mentions is one that callers knew of.
        overlapping = [shape for shape in siblings if shape is not old and shape.meets(old)]
        names = dict.fromkeys(name for shape in [old, *successors] for name in shape.named)
        banned, slots = [], list(self._slots.unnamed([old, *successors], old.term.may))
        exempts = (root or old.named) and not self._shapes.has_catch_all(old)
        for name in names:
            if exempts and name not in old.named and not self._mentioned(name, [old, *overlapping]):
                banned.append(self._terms.has(name))
            else:
                slots.append(self._slots.named(name))
        for slot in slots:
            self._terms.budget.spend(2 * (1 + len(overlapping) + len(successors)))
            place = slot.place(old)
            if (place.always or place.conditional) and self._shapes.term(place.always).may & (OBJECT | ARRAY):
                known = [node for shape in overlapping for nodes in slot.place(shape) for node in nodes]
                place = place._replace(condition_only=tuple(dict.fromkeys([*place.condition_only, *known])))
                following = tuple(dict.fromkeys([slot.place(shape) for shape in successors]))
                banned.append(slot.some(~self.plausible(place, following)))
        return ~self._terms.any(banned)

    def _mentioned(self, name: str, shapes: list[Shape]) -> bool:
        nodes = [node for shape in shapes for node in shape.always + shape.conditional + shape.condition_only]
        self._terms.budget.spend(len(nodes))
        return any(self._mentions(node, name) for node in nodes)

    def _mentions(self, node: Node, name: str) -> bool:
        keywords = node.keywords
        lists = [keywords[keyword] for keyword in _NAMING if keyword in keywords]
        for keyword in ("dependentRequired", "dependencies"):
            lists += [needs for needs in keywords.get(keyword, {}).values() if isinstance(needs, list)]
        for names in node.children(("propertyNames",)):
            variants = self._shapes.of(Subschemas((names,)))
            lists += [[value for _, value in shape.outline.scalars or ()] for shape in variants]
        matched = (self._slots.matcher.matches(p, name) for p in keywords.get("patternProperties", ()))
        return any(name in names for names in lists) or any(matched)


def _lists_whole_values(shape: Shape) -> bool:
    """An `enum` or `const` spells out every key of every value, so nothing in it is exempt."""
    return bool(shape.having("enum", "const"))
