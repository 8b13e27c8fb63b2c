"""Python's jsonschema as a second validator for examples. It is slow to import, and its work has no limit."""

import re
from functools import lru_cache

from toolcrib.basics.json_values import Json
from toolcrib.compat.regex.syntax import PatternError, parse_structure
from toolcrib.compat.regex.tree import backtracking_paths, size
from toolcrib.compat.schema.document import METASCHEMAS, SchemaNode
from toolcrib.compat.schema.workload import Costs, is_cheap

_MAX_VISITS = 5_000
# How many characters `re` reads in the time that jsonschema takes to visit one subschema.
_READS_PER_VISIT = 1_000
# Python parses these sets differently from ECMA-262, or prints a warning about them.
_AMBIGUOUS = re.compile(r"\[\^?\]|\[\[|--|&&|~~|\|\|")


def accepts(root: SchemaNode, value: Json) -> bool | None:
    """Whether jsonschema finds the value valid, or None if it might take long or cannot read the schema."""
    if not is_cheap(root, value, _COSTS, _MAX_VISITS):
        return None

    from jsonschema.validators import validator_for
    from referencing import Registry

    try:
        # With a registry of its own, jsonschema fetches no reference.
        return validator_for({"$schema": METASCHEMAS[root.draft]})(root.schema, registry=Registry()).is_valid(value)
    except Exception:  # It has no one error for this: `\p{L}` gives re.error, and a huge number OverflowError.
        return None


@lru_cache(maxsize=1024)
def _match_cost(pattern: str, length: int) -> int:
    """An upper bound, in visits, on `re.search`: every path through the pattern, from every start."""
    try:
        tree = parse_structure(pattern)
    except PatternError:
        return _MAX_VISITS
    if _AMBIGUOUS.search(pattern):
        return _MAX_VISITS
    return (length + 1) * backtracking_paths(tree, length) * (length + size(tree)) // _READS_PER_VISIT


_COSTS = Costs(lambda pattern, text: _match_cost(pattern, len(text)), lambda visits: min(visits, _MAX_VISITS) ** 2)
