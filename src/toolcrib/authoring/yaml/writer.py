"""JSON values as YAML that is pleasant to review, and that YAML 1.1 and 1.2 readers agree on."""

import re
from datetime import UTC, date, datetime
from typing import cast

import yaml

from toolcrib.basics.json_values import Json

_WIDTH = 100
_TAG = "tag:yaml.org,2002:"
# PyYAML quotes what it would itself misread. Other readers also take these for numbers or booleans.
_NOT_TEXT_ELSEWHERE = r"[yYnN]|[-+]?(?:0[ox]\w+|[0-9_]*\.?[0-9_]*(?:[eE][-+]?[0-9]+)?)"


class Day(str):
    """A date, which is text to toolcrib and is written without quotes."""


def today() -> Day:
    return day(datetime.now(UTC).date())


def day(when: date) -> Day:
    return Day(when.isoformat())


def block(value: Json, indent: int = 2) -> str:
    """Whole lines, as a file or the body of a mapping holds them."""
    return _dump(value, _Writer, indent, _WIDTH)


def inline(value: Json) -> str:
    """One line, which can stand anywhere, inside brackets too."""
    return _dump([value], _InlineWriter, 2, 2**31)[1:-2]


def _dump(value: Json, writer: type[yaml.SafeDumper], indent: int, width: int) -> str:
    text = yaml.dump(value, Dumper=writer, allow_unicode=True, sort_keys=False, indent=indent, width=width)
    # Whatever is invisible stands in double quotes, and becomes an escape so that a reviewer sees it.
    return re.sub(r"[^\0-~]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], text)


class _Writer(yaml.SafeDumper):
    one_line = False

    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        style = super().choose_scalar_style()
        # Double quotes, as in the JSON that schemas come from, unless they would need escapes.
        return '"' if style == "'" and not re.search(r'["\\]', cast(yaml.ScalarEvent, self.event).value) else style

    def text(self, text: str) -> yaml.Node:
        return self.represent_scalar(f"{_TAG}str", text, self._style(text))

    def _style(self, text: str) -> str | None:
        if not text.replace("\n", "").isprintable() or re.fullmatch(_NOT_TEXT_ELSEWHERE, text):
            return '"'
        if "\n" in text:
            return '"' if self.one_line or text.endswith("\n\n") or text.isspace() else "|"
        return ">" if len(text) > _WIDTH - 15 and " " in text and text == text.strip() and not self.one_line else None

    def day(self, text: Day) -> yaml.Node:
        return self.represent_scalar(f"{_TAG}timestamp", str(text))

    def items(self, items: list[Json]) -> yaml.Node:
        short = all(not isinstance(item, dict | list) and str(item).isprintable() for item in items)
        return self.represent_sequence(f"{_TAG}seq", items, self.one_line or (short and len(str(items)) <= 70))

    def members(self, members: dict[str, Json]) -> yaml.Node:
        return self.represent_mapping(f"{_TAG}map", members, self.one_line)


_Writer.add_representer(str, _Writer.text)
_Writer.add_representer(Day, _Writer.day)
_Writer.add_representer(list, _Writer.items)
_Writer.add_representer(dict, _Writer.members)


class _InlineWriter(_Writer):
    one_line = True
