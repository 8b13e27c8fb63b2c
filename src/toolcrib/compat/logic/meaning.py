"""What each keyword asserts, as a term."""

from itertools import combinations

from toolcrib.compat.logic import kinds
from toolcrib.compat.logic.kinds import ARRAY, NUMBER, OBJECT, STRING, exact
from toolcrib.compat.logic.outline import apart, outline
from toolcrib.compat.logic.terms import FALSE, TRUE, Lazy, Minimum, Multiple, Pattern, Repeats, Term, Terms
from toolcrib.compat.logic.unevaluated import unevaluated
from toolcrib.compat.schema.document import Node
from toolcrib.compat.schema.walk import APPLICATORS, WORDING

_SIZES = {"Length": STRING, "Items": ARRAY, "Properties": OBJECT}
# Past this many branches, looking at every pair costs more than it saves.
_MAX_PAIRED = 400


class Meaning:
    """Turns the nodes of any number of documents into terms from one table."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._whole: dict[Node, Term] = {}
        self._facets: dict[Node, dict[str, Term]] = {}
        self._endless: dict[Node, bool] = {}

    def of(self, node: Node) -> Term:
        if node not in self._whole:
            self._whole[node] = FALSE if node.schema is False else self.terms.all(self.facets(node).values())
        return self._whole[node]

    def facets(self, node: Node) -> dict[str, Term]:
        """What each keyword of a node asserts. One that only qualifies another is counted with that one."""
        if node not in self._facets:
            self.terms.budget.spend(len(node.keywords))
            facets = {}
            for keyword in node.keywords:
                if keyword not in WORDING and (term := self._keyword(node, keyword)) is not TRUE:
                    facets[keyword] = term
            self._facets[node] = facets
        return self._facets[node]

    def part(self, node: Node) -> Term:
        """The term for a member or item. Every loop of references passes through one, so it is cut here."""
        if node.document.has_references and self._is_endless(node):
            return self.terms.make(Lazy, lambda: self.of(node), key=node)
        return self.of(node)

    def named(self, node: Node) -> Term:
        """The names that a node's `properties` and `patternProperties` speak for."""
        patterns = [self.terms.make(Pattern, text) for text in node.keywords.get("patternProperties", ())]
        return self.terms.any([self.terms.values(node.keywords.get("properties", ())), *patterns])

    def _is_endless(self, node: Node) -> bool:
        if node not in self._endless:
            self._endless[node] = True  # Whatever finds this answer while it stands is on a loop.
            below = node.targets() + node.children(APPLICATORS)
            self._endless[node] = True in [self._is_endless(each) for each in below]
        return self._endless[node]

    def _keyword(self, node: Node, keyword: str) -> Term:
        terms, value = self.terms, node.keywords[keyword]
        match keyword:
            case "type":
                listed = [value] if isinstance(value, str) else value
                return terms.kinds(kinds.union(kinds.BY_NAME[name] for name in listed))
            case "default" | "format" | "$schema":
                return TRUE
            case "enum" | "const":
                return terms.values(value if keyword == "enum" else [value])
            case "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum":
                return terms.when(NUMBER, self._bound(node, keyword))
            case "multipleOf":
                return terms.when(NUMBER, terms.make(Multiple, exact(value)))
            case "minLength" | "minItems" | "minProperties":
                return terms.when(kind := _SIZES[keyword[3:]], terms.size(kind, int(value)))
            case "maxLength" | "maxItems" | "maxProperties":
                return terms.when(kind := _SIZES[keyword[3:]], ~terms.size(kind, int(value) + 1))
            case "pattern":
                return terms.when(STRING, terms.make(Pattern, value))
            case "$ref" | "$dynamicRef" | "$recursiveRef":
                return self.of(node.target(keyword))
            case "allOf" | "anyOf" | "oneOf":
                combine = {"allOf": terms.all, "anyOf": terms.any, "oneOf": self._one}[keyword]
                return combine([self.of(branch) for branch in node.children((keyword,))])
            case "not":
                return ~self.of(node.child("not"))
            case "if":
                arms = [self.of(node.child(k)) if k in node.keywords else TRUE for k in ("if", "then", "else")]
                return terms.branch(*arms)
            case "unevaluatedProperties" | "unevaluatedItems":
                return unevaluated(self, node, keyword)
        # One `When` for each assertion, so that those which two schemas share cancel one by one.
        on_objects = [terms.when(OBJECT, each) for each in self._on_objects(node, keyword)]
        return terms.all(on_objects or [terms.when(ARRAY, each) for each in self._on_arrays(node, keyword)])

    def _bound(self, node: Node, keyword: str) -> Term:
        value, exclusive = node.keywords[keyword], keyword.startswith("exclusive")
        if node.draft == 4:
            if exclusive:
                return TRUE
            exclusive = node.keywords.get(f"exclusive{keyword.title()}", False)
        if keyword.endswith("inimum"):
            return self.terms.make(Minimum, exact(value), exclusive)
        return ~self.terms.make(Minimum, exact(value), not exclusive)

    def _on_objects(self, node: Node, keyword: str) -> list[Term]:
        terms, value = self.terms, node.keywords[keyword]
        match keyword:
            case "required":
                return [terms.has(name) for name in value]
            case "properties":
                return [~terms.has(name, ~self.part(node.child(keyword, name))) for name in value]
            case "patternProperties":
                return [~terms.member(terms.make(Pattern, p), ~self.part(node.child(keyword, p))) for p in value]
            case "additionalProperties":
                return [~terms.member(~self.named(node), ~self.part(node.child(keyword)))]
            case "propertyNames":
                return [~terms.member(~self.part(node.child(keyword)), TRUE)]
            case "dependentRequired" | "dependentSchemas" | "dependencies":
                return [terms.any([~terms.has(name), self._dependency(node, keyword, name)]) for name in value]
        return []

    def _dependency(self, node: Node, keyword: str, name: str) -> Term:
        needs = node.keywords[keyword][name]
        if isinstance(needs, list):
            return self.terms.all([self.terms.has(other) for other in needs])
        return self.of(node.child(keyword, name))

    def _on_arrays(self, node: Node, keyword: str) -> list[Term]:
        terms = self.terms
        match keyword:
            case "items" | "prefixItems" | "additionalItems":
                first, rest = node.item_schemas()
                if rest and rest.pointer[-1] == keyword:
                    return [~terms.count(len(first), None, ~self.part(rest))]
                if keyword != "additionalItems":
                    return [~terms.count(at, at + 1, ~self.part(item)) for at, item in enumerate(first)]
            case "uniqueItems" if node.keywords[keyword]:
                return [~terms.make(Repeats)]
            case "contains":
                item, most = self.part(node.child(keyword)), node.keywords.get("maxContains")
                enough = terms.count(0, None, item, int(node.keywords.get("minContains", 1)))
                return [enough] if most is None else [enough, ~terms.count(0, None, item, int(most) + 1)]
        return []

    def _one(self, branches: list[Term]) -> Term:
        """Exactly one branch: any, if they cannot overlap; else one of a half and none of the other."""
        terms = self.terms
        if len(branches) <= _MAX_PAIRED:
            terms.budget.spend(len(branches) ** 2 // 8)
            if all(apart(a, b) for a, b in combinations(map(outline, branches), 2)):
                return terms.any(branches)
        left, right = branches[: len(branches) // 2], branches[len(branches) // 2 :]
        return terms.any(
            [terms.all([self._one(left), ~terms.any(right)]), terms.all([self._one(right), ~terms.any(left)])]
        )
