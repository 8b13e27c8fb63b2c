"""`drift`."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import click

from toolcrib.basics.text import counted
from toolcrib.cli.findings import print_findings
from toolcrib.cli.options.common import format_option, registry_option
from toolcrib.cli.options.live import (
    allow_commands_option,
    ask_with_progress,
    chosen_servers,
    servers_argument,
    timeout_option,
)
from toolcrib.live.answers import Answer
from toolcrib.live.client import why_skipped
from toolcrib.model.entities import MCPServer
from toolcrib.model.errors import ToolcribError
from toolcrib.model.findings import Finding
from toolcrib.pipeline.catalogs import require_consistent
from toolcrib.pipeline.checks import finalize_findings
from toolcrib.rules.drift import check_drift
from toolcrib.source.inputs.tool_lists import read_tool_list, tool_list_in
from toolcrib.source.loading.loader import Loaded, load
from toolcrib.source.location import locate_registry


@click.command()
@servers_argument
@click.option(
    "--from",
    "file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Compare one server's saved tools/list, without the network.",
)
@allow_commands_option
@timeout_option(30)
@registry_option
@format_option("github", "sarif")
def drift(
    wanted: Sequence[str],
    file: Path | None,
    allow_commands: bool,
    timeout: timedelta,
    registry: Path | None,
    output_format: str,
) -> int:
    """Compare what servers offer with the registry.

    Errors: a served tool that is missing, a schema that breaks the registered one, a server that could not
    be asked. Other differences are warnings. By default every server that is not decommissioned is asked.
    """
    loaded = load(locate_registry(registry).tree())
    snapshot = require_consistent(loaded)
    if file is not None and len(set(wanted or snapshot.servers)) != 1:
        raise click.UsageError("--from holds one server's tools: name that server, and no other")
    servers = chosen_servers(snapshot, wanted)
    findings: list[Finding] = []
    if file is not None:
        offered, compared = read_tool_list(file), len(servers)
        for server in servers:
            importing = f"toolcrib import {server.server_id} --from {shlex.quote(str(file))}"
            findings += check_drift(snapshot, server.server_id, offered, importing)
    else:
        answers = {a.server_id: a for a in ask_with_progress(servers, allow_commands, timeout.total_seconds())}
        for server in servers:
            findings += _live_findings(loaded, server, answers.get(server.server_id))
        compared = sum(answer.failure is None for answer in answers.values())
    share = "" if compared == len(servers) else f"{compared} of "
    closing = f"Compared {share}{counted(len(servers), 'server')} with the registry"
    return print_findings(finalize_findings(loaded, findings).findings, output_format, closing)


def _live_findings(loaded: Loaded, server: MCPServer, answer: Answer | None) -> Iterator[Finding]:
    entry, is_program = loaded.snapshot.servers[server.server_id], server.transport == "stdio"
    at = ("command",) if server.command else ("url",)
    if answer is None:
        skipped = why_skipped(server, allow_commands=False)
        assert skipped
        yield entry.finding("server-skipped", at, skipped.message, skipped.hint)
    elif answer.failure:
        yield entry.finding("server-unreachable", at, str(answer.problem), answer.failure.hint)
    else:
        try:
            offered = tool_list_in(list(answer.tools), loaded.tree.shown(entry.path))
        except ToolcribError as error:
            # One server's excess must not cost the report on the others.
            message = f"{server.server_id} gave a list that cannot be used: {error.message.partition(':1:1: ')[2]}"
            yield entry.finding("server-unreachable", at, message, error.hint)
            return
        importing = f"toolcrib import {server.server_id} --live{' --allow-commands' if is_program else ''}"
        yield from check_drift(loaded.snapshot, server.server_id, offered, importing)
