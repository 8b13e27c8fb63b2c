"""Match patterns within a budget."""

from toolcrib.basics.json_values import brief
from toolcrib.compat.budget import Budget, Stuck
from toolcrib.compat.regex.automaton import Automaton
from toolcrib.compat.regex.engine import compiled, cost, gave_up
from toolcrib.compat.regex.spelling import for_engine


class Matcher:
    """Keeps the automata of one comparison. A longer memory would make step counts depend on history."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._automata: dict[tuple[str, bool], Automaton] = {}

    def automaton(self, pattern: str, generous: bool) -> Automaton:
        if (pattern, generous) not in self._automata:
            automaton = self._automata[pattern, generous] = Automaton(pattern, generous, self._budget)
            if automaton.exact:
                self._automata[pattern, not generous] = automaton
        return self._automata[pattern, generous]

    def matches(self, pattern: str, text: str) -> bool:
        automaton = self.automaton(pattern, generous=True)
        possible = automaton.matches(text)
        if automaton.exact or not possible:
            return possible
        self._budget.spend(cost(pattern, text))
        engine = compiled(for_engine(pattern))
        errors = list(engine.iter_errors(text)) if engine else None
        if errors is None or any(map(gave_up, errors)):
            raise Stuck(f"the pattern {brief(pattern)} is too costly to match")
        return not errors
