"""What `drift` and `probe` share: which servers to ask, the options for asking, and showing progress."""

import sys
from collections.abc import Callable, Sequence

import click

from toolcrib.changes.compile import to_server
from toolcrib.cli.options.common import F
from toolcrib.cli.options.completion import server_ids
from toolcrib.cli.options.durations import Duration
from toolcrib.cli.output import stderr
from toolcrib.live.answers import Answer
from toolcrib.live.client import ask_servers, why_skipped
from toolcrib.model.catalog import look_up
from toolcrib.model.entities import MCPServer
from toolcrib.model.snapshot import Snapshot

servers_argument = click.argument("wanted", metavar="[SERVER_ID]...", nargs=-1, shell_complete=server_ids)
allow_commands_option = click.option(
    "--allow-commands", is_flag=True, help="Start stdio servers' commands. Without it those servers are skipped."
)


def timeout_option(seconds: int) -> Callable[[F], F]:
    words = f"How long each server may take. Default: {seconds}."
    return click.option("--timeout", type=Duration("s"), default=str(seconds), metavar="SECONDS", help=words)


def chosen_servers(snapshot: Snapshot, wanted: Sequence[str]) -> list[MCPServer]:
    """Those named, or else all. Decommissioned ones are left out: their address may be somebody else's by now."""
    servers = []
    for server_id in dict.fromkeys(wanted or snapshot.servers):
        server = look_up("server", server_id, snapshot.servers).data
        if server.deployment_status != "decommissioned":
            servers.append(to_server(server_id, server))
        elif wanted:
            stderr(f"{server_id} is decommissioned, and is left out")
    return servers


def ask_with_progress(servers: Sequence[MCPServer], allow_commands: bool, timeout: float) -> list[Answer]:
    count = sum(not why_skipped(server, allow_commands) for server in servers)
    hidden = not (count and sys.stderr.isatty())
    with click.progressbar(
        range(count), label="Asking", show_pos=True, show_eta=False, file=sys.stderr, hidden=hidden
    ) as bar:
        return ask_servers(servers, allow_commands=allow_commands, timeout=timeout, on_answer=lambda _: bar.update(1))
