"""How much work jsonschema-rs may do on a value. It takes no budget, so that is worked out beforehand."""

from toolcrib.basics.json_values import Json
from toolcrib.compat.budget import Undecided
from toolcrib.compat.regex import engine
from toolcrib.compat.schema.document import Node
from toolcrib.compat.schema.walk import IN_PLACE, ON_ITEMS, REFERENCES

MAX_VISITS = 300_000
_UNNAMED = ("patternProperties", "additionalProperties", "unevaluatedProperties")
_CAN_BE_SLOW = frozenset({"pattern", "patternProperties", "unevaluatedProperties", "unevaluatedItems", *REFERENCES})
_FEW = 500


def patterns_met(node: Node, value: Json) -> frozenset[str]:
    """Each `pattern` that validation may try on the value. Raises Undecided if validation may take long."""
    count = _Count()
    if not _is_light(node, value) and count.visits(node, value) > MAX_VISITS:
        raise Undecided("checking the value against the schema would take too long")
    return frozenset(count.patterns)


def _is_light(node: Node, value: Json) -> bool:
    """A rougher and quicker bound: without those keywords, a subschema meets each part of the value at most once."""
    if not _CAN_BE_SLOW.isdisjoint(node.document.keywords) or len(node.document.subschemas) > _FEW:
        return False
    parts = [value]
    for part in parts:
        parts += part.values() if isinstance(part, dict) else part if isinstance(part, list | tuple) else ()
        if len(parts) > _FEW:
            return False
    return True


class _Count:
    def __init__(self) -> None:
        self.patterns: set[str] = set()
        self._known: dict[tuple[Node, int], int] = {}

    def visits(self, node: Node, value: Json) -> int:
        """An upper bound on the pairs of subschema and value that a validator without a memory looks at."""
        if (node, id(value)) not in self._known:
            total = 1 + len(node.keywords.get("enum", ())) // 100 + self._matching(node, value)
            beside = node.targets() + node.children(IN_PLACE)
            for other, part in [*((each, value) for each in beside), *_below(node, value)]:
                if (total := total + self.visits(other, part)) > MAX_VISITS:
                    break
            # To learn what was evaluated, the validator runs the subschemas beside the keyword again.
            looks_again = beside and not node.keywords.keys().isdisjoint(("unevaluatedProperties", "unevaluatedItems"))
            self._known[node, id(value)] = total * 3 if looks_again else total
        return self._known[node, id(value)]

    def _matching(self, node: Node, value: Json) -> int:
        if isinstance(value, str) and "pattern" in node.keywords:
            self.patterns.add(node.keywords["pattern"])
            return engine.cost(node.keywords["pattern"], value)
        patterns = node.keywords.get("patternProperties", ()) if isinstance(value, dict) else ()
        return sum(engine.cost(pattern, str(name)) for pattern in patterns for name in value)


def _below(node: Node, value: Json) -> list[tuple[Node, Json]]:
    """The parts of a value, each with every subschema that may judge it."""
    if isinstance(value, dict):
        named = node.keywords.get("properties", ())
        return [
            *((node.child("properties", name), part) for name, part in value.items() if name in named),
            *((child, part) for child in node.children(_UNNAMED) for part in value.values()),
            *((child, name) for child in node.children(("propertyNames",)) for name in value),
        ]
    if isinstance(value, list | tuple):
        general = [child for child in node.children(ON_ITEMS) if isinstance(child.pointer[-1], str)]
        return [*zip(node.item_schemas()[0], value, strict=False), *((c, part) for c in general for part in value)]
    return []
