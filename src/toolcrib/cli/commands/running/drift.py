"""`drift`."""

from collections.abc import Sequence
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
from toolcrib.pipeline.catalogs import require_consistent
from toolcrib.pipeline.drift import drift_from_answers, drift_from_file
from toolcrib.source.loading.loader import load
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
    If a server that you name is skipped, the exit status is 2.
    """
    loaded = load(locate_registry(registry).tree())
    snapshot = require_consistent(loaded)
    if file is not None and len(set(wanted or snapshot.servers)) != 1:
        raise click.UsageError("--from holds one server's tools: name that server, and no other")
    servers = chosen_servers(snapshot, wanted)
    if file is not None:
        outcome, asked, compared = drift_from_file(loaded, servers, file), len(servers), len(servers)
    else:
        answers = ask_with_progress(servers, allow_commands, timeout.total_seconds())
        outcome = drift_from_answers(loaded, servers, answers)
        asked, compared = len(answers), sum(answer.failure is None for answer in answers)
    share = "" if compared == len(servers) else f"{compared} of "
    closing = f"Compared {share}{counted(len(servers), 'server')} with the registry"
    status = print_findings(outcome.findings, output_format, closing, compared=compared)
    return 2 if asked < len(set(wanted)) or (file and not asked) else status
