"""Making a YAML file say something else, in as few lines as will do.

A round trip through a YAML library would restyle the lines that it has no business with, so the old value
is compared with the new, and only the text of what differs is replaced.
"""

import json
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from toolcrib.authoring.yaml.nodes import Member, Node, Text, parse_nodes
from toolcrib.authoring.yaml.splices import BEFORE_ALL, Addition, Splices
from toolcrib.authoring.yaml.writer import block
from toolcrib.basics.json_values import Json, canonical, same
from toolcrib.source.yaml.reader import read_yaml


def says(content: bytes, wanted: Json) -> bool:
    document = read_yaml(content)
    return document.readable and same(document.value, wanted)


def edited(content: bytes, wanted: Mapping[str, Json]) -> bytes | None:
    """`content`, changed to say `wanted`. None if no such text was found: each is read back to make sure."""
    if says(content, wanted):
        return content
    encoding = json.detect_encoding(content)
    original = content.decode(encoding)
    final_newline = "" if original.endswith(("\n", "\r")) else "\r\n" if "\r\n" in original else "\n"
    for result in _attempts(Text(original + final_newline), wanted):
        for candidate in dict.fromkeys((result.removesuffix(final_newline), result)):
            if says(candidate.encode(encoding), wanted):
                return candidate.encode(encoding)
    return None


def _attempts(text: Text, wanted: Mapping[str, Json]) -> Iterator[str]:
    root = parse_nodes(text)
    if root is None or root.kind != "mapping":
        comments = text if root is None else text[: root.start] + text[root.end :].lstrip()
        yield (comments if comments.strip() else "") + block(wanted).replace("\n", text.newline)
        return
    # Text of several lines would swallow an indented comment below it, so the second try keeps to one line.
    for one_line in (False, True):
        editor = _Editor(Splices(text, root, one_line))
        editor.collection(root, read_yaml(text.encode()).value, wanted, is_root=True)
        yield editor.splices.result()


class _Editor:
    def __init__(self, splices: Splices) -> None:
        self.splices = splices
        # What each anchor will stand for. An alias stays only where that is still what is wanted.
        self._anchors: dict[str | None, Json] = {}

    def member(self, parent: Node, member: Member, old: Json, new: Json) -> None:
        node = member.value
        if node.kind == "alias":
            stays = node.anchor in self._anchors and same(self._anchors[node.anchor], new)
        elif node.members:
            stays = self.collection(node, old, new)
        else:
            stays = same(old, new)
        if not stays:
            self.splices.replace(parent, member, new)
        elif node.kind != "alias":
            self._anchors[node.anchor] = new

    def collection(self, node: Node, old: Json, new: Json, is_root: bool = False) -> bool:
        """False if nothing of it can stay."""
        if node.kind == "mapping" and isinstance(new, dict):
            kept, added = self._match_keys(node, old, new)
        elif node.kind == "list" and isinstance(new, list):
            kept, added = _match_items(old, new)
        else:
            return False
        if not new and not node.style and not is_root:
            return False  # a block cannot be empty
        for index, pair in sorted(kept.items()):
            if pair:
                self.member(node, node.members[index], *pair)
        self.splices.rearrange(node, set(range(len(node.members))) - kept.keys(), added)
        return True

    def _match_keys(
        self, node: Node, old: dict[str, Json], new: dict[str, Json]
    ) -> tuple[dict[int, tuple[Json, Json] | None], dict[int, list[Addition]]]:
        """The members that stay, with their old and new values, and what goes in after which of them."""
        kept: dict[int, tuple[Json, Json] | None] = {}
        places: dict[str, int] = {}
        inherited: dict[str, Json] = {}
        renamed = {was: now for was, now in zip(old, new, strict=False) if was not in new and now not in old}
        for index, member in enumerate(node.members):
            key = member.key.text if member.key else ""
            if member.is_merge:
                source = self._merged(member.value)
                if source is not None and source.keys() <= new.keys():
                    kept[index], inherited = None, source
            elif key in places:
                kept[index] = None  # a fault that the file already had, and that only its author can settle
            elif key in new:
                kept[index], places[key] = (old[key], new[key]), index
            elif member.key and key in renamed and same(old[key], new[renamed[key]]):
                self.splices.replace_inline(member.key, renamed[key])
                kept[index], places[renamed[key]] = (old[key], old[key]), index
        added: dict[int, list[Addition]] = {}
        after = max(kept, default=BEFORE_ALL)
        for key, value in new.items():
            if key in places:
                after = places[key]
            elif not (key in inherited and same(inherited[key], value)):
                added.setdefault(after, []).append((key, value))
        return kept, added

    def _merged(self, node: Node) -> dict[str, Json] | None:
        """What a `<<` will bring in, if all its sources are anchors that stay."""
        merged: dict[str, Json] = {}
        for source in [member.value for member in node.members] if node.kind == "list" else [node]:
            value = self._anchors.get(source.anchor) if source.kind == "alias" else None
            if not isinstance(value, dict):
                return None
            merged = value | merged
        return merged


def _match_items(
    old: list[Json], new: list[Json]
) -> tuple[dict[int, tuple[Json, Json] | None], dict[int, list[Addition]]]:
    kept: dict[int, tuple[Json, Json] | None] = {}
    added: dict[int, list[Addition]] = {}
    was, now = [canonical(item) for item in old], [canonical(item) for item in new]
    # The ends that agree are pinned to each other, or equal items could be paired crosswise.
    shorter = min(len(was), len(now))
    for inwards in (range(shorter), range(-1, -shorter - 1, -1)):
        for index in inwards:
            if was[index] != now[index] or was[index].startswith("#"):
                break
            was[index] = now[index] = f"#{index}"
    matcher = SequenceMatcher(None, was, now, autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        paired = min(old_end - old_start, new_end - new_start)
        kept |= {old_start + step: (old[old_start + step], new[new_start + step]) for step in range(paired)}
        if new_start + paired < new_end:
            added[max(kept, default=BEFORE_ALL)] = [(None, item) for item in new[new_start + paired : new_end]]
    return kept, added
