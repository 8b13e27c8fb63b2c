"""`build`."""

import gc
from pathlib import Path

import click

from toolcrib.basics.text import counted
from toolcrib.changes.ahead import comparing_ahead
from toolcrib.changes.compile import to_undigested, with_digest
from toolcrib.cli.findings import print_findings
from toolcrib.cli.options.common import format_option, registry_option
from toolcrib.cli.output import stderr
from toolcrib.health.trends import health_for_site
from toolcrib.pipeline import checks
from toolcrib.publish.artifact import artifact_files
from toolcrib.publish.catalog_files import Encoder
from toolcrib.publish.destination import check_place, write_artifact
from toolcrib.publish.organisation import export_omissions
from toolcrib.source.loading.loader import load
from toolcrib.source.location import Location, locate_registry


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="dist",
    metavar="DIR",
    help="A new or empty folder, or one that holds an earlier build. Default: dist.",
)
@click.option(
    "--health",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A health store, from which the site shows each server's status and latency.",
)
@registry_option
@format_option("github")
def build(out: Path, health: Path | None, registry: Path | None, output_format: str) -> int:
    """Compile the registry into a catalog, bindings, team views and a site.

    An inconsistent registry or a literal secret stops it; lints and version numbers that are too small are only
    warnings here. The same registry always gives the same bytes, and a build that fails leaves the last one whole.
    """
    location = locate_registry(registry)
    check_place(out, location.folder)
    trends = health_for_site(health) if health else {}
    outcome = _vetted(location)
    if outcome.failed:
        return print_findings(outcome.findings, output_format, "Built nothing", artifact=None)
    findings, catalog = outcome.findings, to_undigested(outcome.head)
    del outcome  # The files' own models are as large as the catalog, and no longer needed.
    encoder = Encoder()
    catalog = with_digest(catalog, encoder.canonical)
    count = write_artifact(out, artifact_files(catalog, encoder, trends))
    for omission in export_omissions(catalog):
        stderr(f"note: {omission}")
    closing = f"Built {counted(len(catalog.tools), 'tool')} into {out} (open {out / 'index.html'})"
    artifact = {"path": out.as_posix(), "digest": catalog.digest, "files": count}
    return print_findings(findings, output_format, closing, artifact=artifact)


def _vetted(location: Location) -> checks.Outcome:
    loaded = load(location.tree())
    gc.freeze()  # what was loaded stays in use, so no collection need walk it
    # From here on each schema that is read leaves cycles behind, which cost least to collect while they are young.
    gc.set_threshold(4000, 1_000_000)
    with comparing_ahead(loaded.snapshot):
        return checks.check_buildable(loaded, with_advice=True)
