"""Objects: the required members, a member for each "some member..." demand, and as many more as are needed.

Names that no atom mentions differ only in which name terms they fit, so one fresh name from each such
region stands for all of it, and trying those beside the mentioned names tries everything.
"""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

from toolcrib.compat.budget import Stuck
from toolcrib.compat.logic.kinds import STRING
from toolcrib.compat.logic.terms import TRUE, Has, Member, Term
from toolcrib.compat.solver.cases import Case, Found

if TYPE_CHECKING:
    from toolcrib.compat.solver.search import Search

MAX_MEMBERS = 10_000
_FRESH = "extra"

# The names in the object, each with all that its value must fit.
_Plan: TypeAlias = dict[str, Term]


def build_object(search: "Search", case: Case) -> Found | None:
    builder, stuck = _Builder(search, case), None
    plan = {each.name: builder.rule(each.name) for each in case.asserted(Has)}
    # The latest atoms are the likeliest to be impossible.
    for term in reversed(plan.values()):
        if not search.possible(term):
            return None
    for placed in builder.place(plan, case.asserted(Member)):
        try:
            if (filled := builder.fill(placed)) is not None:
                members, size = {}, 1
                for name, term in filled.items():
                    if not (found := search.find(term)):
                        break
                    members[name], size = found.value, size + found.size
                else:
                    return Found(members, size)
        except Stuck as reason:
            stuck = stuck or reason
    if stuck:
        raise stuck
    return None


class _Builder:
    def __init__(self, search: "Search", case: Case) -> None:
        self.search, self.terms = search, search.terms
        self.least, self.most = case.sizes()
        self.banned = case.denied(Member)
        self.tests = list(dict.fromkeys(each.name for each in self.banned + case.asserted(Member)))
        self.named: dict[str, list[Term]] = {}
        for each in case.denied(Has):
            self.named.setdefault(each.name, []).append(~each.value)
        for each in case.asserted(Has):
            self.named.setdefault(each.name, []).append(each.value)

    def rule(self, name: str) -> Term:
        """What the value under a name must fit."""
        general = [~each.value for each in self.banned if self.search.fits(each.name, name)]
        return self.terms.all(self.named.get(name, []) + general)

    def place(self, plan: _Plan, demands: list[Member]) -> Iterator[_Plan]:
        """Every way to meet the demands."""
        if max(len(plan), self.least) > self.most:
            return
        if not demands:
            yield plan
            return
        for name in self._names(plan, demands[0]):
            term = self.terms.all([plan.get(name) or self.rule(name), demands[0].value])
            if self.search.possible(term):
                yield from self.place(plan | {name: term}, demands[1:])

    def fill(self, plan: _Plan) -> _Plan | None:
        """The plan with enough members, or None if there are not enough to be had."""
        if len(plan) >= self.least:
            return plan
        plan = dict(plan)
        for name in self.named:
            if len(plan) < self.least and name not in plan and self.search.possible(term := self.rule(name)):
                plan[name] = term
        for region, sample in self._regions(self._unused(plan), TRUE, self.tests):
            if len(plan) < self.least and self.search.possible(term := self.rule(sample)):
                names = islice(self.search.distinct(region), min(self.least - len(plan), MAX_MEMBERS + 1))
                plan |= dict.fromkeys(names, term)
            if len(plan) > MAX_MEMBERS:
                raise Stuck(f"an example would need {self.least:,} properties")
            if len(plan) >= self.least:
                break
        return plan if len(plan) >= self.least else None

    def _names(self, plan: _Plan, demand: Member) -> Iterator[str]:
        yield from (name for name in plan | self.named if self.search.fits(demand.name, name))
        names = self.terms.all([self._unused(plan), demand.name])
        value = self._under(demand.name, demand.value)
        others = [test for test in self.tests if test is not demand.name]
        yield from (name for _, name in self._regions(names, value, others))

    def _unused(self, plan: _Plan) -> Term:
        return self.terms.all([self.terms.kinds(STRING), ~self.terms.values([*plan, *self.named])])

    def _under(self, test: Term, value: Term) -> Term:
        """What is left of `value` for the names that pass a test."""
        return self.terms.all([value, *(~each.value for each in self.banned if each.name is test)])

    def _regions(self, names: Term, value: Term, tests: list[Term]) -> Iterator[tuple[Term, str]]:
        """The parts into which the tests cut some names, where `value` is possible, each with one name."""
        if not self.search.possible(value) or not (found := self.search.find(names)):
            return
        if not tests:
            yield names, _FRESH if self.search.fits(names, _FRESH) else found.value
            return
        yield from self._regions(self.terms.all([names, ~tests[0]]), value, tests[1:])
        yield from self._regions(self.terms.all([names, tests[0]]), self._under(tests[0], value), tests[1:])
