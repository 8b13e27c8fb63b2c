"""Small changes to a YAML text, each written the way its neighbours are."""

import json
import re
from collections.abc import Collection, Mapping, Sequence

from toolcrib.authoring.yaml.nodes import Member, Node, Text
from toolcrib.authoring.yaml.writer import block, inline
from toolcrib.basics.json_values import Json

# What a collection gains: a key and its value, or for a list None and an item.
Addition = tuple[str | None, Json]
# By the index of the member that they follow, which stays.
Additions = Mapping[int, Sequence[Addition]]
BEFORE_ALL = -1


class Splices:
    """Positions are those of the original, whatever has been asked for since."""

    def __init__(self, text: Text, root: Node, one_line: bool) -> None:
        self._text, self._one_line = text, one_line
        self._splices: list[tuple[int, int, str]] = []
        self._is_json = bool(root.style and root.members) and all(m.key and m.key.style == '"' for m in root.members)
        nested = (m for m in root.members if m.value.members and not m.value.style)
        steps = (text.column(m.value.members[0].start) - text.column(m.start) for m in nested)
        self._indent = next((step for step in steps if 2 <= step <= 8), 2)

    def result(self) -> str:
        pieces, done = [], 0
        for start, end, new in sorted(self._splices, key=lambda splice: splice[:2]):
            pieces += [self._text[done:start], new.replace("\n", self._text.newline)]
            done = max(done, end)
        return "".join(pieces) + self._text[done:]

    def replace_inline(self, node: Node, value: Json) -> None:
        self._put(node.start, node.end, _quoted_like(node, value) or self._inline(value))

    def replace(self, parent: Node, member: Member, value: Json) -> None:
        """The member's value, whatever it is. A comment beside it stays."""
        text, node = self._text, member.value
        if parent.style or (node.style in ("[", "{") and node.members):
            self.replace_inline(node, value)
            return
        start = (text.after_gap(member.key.end) if member.key else member.start) + 1
        first, _, rest = self._block_pair("k", value)[2:-1].partition("\n")
        is_block = node.style in ("|", ">") or (bool(node.members) and not node.style)
        if not is_block and not rest and node.text + node.style:
            proper = text.after_gap(node.start)  # past its anchor, which may have a comment beside it
            start = proper if "#" in text[node.start : proper] else node.start
            self._put(start, node.end, _quoted_like(node, value) or first.lstrip())
            return
        end = text.line_end(node.end)
        comment = text[node.end : end] if node.end <= text.line_end(start) and not is_block else text.comment(start)
        if node.members and not rest and text.starts_line(node.members[0].start):
            end = text.line_end(start)
            self._remove_lines(node.members)
        if rest and comment.strip() and not re.fullmatch(r"| [|>][-0-9]*", first):
            first, rest = f" {inline(value)}", ""  # only a header can have a comment beside it
        self._put(start, end, first + comment + (f"\n{_indented(rest, text.column(member.start))}" if rest else ""))

    def rearrange(self, node: Node, gone: Collection[int], added: Additions) -> None:
        """Remove some members and add others. Comments on lines of their own stay."""
        if gone or added:
            (self._rearrange_flow if node.style else self._rearrange_block)(node, gone, added)

    def _rearrange_block(self, node: Node, gone: Collection[int], added: Additions) -> None:
        text, first = self._text, node.members[0]
        column = text.column(first.start)
        lines = {
            index: _indented("".join(self._block_member(node.members[max(index, 0)], *new) for new in news), column)
            for index, news in added.items()
        }
        leading = lines.pop(BEFORE_ALL, "" if len(gone) < len(node.members) else " " * column + "{}\n")
        # The first member may share its line with a dash.
        if 0 in gone and (leading or not text.starts_line(first.start)):
            self._put(first.start, text.line_end(first.value.end), leading[column:-1])
            gone = set(gone) - {0}
        elif leading and text.starts_line(first.start):
            self._insert(text.top_of(first.start), leading)
        elif leading:
            self._insert(first.start, leading[column:] + " " * column)
        self._remove_lines([node.members[index] for index in gone])
        for index, new in lines.items():
            self._insert(text.bottom_of(node.members[index]), new)

    def _rearrange_flow(self, node: Node, gone: Collection[int], added: Additions) -> None:
        text, members = self._text, node.members
        last = max((index for index in range(len(members)) if index not in gone), default=BEFORE_ALL)
        ends_with_comma = bool(members) and text.comma_after(members[-1].value.end) is not None
        for index in range(BEFORE_ALL, len(members)):
            new = [("" if k is None else f"{self._inline(k)}: ") + self._inline(v) for k, v in added.get(index, ())]
            closing = "," if index < last or ends_with_comma else ""
            if index in gone:
                self._remove_from_flow(members[index], is_trailing=index > last)
            elif index != BEFORE_ALL:
                self._keep_in_flow(members[index], new, closing)
            elif new and members and text.has_own_lines(members[0]):
                self._insert(text.top_of(members[0].start), self._flow_lines(members[0], new, closing))
            elif new:
                self._insert(
                    members[0].start if members else node.end - 1, ", ".join(new) + (", " if index < last else "")
                )

    def _keep_in_flow(self, member: Member, followers: list[str], closing: str) -> None:
        text, end = self._text, member.value.end
        if followers and text.has_own_lines(member):
            self._insert(text.next_line(end), self._flow_lines(member, followers, closing))
            followers, closing = [], ","
        comma = text.comma_after(end)
        self._insert(end, "".join(f", {new}" for new in followers) + (closing if comma is None else ""))
        if comma is not None and not closing:
            self._put(comma, comma + 1, "")

    def _remove_from_flow(self, member: Member, is_trailing: bool) -> None:
        text, start, end = self._text, member.start, member.value.end
        if text.has_own_lines(member):
            self._remove_lines([member])
            return
        self._put(len(text[:start].rstrip(" ")) if is_trailing and not text.starts_line(start) else start, end, "")
        if (comma := text.comma_after(end)) is not None:
            has_space = text[comma + 1] == " " and text[comma + 2] != "#" and not is_trailing
            self._put(comma if text[end:comma].strip() else end, comma + 1 + has_space, "")

    def _remove_lines(self, members: Sequence[Member]) -> None:
        for member in members:
            self._put(member.start - self._text.column(member.start), self._text.bottom_of(member), "")

    def _flow_lines(self, sibling: Member, new: list[str], closing: str) -> str:
        return _indented(",\n".join(new) + f"{closing}\n", self._text.column(sibling.start))

    def _block_member(self, sibling: Member, key: str | None, value: Json) -> str:
        if key is not None:
            return self._block_pair(key, value)
        if self._one_line or sibling.value.style == "{" or not (isinstance(value, dict) and value):
            return f"- {inline(value)}\n"
        first = sibling.value.members[0].start if sibling.value.members else sibling.value.start
        offset = self._text.column(first) - self._text.column(sibling.start)
        return "-" + _indented(block(value, self._indent), offset if 2 <= offset <= 4 else 2)[1:]

    def _block_pair(self, key: str, value: Json) -> str:
        if self._one_line:
            return block({key: 0}).removesuffix("0\n") + f"{inline(value)}\n"
        return block({key: value}, self._indent)

    def _inline(self, value: Json) -> str:
        return json.dumps(value) if self._is_json else inline(value)

    def _insert(self, position: int, new: str) -> None:
        self._put(position, position, new)

    def _put(self, start: int, end: int, new: str) -> None:
        self._splices.append((start, end, new))


def _quoted_like(node: Node, value: Json) -> str | None:
    is_plain_text = isinstance(value, str) and value.isprintable() and not re.search(r"[\"'\\]", value)
    return f"{node.style}{value}{node.style}" if is_plain_text and node.style in ("'", '"') else None


def _indented(lines: str, columns: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * columns, lines)
