"""An edit is a difference in the text that may or may not matter. A search for an example says which."""

from typing import Literal, NamedTuple

from toolcrib.basics.json_values import Pointer
from toolcrib.compat.explain.sites import Pair, Site
from toolcrib.compat.explain.variants import Context
from toolcrib.compat.explain.wording import at, path_to
from toolcrib.compat.logic.terms import FALSE, Term, Terms
from toolcrib.compat.structure.shapes import Subschemas


class Edit(NamedTuple):
    site: Site
    rule: str
    message: str
    old_pointer: Pointer | None
    new_pointer: Pointer | None
    lost: Term = FALSE  # The values at the site that the edit may take away.
    gained: Term = FALSE
    # What it is if it breaks nothing; None makes it an addition only if some value shows that.
    otherwise: Literal["addition", "risky", "undecided"] | None = None
    if_breaking: str = ""  # The end of the message, if it does break something.
    removal: Term | None = None  # The old values that use a property which is no longer declared.
    vague: bool = False  # Whether the message needs the validator's reason to be of use.
    context: Context | None = None


def between(terms: Terms, pair: Pair, old: Term, new: Term) -> tuple[Term, Term]:
    """What is lost and gained when a pair of variants asserts `new` in place of `old`."""
    shared = terms.kinds(pair.old.term.may & pair.new.term.may)
    return terms.all([pair.old.term, shared, ~new]), terms.all([pair.new.term, shared, ~old])


def about(site: Site, text: str) -> str:
    return at(site.path, text)


def member(pair: Pair, name: str) -> str:
    return f"`{path_to(pair.site.path, name)}`"


def pointer_of(place: Subschemas) -> Pointer | None:
    return next((node.pointer for node in place.always + place.conditional), None)
