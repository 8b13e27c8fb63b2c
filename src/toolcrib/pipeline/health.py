"""Joins the health store with the registry's list of servers."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from toolcrib.health.data import servers_to_report
from toolcrib.health.store import default_store, reading
from toolcrib.health.trends import ServerHealth, health_of
from toolcrib.model.catalog import look_up
from toolcrib.model.fields import DeploymentStatus
from toolcrib.model.layout import is_yaml, place_of
from toolcrib.source.loading.loader import load
from toolcrib.source.location import Location


def read_health(
    location: Location | None, store: Path | None, server_id: str | None, now: datetime, window: timedelta
) -> tuple[list[ServerHealth], list[str]]:
    """The trends of one server or of all, and the ids of those that were never probed."""
    registered = _deployment_statuses(location) if location else {}
    if location and not store and default_store(location.folder).exists():
        store = default_store(location.folder)
    recorded: list[str] = []
    found: dict[str, ServerHealth] = {}
    if store:
        with reading(store) as opened:
            recorded = opened.server_ids()
            found = {name: health_of(opened, name, now, window) for name in recorded if server_id in (None, name)}

    if server_id is None:
        return servers_to_report(found, registered)
    look_up("server", server_id, dict.fromkeys([*registered, *recorded]))
    return list(found.values()), [] if found else [server_id]


def _deployment_statuses(location: Location) -> dict[str, DeploymentStatus]:
    """Read each server's status from its server.yaml alone, since a scraper may ask every minute."""
    tree = location.tree()
    places = {path: place_of(path) for path in tree.items if is_yaml(path)}
    items = {path: tree.items[path] for path, place in places.items() if place and place.kind == "server"}
    servers = load(replace(tree, items=items)).snapshot.servers
    return {server_id: entry.data.deployment_status for server_id, entry in servers.items()}
