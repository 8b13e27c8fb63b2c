"""Where each value stands in a YAML text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import yaml
from yaml._yaml import CParser

from toolcrib.source.yaml.reader import read_yaml

_SURROGATE = re.compile(r"\\u[dD](?=[89a-fA-F])")
_GAP = re.compile(r"(?:\s|#[^\r\n]*|[&!]\S*)*")


@dataclass(slots=True)
class Node:
    kind: Literal["scalar", "alias", "mapping", "list"]
    start: int  # its anchor and tag included
    end: int  # of its last character: trailing comments and blank lines are no part of it
    anchor: str | None = None  # for an alias, the one that it names
    style: str = ""  # a scalar's quote or block indicator; `[` or `{` for a collection in brackets
    text: str = ""
    members: list["Member"] = field(default_factory=list)


@dataclass(slots=True)
class Member:
    """A key with its value, or an item of a list."""

    start: int  # of the key, or of the dash
    key: Node | None
    value: Node

    @property
    def is_merge(self) -> bool:
        return self.key is not None and self.key.text == "<<" and not self.key.style


class Text(str):
    """A file's text, which ends with a line break, and the way around its lines."""

    @cached_property
    def newline(self) -> str:
        return next(newline for newline in ("\r\n", "\n", "\r") if newline in self)

    def after_gap(self, position: int) -> int:
        """The next character that is no space, comment, anchor or tag."""
        gap = _GAP.match(self, position)
        return gap.end() if gap else position

    def comma_after(self, position: int) -> int | None:
        found = self.after_gap(position)
        return found if self.startswith(",", found) else None

    def column(self, position: int) -> int:
        return position - self.rfind(self.newline[-1], 0, position) - 1

    def next_line(self, position: int) -> int:
        return self.index(self.newline[-1], position) + 1

    def line_end(self, position: int) -> int:
        return position + len(self[position : self.next_line(position)].rstrip("\r\n"))

    def starts_line(self, position: int) -> bool:
        return not self[position - self.column(position) : position].strip()

    def has_own_lines(self, member: Member) -> bool:
        """For one in brackets: it shares them with nothing but its comma and a comment."""
        end = self.line_end(member.value.end)
        rest = re.fullmatch(r"\s*,?\s*(?:#.*)?", self[member.value.end : end])
        return self.starts_line(member.start) and rest is not None and (self.comma_after(member.value.end) or 0) < end

    def top_of(self, position: int) -> int:
        """The start of this line, or of the comments that stand directly above it."""
        top = position - self.column(position)
        while top and self[(above := top - 1 - self.column(top - 1)) : top].lstrip().startswith("#"):
            top = above
        return top

    def bottom_of(self, member: Member) -> int:
        """The start of the line after the member, and after the comments that are indented under it."""
        start = self.next_line(member.value.end)
        under = re.compile(rf"(?:[ \t\r\n]*?(?<=[\r\n]) {{{self.column(member.start) + 1},}}#[^\r\n]*\r?\n?)*")
        found = under.match(self, start)
        return found.end() if found else start

    def comment(self, position: int) -> str:
        """The one that ends this line, where nothing but an anchor or a header stands before it."""
        found = re.fullmatch(r"(?:[ \t]+[&!|>]\S*)*([ \t]+#.*)", self[position : self.line_end(position)])
        return found[1] if found else ""


def parse_nodes(text: Text) -> Node | None:
    """For a text that the reader has accepted, which bounds its depth. None if it holds no value."""
    # libyaml refuses JSON's surrogate escapes. Others of the same length keep every position.
    next_event: Callable[[], Any] = CParser(_SURROGATE.sub(r"\\u0", text)).get_event
    next_event()
    if isinstance(next_event(), yaml.StreamEndEvent):
        return None
    root = _node(text, next_event(), next_event)
    return root if root.end > root.start else None


def _node(text: Text, event: Any, next_event: Callable[[], Any]) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        return Node("alias", start, end, event.anchor)
    if isinstance(event, yaml.ScalarEvent):
        if event.style in ("|", ">"):
            source = text[start:end]
            keeps_blank_lines = event.value.endswith("\n\n")
            end = start + len(source.removesuffix("\n").removesuffix("\r") if keeps_blank_lines else source.rstrip())
        is_disguised = _SURROGATE.search(text, start, end) and event.style not in ("|", ">")
        value = read_yaml(text[start:end].encode()).value if is_disguised else event.value
        return Node("scalar", start, end, event.anchor, event.style or "", value)

    is_mapping = isinstance(event, yaml.MappingStartEvent)
    style = ("{" if is_mapping else "[") if event.flow_style else ""
    node = Node("mapping" if is_mapping else "list", start, start, event.anchor, style)
    while not isinstance(event := next_event(), yaml.CollectionEndEvent):
        first = _node(text, event, next_event)
        if is_mapping:
            member = Member(first.start, first, _node(text, next_event(), next_event))
        else:
            member = Member(first.start if style else text.after_gap(node.end), None, first)
        node.members.append(member)
        node.end = member.value.end
    if style and event.end_mark:
        node.end = event.end_mark.index
    return node
