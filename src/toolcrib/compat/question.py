"""Two schemas side by side, and the values that tell them apart."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from toolcrib.basics.json_values import Schema
from toolcrib.compat.budget import Budget, Undecided
from toolcrib.compat.logic.meaning import Meaning
from toolcrib.compat.logic.terms import TRUE, Term, Terms
from toolcrib.compat.result import Side
from toolcrib.compat.schema.document import SchemaDocument
from toolcrib.compat.schema.validator import Validator
from toolcrib.compat.solver.cases import Found
from toolcrib.compat.solver.polish import polished, suggestions
from toolcrib.compat.solver.search import Search
from toolcrib.compat.structure.exemption import Exemption
from toolcrib.compat.structure.shapes import Shapes, Subschemas
from toolcrib.compat.structure.slots import Slots


class Version:
    """One of the two schemas."""

    def __init__(self, schema: Schema, meaning: Meaning) -> None:
        self.document = SchemaDocument(schema)
        self.place = Subschemas((self.document.root,))
        self.validator = Validator(self.document.root)
        self._meaning = meaning

    @property
    def term(self) -> Term:
        return self._meaning.of(self.document.root)


class Question:
    """Is every value of `source` one of `target`? Inputs go from old to new, and outputs from new to old."""

    def __init__(self, old: Schema, new: Schema, side: Side, strict: bool, budget: Budget) -> None:
        self.side, self.strict, self.budget = side, strict, budget
        self.terms = Terms(budget)
        self.meaning = Meaning(self.terms)
        self.old, self.new = Version(old, self.meaning), Version(new, self.meaning)
        self.source, self.target = (self.old, self.new) if side == "input" else (self.new, self.old)
        self.search = Search(self.terms, self._suggested_strings)
        self.shapes = Shapes(self.meaning)
        self.slots = Slots(self.terms, self.search.matcher)

    @cached_property
    def breaks(self) -> Term:
        """The values that prove a break."""
        if self.source.term is self.target.term:
            return ~TRUE
        plausible = TRUE
        if self.side == "input" and not self.strict:
            plausible = Exemption(self.shapes, self.slots).plausible(self.old.place, (self.new.place,), root=True)
        return self.terms.all([self.source.term, plausible, ~self.target.term])

    @cached_property
    def gains(self) -> Term:
        """The values that differ in the harmless direction."""
        return self.terms.all([self.target.term, ~self.source.term])

    def example(self, goal: Term, accepted_by: Version, refused_by: Version | None = None) -> Found | None:
        """A confirmed value that fits `goal`, or None if there is none. Raises Undecided."""
        found = self.search.find(goal)
        return found and self.confirmed(found, goal, accepted_by, refused_by)

    def confirmed(self, found: Found, goal: Term, accepted_by: Version, refused_by: Version | None) -> Found:
        """The value made presentable, once a validator has agreed about it. Raises Undecided."""
        value = found.value
        with suppress(Undecided):
            value = polished(value, goal, accepted_by.document.root, self.search, self.shapes, self.slots)
        if not accepted_by.validator.accepts(value) or (refused_by and refused_by.validator.accepts(value)):
            raise Undecided("the validator does not confirm the example that was found")
        # The search shares equal parts between values; the caller gets a value of its own.
        return Found(json.loads(json.dumps(value)))

    def _suggested_strings(self) -> Iterator[str]:
        for document in (self.source.document, self.target.document):
            for pointer, _ in document.subschemas:
                yield from (hint for hint in suggestions(document.node(pointer)) if isinstance(hint, str))
