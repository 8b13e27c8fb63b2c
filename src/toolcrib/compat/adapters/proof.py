"""Prove that a bridge carries every value across, or find one that it does not."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from toolcrib.basics.json_values import Json, Pointer
from toolcrib.compat.adapters.bridge import Bridge, CallBridge, Obstacle
from toolcrib.compat.adapters.search import BridgeSearch
from toolcrib.compat.adapters.steps import AdapterStep, Default, Drop, Rename, destination, leads_to, origins
from toolcrib.compat.budget import Undecided
from toolcrib.compat.logic.terms import Term
from toolcrib.compat.schema import second_opinion


class Gap(NamedTuple):
    """Why a bridge is not proved. If `shown`, the bridge itself has met these obstacles in `example`."""

    obstacles: tuple[Obstacle, ...]
    shown: bool = False
    example: Json = None


def call_gap(bridge: CallBridge, strict: bool) -> Gap | None:
    """None if it is proved that every call becomes one that the target accepts, and none loses a parameter."""
    return _first_gap(bridge, strict, _unfit, _losing)


def parameter_gap(bridge: CallBridge, strict: bool) -> Gap | None:
    """The second half of `call_gap`, for schemas that are known to be compatible."""
    return _first_gap(bridge, strict, _losing)


def result_gap(bridge: Bridge, strict: bool) -> Gap | None:
    """None if it is proved that every result of the source becomes one that the target allows.

    In the default reading, each property that the target declares must also still have a way to be there.
    """
    gap = _first_gap(bridge, strict, _unfit)
    return gap if gap or strict else _guarded(lambda: _missing_property(BridgeSearch(bridge, strict)))


def _first_gap(bridge: Bridge, strict: bool, *goals: Callable[[BridgeSearch], Term]) -> Gap | None:
    search = BridgeSearch(bridge, strict)
    unshown = None
    for goal in goals:
        gap = _guarded(partial(_confirmed, search, goal))
        if gap and gap.shown:
            return gap
        unshown = unshown or gap
    return unshown


def _guarded(find: Callable[[], Gap | None]) -> Gap | None:
    try:
        return find()
    except Undecided as reason:
        return Gap((Obstacle("undecided", (), str(reason)),))
    except RecursionError:
        return Gap((Obstacle("undecided", (), "the schemas nest too deeply"),))


def _unfit(search: BridgeSearch) -> Term:
    bridge = search.bridge
    failing = search.preimages.failing(bridge.steps, ~search.fitting(bridge.target))
    return search.terms.all([search.sent, failing, _not_retired_already(search)])


def _losing(search: BridgeSearch) -> Term:
    bridge, terms, losses = search.bridge, search.terms, search.losses
    assert isinstance(bridge, CallBridge)
    retired = [losses.ignored_at(bridge.target, path) for path in _known_paths(bridge) if bridge.is_retired_path(path)]
    losing = search.preimages.through(bridge.steps, terms.any([losses.lost(bridge.steps), *retired]))
    return terms.all([search.sent, losing, _not_retired_already(search)])


def _not_retired_already(search: BridgeSearch) -> Term:
    """The calls that use no parameter retired before the source. The others are refused with or without a bridge."""
    bridge = search.bridge
    earlier = [path for old in bridge.earlier for path in old.paths] if isinstance(bridge, CallBridge) else []
    gone = [path for path in dict.fromkeys(earlier) if not bridge.source.declares(path)]
    return ~search.terms.any([search.losses.ignored_at(bridge.source, path) for path in gone])


def _known_paths(bridge: CallBridge) -> list[Pointer]:
    return list(dict.fromkeys(path for old in (bridge.source, *bridge.earlier) for path in old.paths))


def _confirmed(search: BridgeSearch, goal: Callable[[BridgeSearch], Term]) -> Gap | None:
    """Run each candidate across the real bridge. Prefer one that Python's jsonschema also takes for valid."""
    bridge, disputed, found = search.bridge, None, False
    for value in search.examples(goal(search)):
        found = True
        obstacles = bridge.carry(value)[1]
        is_real = obstacles and not any(each.kind in ("invalid", "unreadable") for each in obstacles)
        if is_real and bridge.source.validator(bridge.source.document.root).accepts(value):
            gap = Gap(tuple(obstacles), True, value)
            if second_opinion.accepts(bridge.source.document.root, value) is not False:
                return gap
            disputed = disputed or gap
    if found and not disputed:
        raise Undecided("no example was confirmed, and none was ruled out")
    return disputed


def _missing_property(search: BridgeSearch) -> Gap | None:
    """A property that the target declares for some adapted result, and that no result can have."""
    bridge, terms, steps = search.bridge, search.terms, search.bridge.steps
    for path in bridge.target.paths:
        if any(_supplies(bridge, path)):
            continue
        expected = search.preimages.through(steps, search.losses.declared_at(bridge.target, path))
        if search.possible(terms.all([search.sent, expected])):
            uses = terms.all([search.fitting(bridge.target), search.preimages.some(path)])
            for value in search.examples(uses):
                return Gap((Obstacle("missing", path),), True, value)
    return None


def _supplies(bridge: Bridge, path: Pointer) -> Iterator[bool]:
    """Whether the source declares what arrives at `path`, or a step writes it or gives it up."""
    steps = bridge.steps
    yield any(bridge.source.declares(origin) for origin in origins(steps, path))
    for index, step in enumerate(steps):
        if (written := _written(step)) and (end := destination(steps[index + 1 :], written)):
            yield leads_to(path, end) or (leads_to(end, path) and not isinstance(step, Rename))
        yield isinstance(step, Drop) and leads_to(step.path, path)


def _written(step: AdapterStep) -> Pointer | None:
    return step.to if isinstance(step, Rename) else step.path if isinstance(step, Default) else None
