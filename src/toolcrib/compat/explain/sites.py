"""Line the two schemas up: each position in the value where they differ, with its variants paired."""

from dataclasses import dataclass, field
from typing import NamedTuple

from toolcrib.compat.explain.variants import Context, context_of, matched
from toolcrib.compat.explain.wording import path_to
from toolcrib.compat.logic.kinds import OBJECT
from toolcrib.compat.logic.terms import Lazy, Term, Terms
from toolcrib.compat.question import Question
from toolcrib.compat.structure.shapes import Shape, Subschemas, unchanged
from toolcrib.compat.structure.slots import Slot


@dataclass(eq=False)
class Site:
    """A position. A definition that is used in several is one site, named after the shortest way to it."""

    path: str
    old: Subschemas
    new: Subschemas
    pairs: list["Pair"] = field(default_factory=list)
    ways_in: list[tuple["Pair", Slot]] = field(default_factory=list)

    @property
    def context(self) -> Context | None:
        """The variant that leads here, if only one does."""
        contexts = {pair.context for pair, _ in self.ways_in}
        return contexts.pop() if len(contexts) == 1 else None


class Pair(NamedTuple):
    """An old variant and the new one most like it."""

    site: Site
    old: Shape
    new: Shape
    context: Context | None


def line_up(question: Question) -> list[Site]:
    """Every site that is not written alike on both sides, outermost first."""
    sites = [Site("", question.old.place, question.new.place)]
    known = {(sites[0].old, sites[0].new): sites[0]}
    for site in sites:
        site.pairs = _pairs(question, site)
        for pair in site.pairs:
            kinds = pair.old.term.may & pair.new.term.may
            shared = map(question.slots.named, _shared_names(question, pair) if kinds & OBJECT else ())
            for slot in [*shared, *question.slots.unnamed([pair.old, pair.new], kinds)]:
                question.budget.spend(4)
                old, new = slot.place(pair.old), slot.place(pair.new)
                if unchanged(old, new):
                    continue
                if (old, new) not in known:
                    known[old, new] = Site(path_to(site.path, slot.label), old, new)
                    sites.append(known[old, new])
                known[old, new].ways_in.append((pair, slot))
    return sites


def reaching(terms: Terms, target: Site, goal: Term, in_old: bool) -> Term:
    """The whole values in which some part at `target`, under the old or the new schema, fits `goal`."""
    onward: dict[Site, list[tuple[Pair, Slot, Site]]] = {target: []}
    above = [target]
    for site in above:
        for pair, slot in site.ways_in:
            terms.budget.spend()
            if pair.site not in onward:
                above.append(pair.site)
            onward.setdefault(pair.site, []).append((pair, slot, site))
    built: dict[Site, Term] = {}

    def below(site: Site) -> Term:
        if site not in built:
            built[site] = Lazy(lambda: built[site])  # For a schema that contains itself.
            ways = [goal] if site is target else []
            for pair, slot, child in onward[site]:
                ways.append(terms.all([(pair.old if in_old else pair.new).term, slot.some(below(child))]))
            built[site] = terms.any(ways)
        return built[site]

    return below(next(site for site in above if not site.path))


def _pairs(question: Question, site: Site) -> list[Pair]:
    olds, news = question.shapes.of(site.old), question.shapes.of(site.new)
    pairs = matched(olds, news, question.budget)
    return [Pair(site, old, new, context_of(old, new, olds, news) or site.context) for old, new in pairs]


def _shared_names(question: Question, pair: Pair) -> list[str]:
    """The properties that both declare, those that one forbids and neither declares, and a map's entries made one."""
    old, new = pair.old, pair.new

    def had_members(name: str) -> bool:
        place = question.slots.named(name).place(old)
        return bool(place.always) and any(shape.declared for shape in question.shapes.of(place))

    return [
        name
        for name in new.named | old.named
        if (name in old.declared) == (name in new.declared) or (name not in old.named and had_members(name))
    ]
