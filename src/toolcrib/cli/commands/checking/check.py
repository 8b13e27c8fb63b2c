"""`validate` and `check`."""

import os
from pathlib import Path

import click

from toolcrib.basics.text import counted
from toolcrib.cli.findings import print_findings
from toolcrib.cli.options.common import format_option, registry_option
from toolcrib.cli.output import stderr, write
from toolcrib.model.base import Base
from toolcrib.pipeline import checks
from toolcrib.pipeline.revisions import check_repository
from toolcrib.report.findings.text import describe_base
from toolcrib.source.loading.loader import load
from toolcrib.source.location import locate_registry

_formats = format_option("github", "sarif", "markdown")
_uncut = click.option("--uncut", is_flag=True, help="With --format markdown: leave nothing out to fit a comment.")


@click.command()
@registry_option
@_formats
@_uncut
def validate(registry: Path | None, output_format: str, uncut: bool) -> int:
    """Check the files on their own, without git.

    Shapes, references, schemas, bindings, lints, and every version against its predecessor.
    """
    _require_markdown(output_format, uncut)
    return _report(checks.validate(load(locate_registry(registry).tree())), None, output_format, uncut)


@click.command()
@click.option("--against", metavar="REF", help="Check against the merge-base with REF. Default: chosen for you.")
@click.option("--base", "exact", metavar="REF", help="Check against exactly REF, such as the last commit published.")
@click.option("--staged", is_flag=True, help="Check the git index, which is what a commit would hold.")
@registry_option
@_formats
@_uncut
def check(
    against: str | None, exact: str | None, staged: bool, registry: Path | None, output_format: str, uncut: bool
) -> int:
    """Check a change: validate, and compare it with its base.

    Published versions are frozen, and no team is taken across a break by accident. The base is the
    merge-base with the default branch, or what GitHub Actions or GitLab CI says; it is always printed.
    """
    if against is not None and exact is not None:
        raise click.UsageError("give either --against or --base")
    _require_markdown(output_format, uncut)
    outcome, base = check_repository(locate_registry(registry), against, staged, os.environ, exact)
    return _report(outcome, base, output_format, uncut)


def _require_markdown(output_format: str, uncut: bool) -> None:
    if uncut and output_format != "markdown":
        raise click.UsageError("--uncut goes with --format markdown")


def _report(outcome: checks.Outcome, base: Base | None, output_format: str, uncut: bool) -> int:
    if output_format == "markdown":
        from toolcrib.report.review.summary import render_summary

        write(render_summary(outcome, base, uncut))
        return int(outcome.failed)
    closing = f"Checked {counted(len(outcome.head.tools), 'tool')}"
    if base is None:
        return print_findings(outcome.findings, output_format, closing)
    closing += f" against {describe_base(base)}"
    if output_format == "sarif":
        stderr(closing)
    return print_findings(outcome.findings, output_format, closing, base=base._asdict())
