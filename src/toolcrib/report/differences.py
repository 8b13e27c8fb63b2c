"""`diff` as text, JSON and Markdown."""

from collections.abc import Callable, Iterator, Sequence

from click import style

from toolcrib.basics.text import counted, inline_json, printable, shorten
from toolcrib.changes.differences import Difference, overall
from toolcrib.changes.verdicts import Cause, Judgement
from toolcrib.model.fields import JsonObject
from toolcrib.report.markdown import Section, code, document, prose

# Where a cause stands in the new file, as a path, a line and a column.
Locator = Callable[[Cause], tuple[str, int, int] | None]

_COLOURS = {"breaking": "red", "undecided": "magenta", "risky": "yellow", "addition": "green", "compatible": "green"}
_MARKS = {"breaking": "**breaking**", "undecided": "**undecided**", "risky": "risky", "addition": "addition"}


def differences_text(differences: list[Difference], locate: Locator) -> str:
    lines = []
    for difference in differences:
        indent = "" if difference.tool is None else "  "
        if difference.tool is not None:
            lines.append(style(printable(difference.tool), bold=True))
        for cause in difference.judgement.causes:
            kind = cause.change.kind
            lines.append(f"{indent}{style(kind, fg=_COLOURS[kind], bold=True)}: {printable(cause.message)}")
            if place := locate(cause):
                lines.append(printable(f"{indent}  --> {':'.join(map(str, place))}"))
            if example := cause.example:
                lines.append(printable(f"{indent}  = {example.caption}: {shorten(inline_json(example.value), 2000)}"))
    judgement = overall(differences)
    verdict = style(judgement.verdict, fg=_COLOURS[judgement.verdict], bold=True)
    return "\n".join([*lines, *([""] if lines else []), f"{verdict}: {_conclusion(judgement)}", ""])


def differences_data(differences: list[Difference], locate: Locator) -> JsonObject:
    judgement = overall(differences)
    data: JsonObject = {
        "verdict": judgement.verdict,
        "bump": None if judgement.identical else judgement.needs,
        "changes": [_change(cause, found.tool, locate) for found in differences for cause in found.judgement.causes],
        "examples": [cause.example.value for cause in judgement.causes if cause.example],
    }
    tools = [{"name": found.tool, "verdict": found.judgement.verdict} for found in differences if found.tool]
    return data | {"tools": tools} if tools else data


def differences_markdown(differences: list[Difference]) -> str:
    judgement = overall(differences)
    items = [
        line if found.tool is None else "\n".join([f"- {code(shorten(found.tool))}", line])
        for found in differences
        if (line := "\n".join(cause_lines(found.judgement.causes, "" if found.tool is None else "  ")))
    ]
    return document(f"## {judgement.verdict.capitalize()}\n\n{_conclusion(judgement)}.\n", [Section("Changes", items)])


def cause_lines(causes: Sequence[Cause], indent: str, limit: int = 30) -> Iterator[str]:
    """Format the causes as a Markdown list, each with its example."""
    for cause in causes[:limit]:
        line = f"{indent}- {_MARKS[cause.change.kind]}: {prose(cause.message, 300)}"
        if example := cause.example:
            line += f"<br>{example.caption}: {code(shorten(inline_json(example.value), 400))}"
        yield line
    if len(causes) > limit:
        yield f"{indent}- and {counted(len(causes) - limit, 'more change')}"


def _conclusion(judgement: Judgement) -> str:
    if judgement.verdict == "undecided":
        return "not proved safe, so it needs a new major version"
    if judgement.verdict == "breaking":
        return "needs a new major version"
    if judgement.causes:
        return "proved safe, and needs a new minor version"
    return "no difference" if judgement.identical else "only wording or spelling differs, so a patch version will do"


def _change(cause: Cause, tool: str | None, locate: Locator) -> JsonObject:
    change = cause.change
    data: JsonObject = {} if tool is None else {"tool": tool}
    data |= {"side": cause.side, "rule": change.rule, "kind": change.kind, "breaking": change.breaking}
    data |= {"pointer": change.pointer, "message": change.message}
    if place := locate(cause):
        data |= dict(zip(("path", "line", "column"), place, strict=True))
    return data | {"example": cause.example.value} if cause.example else data
