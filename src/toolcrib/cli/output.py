"""Everything that reaches a terminal goes through here. Results go to standard output, the rest to error."""

import json
import os
from contextlib import suppress

import click

from toolcrib.basics.json_values import Json
from toolcrib.basics.text import printable


def stdout(*lines: str) -> None:
    """Print one line for each argument, with control characters escaped."""
    write("".join(f"{printable(line)}\n" for line in lines))


def stderr(line: str) -> None:
    """Print progress or a note to standard error, with control characters escaped."""
    with suppress(OSError):
        click.echo(printable(line), err=True)


def write(rendered: str) -> None:
    """Print text that its renderer has already escaped."""
    # A reader that has seen enough (`| head`) changes neither what a command does nor its exit status.
    with suppress(BrokenPipeError):
        click.echo(rendered, nl=False, color=False if os.environ.get("NO_COLOR") else None)


def write_json(value: Json) -> None:
    write(json.dumps(value, indent=2) + "\n")


def print_error(message: str, hint: str = "") -> None:
    stderr(f"error: {message}")
    if hint:
        stderr(f"  help: {hint}")
