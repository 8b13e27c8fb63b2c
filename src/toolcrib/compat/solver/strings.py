"""Strings: the patterns of a case run side by side, over one character from each class they tell apart."""

import string
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

from toolcrib.basics.json_values import brief
from toolcrib.compat.budget import Stuck
from toolcrib.compat.logic.kinds import STRING
from toolcrib.compat.logic.terms import Pattern, Values
from toolcrib.compat.regex import charsets
from toolcrib.compat.regex.automaton import Automaton, State
from toolcrib.compat.solver.cases import Case, Found
from toolcrib.compat.solver.paths import shortest

if TYPE_CHECKING:
    from toolcrib.compat.solver.search import Search

MAX_LENGTH = 2**21
SAMPLE = "example"
_GUESSES = 24
_FAVOURITES = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "-_." + string.punctuation + " é\n"
# Engines differ on a last newline and on what lies outside ASCII, so examples avoid both where they can.
_PLAIN = ("^[ -~]+$", "^[ -~]*$", r"^[ -~\n]*[ -~]$")

# An automaton, and whether it is to accept.
_Demand: TypeAlias = tuple[Automaton, bool]
# The text so far while it may still become an excluded string, and the state of each automaton.
_Progress: TypeAlias = tuple[str | None, tuple[State, ...]]


def build_string(search: "Search", case: Case) -> Found | None:
    least, most = case.sizes()
    excluded = {text for each in case.denied(Values) for kind, text in each.scalars if kind == STRING}
    search.budget.spend(len(excluded) // 4)
    patterns = [(each.text, True) for each in case.asserted(Pattern)]
    patterns += [(each.text, False) for each in case.denied(Pattern)]
    if not patterns and max(least, 1) <= min(most, MAX_LENGTH):
        search.budget.spend(least // 64)
        if least <= len(SAMPLE) <= most and SAMPLE not in excluded:
            return _sized(SAMPLE)
        for letter in string.ascii_lowercase:
            if (text := letter * max(least, 1)) not in excluded:
                return _sized(text)
    # Each automaton errs towards what is wanted of it, so no string is missed; one that is found is checked.
    demands = [(search.matcher.automaton(pattern, generous=wanted), wanted) for pattern, wanted in patterns]
    for guess in range(_GUESSES):
        found = _plainest(search, demands, excluded, (least, most))
        if found is None:
            return None
        for text in chain([found], () if guess else search.hints()):
            if all(search.fits(atom, text) for atom in case.atoms):
                return _sized(text)
        excluded.add(found)
    culprit = next(pattern for (pattern, _), (each, _) in zip(patterns, demands, strict=True) if not each.exact)
    raise Stuck(f"the pattern {brief(culprit)} has a back-reference, flags, a huge count or foreign syntax")


def _sized(text: str) -> Found:
    return Found(text, 1 + len(text) // 16)


def _plainest(search: "Search", demands: list[_Demand], excluded: set[str], sizes: tuple[int, float]) -> str | None:
    text = _shortest(search, demands, excluded, sizes)
    if text is not None and not (text and text.isascii() and text.isprintable()):
        for pattern in _PLAIN:
            plain = (search.matcher.automaton(pattern, generous=True), True)
            if (better := _shortest(search, [*demands, plain], excluded, sizes)) is not None:
                return better
    return text


def _shortest(search: "Search", demands: list[_Demand], excluded: set[str], sizes: tuple[int, float]) -> str | None:
    search.budget.spend(sum(len(text) * (1 + len(text) // 64) for text in excluded))
    beginnings = {text[:end] for text in excluded for end in range(len(text) + 1)}
    classes = _classes(search, demands, set("".join(excluded)))

    def moves(progress: _Progress) -> Iterator[tuple[str, _Progress]]:
        text, states = progress
        for characters in classes:
            search.budget.spend(1 + len(demands))
            moved = []
            for (automaton, wanted), state in zip(demands, states, strict=True):
                moved.append(automaton.move(state, ord(characters[0])))
                if automaton.settled(moved[-1]) is (not wanted):
                    break
            else:
                for character in characters:
                    longer = text + character if text is not None and text + character in beginnings else None
                    yield character, (longer, tuple(moved))
                    if longer is None:
                        break

    def accepts(progress: _Progress) -> bool:
        answers = (each.accepts(at) == wanted for (each, wanted), at in zip(demands, progress[1], strict=True))
        return progress[0] not in excluded and all(answers)

    start: _Progress = ("", tuple(automaton.start for automaton, _ in demands))
    path = shortest(start, moves, accepts, sizes, MAX_LENGTH, search.budget)
    return None if path is None else "".join(path)


def _classes(search: "Search", demands: list[_Demand], special: set[str]) -> list[list[str]]:
    """The characters that no pattern tells apart: of each class, all the special ones and an ordinary one."""
    sets = list(dict.fromkeys(ranges for automaton, _ in demands for ranges in automaton.charsets))
    edges = {0, charsets.SURROGATES.stop}
    edges |= {edge for ranges in sets for low, high in ranges for edge in (low, high + 1)}
    edges |= {ord(character) + step for character in special for step in (0, 1)}
    others = [chr(code) for code in sorted(edges) if code <= charsets.LAST and code not in charsets.SURROGATES]
    search.budget.spend((len(others) + len(_FAVOURITES)) * (1 + len(sets)) // 4)
    classes: dict[tuple[bool, ...], list[str]] = {}
    for character in dict.fromkeys([*_FAVOURITES, *others]):
        members = classes.setdefault(tuple([charsets.contains(each, ord(character)) for each in sets]), [])
        if not members or members[-1] in special:
            members.append(character)
    return list(classes.values())
