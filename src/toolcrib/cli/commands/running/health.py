"""`health`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from toolcrib.basics.text import listed
from toolcrib.cli.options.common import format_option, registry_option
from toolcrib.cli.options.completion import server_ids
from toolcrib.cli.options.durations import Duration
from toolcrib.cli.output import stdout, write, write_json
from toolcrib.health.store import default_store, reading
from toolcrib.health.trends import ServerHealth, health_of
from toolcrib.model.catalog import look_up
from toolcrib.model.errors import ToolcribError
from toolcrib.model.fields import DeploymentStatus
from toolcrib.model.layout import is_yaml, place_of
from toolcrib.report.health import HEADINGS, LEGEND, health_data, health_row, span
from toolcrib.report.prometheus import render_metrics
from toolcrib.report.tables import table
from toolcrib.source.loading.loader import load
from toolcrib.source.location import Location, locate_registry

store_option = click.option(
    "--store",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="The health store. Default: .toolcrib/health.sqlite beside the registry.",
)


@click.command()
@click.argument("server_id", required=False, shell_complete=server_ids)
@click.option(
    "--window", type=Duration(), default="24h", metavar="AGE", help="How far back the trend goes. Default: 24h."
)
@store_option
@registry_option
@format_option("prometheus")
def health(
    server_id: str | None, window: timedelta, store: Path | None, registry: Path | None, output_format: str
) -> int:
    """Show each server's latest status and latency trend.

    It reads what `probe` recorded, and asks no server. With --store it needs no registry.
    """
    location = _location(registry, is_needed=store is None)
    registered = _deployments(location) if location else {}
    if location and not store and default_store(location.folder).exists():
        store = default_store(location.folder)
    now = datetime.now(UTC)
    recorded: list[str] = []
    found: dict[str, ServerHealth] = {}
    if store:
        with reading(store) as opened:
            recorded = opened.server_ids()
            found = {name: health_of(opened, name, now, window) for name in recorded if server_id in (None, name)}

    if server_id is not None:
        look_up("server", server_id, dict.fromkeys([*registered, *recorded]))
        shown = {server_id}
    else:
        # A server that was retired or removed would otherwise be shown as down for ever.
        shown = {name for name, status in registered.items() if status != "decommissioned"}
        shown |= {name for name, trend in found.items() if name not in registered and (trend.count or not registered)}
    trends = [found[name] for name in sorted(shown) if name in found]
    unprobed = sorted(shown - found.keys())

    if output_format == "json":
        write_json(health_data(trends, unprobed, now, window))
    elif output_format == "prometheus":
        write(render_metrics(trends, window))
    else:
        _say(trends, unprobed, now, window)
    return 0


def _location(registry: Path | None, is_needed: bool) -> Location | None:
    try:
        return locate_registry(registry)
    except ToolcribError:
        if is_needed or registry:
            raise
        return None


def _deployments(location: Location) -> dict[str, DeploymentStatus]:
    """Only the servers' own files are read: a scraper may ask every minute, however many tools there are."""
    tree = location.tree()
    places = {path: place_of(path) for path in tree.items if is_yaml(path)}
    items = {path: tree.items[path] for path, place in places.items() if place and place.kind == "server"}
    servers = load(replace(tree, items=items)).snapshot.servers
    return {server_id: entry.data.deployment_status for server_id, entry in servers.items()}


def _say(trends: Sequence[ServerHealth], unprobed: Sequence[str], now: datetime, window: timedelta) -> None:
    if trends:
        stdout(*table(HEADINGS, (health_row(trend, now) for trend in trends)), "")
        stdout(*(f"{trend.server_id} {trend.latest.detail}" for trend in trends if trend.latest.detail))
        stdout(f"Figures are for the last {span(window)}. {LEGEND}")
    if unprobed:
        stdout(f"Never probed: {listed(unprobed, 100)}. Run `toolcrib probe`")
    elif not trends:
        stdout("No probe has been recorded. Run `toolcrib probe`")
