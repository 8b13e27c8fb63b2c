"""Which steps of a bridge can ever apply."""

from collections.abc import Iterable

from toolcrib.compat.adapters.bridge import Bridge, CallBridge
from toolcrib.compat.adapters.search import BridgeSearch
from toolcrib.compat.adapters.steps import Drop
from toolcrib.compat.budget import Undecided


def idle_steps(bridge: Bridge, indexes: Iterable[int]) -> set[int]:
    """Those of the steps at these indexes that are proved to do nothing to any value of the source.

    This takes the default reading in any registry. In the strict one, a misspelt path could apply to any open object.
    """
    search, idle = BridgeSearch(bridge, strict=False), set()
    for index in indexes:
        try:
            step = bridge.steps[index]
            if isinstance(step, Drop) and not isinstance(bridge, CallBridge) and bridge.target.declares(step.path):
                continue  # It says that a property of the earlier result is given up.
            applies = search.preimages.through(bridge.steps[:index], search.preimages.affected(step))
            if not search.possible(search.terms.all([search.sent, applies])):
                idle.add(index)
        except (Undecided, RecursionError):
            continue
    return idle
