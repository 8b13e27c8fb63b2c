"""Apply steps to a value."""

from collections.abc import Sequence
from copy import deepcopy

from toolcrib.basics.json_values import Json, Pointer, canonical, same
from toolcrib.compat.adapters.declarations import matches
from toolcrib.compat.adapters.steps import EACH, AdapterStep, Default, Drop, Prune, Rename, Translate, Wrap


class StepRefused(Exception):
    """A `rename` would overwrite the value at `pointer`, or a `drop` met one there that is not in its `only`."""

    def __init__(self, steps: Sequence[AdapterStep], index: int, pointer: Pointer) -> None:
        self.step, self.earlier, self.pointer = steps[index], steps[:index], pointer


def apply_steps(steps: Sequence[AdapterStep], value: Json) -> None:
    """Change `value` in place. No part of it may be there twice. Raises StepRefused, or Undecided for a costly key."""
    for index, step in enumerate(steps):
        depth = step.shared if isinstance(step, Rename) else len(step.path) - (not isinstance(step, Prune))
        for pointer, holder in _parts_at(value, step.path[:depth]) if depth else [((), value)]:
            if (obstacle := _apply(step, holder, depth)) is not None:
                raise StepRefused(steps, index, pointer + obstacle)


def _parts_at(value: Json, path: Pointer) -> list[tuple[Pointer, Json]]:
    found: list[tuple[Pointer, Json]] = [((), value)]
    for token in path:
        found = [((*pointer, key), part[key]) for pointer, part in found for key in _keys(part, token)]
    return found


def _keys(holder: Json, token: str | int) -> Sequence[str | int]:
    if token == EACH:
        return range(len(holder)) if isinstance(holder, list) else ()
    return (token,) if isinstance(holder, dict) and token in holder else ()


def _apply(step: AdapterStep, holder: Json, depth: int) -> Pointer | None:
    """Returns the way from `holder` to what stops the step, if anything does."""
    if isinstance(step, Rename):
        return _move(holder, step.path[depth:], step.to[depth:])
    if isinstance(step, Prune):
        for key in [key for key in holder if key not in step.names] if isinstance(holder, dict) else ():
            if not any(matches(pattern, key) for pattern in step.patterns):
                del holder[key]
    elif isinstance(step, Default):
        if isinstance(holder, dict) and step.path[-1] not in holder:
            holder[step.path[-1]] = deepcopy(step.value)
    else:
        for key in _keys(holder, step.path[-1]):
            part = holder[key]
            match step:
                case Wrap():
                    holder[key] = [part]
                case Translate() if not isinstance(part, dict | list):
                    if (spelling := part if isinstance(part, str) else canonical(part)) in step.values:
                        holder[key] = deepcopy(step.values[spelling])
                case Drop():
                    if step.only is not None and not any(same(part, allowed) for allowed in step.only):
                        return (key,)
                    del holder[key]
    return None


def _move(holder: Json, source: Pointer, target: Pointer) -> Pointer | None:
    parent = holder
    for name in source[:-1]:
        parent = parent.get(name) if isinstance(parent, dict) else None
    if not isinstance(parent, dict) or source[-1] not in parent:
        return None
    moving = parent.pop(source[-1])
    for depth, name in enumerate(target[:-1], 1):
        if not isinstance(holder := holder.setdefault(name, {}), dict):
            return target[:depth]
    if target[-1] in holder:
        return target
    holder[target[-1]] = moving
    return None
