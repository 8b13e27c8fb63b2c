"""Telling clients when their own list of tools has changed, and only then."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup
from mcp.server.subscriptions import InMemorySubscriptionBus, ToolsListChanged

from toolcrib.gateway.policy.endpoints import Caller
from toolcrib.gateway.policy.policy import ServedTool
from toolcrib.gateway.policy.watcher import PolicyWatcher


@dataclass(slots=True)
class _WatchedList:
    tools: list[ServedTool]
    bus: InMemorySubscriptionBus = field(default_factory=InMemorySubscriptionBus)
    clients: int = 0


class ListChanges:
    def __init__(self, tasks: TaskGroup, watcher: PolicyWatcher) -> None:
        self._watcher = watcher
        self._lists: dict[Caller, _WatchedList] = {}
        watcher.listeners.append(lambda: tasks.start_soon(self._compare))

    @contextmanager
    def watching(self, caller: Caller) -> Iterator[InMemorySubscriptionBus]:
        """The bus on which the changes to this caller's list are published."""
        key = caller._replace(subject=None)
        if key not in self._lists:
            self._lists[key] = _WatchedList(self._tools_of(key))
        watched = self._lists[key]
        watched.clients += 1
        try:
            yield watched.bus
        finally:
            watched.clients -= 1
            if not watched.clients:
                del self._lists[key]

    async def _compare(self) -> None:
        for caller, watched in list(self._lists.items()):
            before, watched.tools = watched.tools, self._tools_of(caller)
            if watched.tools != before:
                await watched.bus.publish(ToolsListChanged())
            await anyio.lowlevel.checkpoint()

    def _tools_of(self, caller: Caller) -> list[ServedTool]:
        return [] if caller.endpoint.is_discovery else self._watcher.policy.all_served(caller)
