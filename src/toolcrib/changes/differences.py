"""What `diff` finds between two schemas, two versions or two lists of tools."""

from collections.abc import Iterator
from dataclasses import dataclass

from toolcrib.changes.execution import with_execution
from toolcrib.changes.verdicts import Cause, Judgement, Schemas, judge, worst
from toolcrib.compat.result import Change, Kind, Side, Verdict
from toolcrib.model.tool_lists import ToolList


@dataclass(frozen=True, slots=True)
class Difference:
    tool: str | None  # its name, where lists are compared
    judgement: Judgement


def compare_lists(old: ToolList, new: ToolList, strict: bool, sides: tuple[Side, ...]) -> Iterator[Difference]:
    """The tools that differ in more than their wording. One that was never valid had no callers to break."""
    for name, tool in old.tools.items():
        if name in new.tools:
            judgement = judge(tool, new.tools[name], strict, sides)
            if "input" in sides:
                judgement = with_execution(judgement, tool.execution, new.tools[name].execution)
        elif name in new.refused:
            judgement = _of_whole_tool("tool-invalid", "it is no longer a valid tool", "undecided")
        elif new.partial:
            judgement = _of_whole_tool("tool-removed", "it is not on this page of the new list", "undecided")
        else:
            judgement = _of_whole_tool("tool-removed", "the tool is gone", "breaking")
        if judgement.causes:
            yield Difference(name, judgement)
    for name in new.tools:
        if name not in old.tools:
            yield Difference(name, _of_whole_tool("tool-added", "a new tool", "addition"))


def compare_versions(
    old: Schemas, new: Schemas, strict: bool, sides: tuple[Side, ...], declared_by: str | None
) -> Difference:
    judgement = judge(old, new, strict, sides)
    if declared_by is None:
        return Difference(None, judgement)
    declared = _of_whole_tool("declared-break", f"{declared_by} declares a break that no schema shows", "breaking")
    return Difference(None, Judgement("breaking", (*declared.causes, *judgement.causes), judgement.identical))


def overall(differences: list[Difference]) -> Judgement:
    verdict = worst(*(difference.judgement.verdict for difference in differences))
    causes = tuple(cause for difference in differences for cause in difference.judgement.causes)
    return Judgement(verdict, causes, all(difference.judgement.identical for difference in differences))


def _of_whole_tool(rule: str, message: str, kind: Kind) -> Judgement:
    verdict: Verdict = "breaking" if kind == "breaking" else "undecided" if kind == "undecided" else "compatible"
    return Judgement(verdict, (Cause(None, Change(rule, "", message, kind == "breaking", kind)),), identical=False)
