"""Markdown in which users' text stays text: no markup, link, image or mention can come from it."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from toolcrib.basics.text import printable, shorten

# A GitHub comment holds 65,536 characters. Counting bytes keeps a step summary within its limit too.
MAX_BYTES = 64_000

_MARKUP = re.compile(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@", re.IGNORECASE)
# GitHub makes links, mentions and emoji of these after rendering, everywhere but in code.
_LIVE_WORD = re.compile(r"(?<!\S)(?=\S{0,300}?(?:@|://|www\.|#\d|:\w+:|GH-\d))\S+", re.IGNORECASE)


def code(text: str) -> str:
    """Format text as inline code that is safe in a table's cell and next to any other Markdown."""
    text = printable(text)
    if text.strip() == text != "" and not re.search(r"[`<|]|\\$", text):
        return f"`{text}`"
    return f"<code>{_escaped(text)}</code>"


def plain(text: str) -> str:
    """Escape text for use in the middle of a line."""
    text, pieces, done = printable(text), [], 0
    for word in _LIVE_WORD.finditer(text):
        pieces += [_escaped(text[done : word.start()]), f"<code>{_escaped(word[0])}</code>"]
        done = word.end()
    return "".join(pieces) + _escaped(text[done:])


def prose(message: str, limit: int = 600) -> str:
    """Format one of toolcrib's messages, whose backticks mark code. Users' text may be anywhere in it."""
    # Code that touches more code would read as one span, so such a mark stays a plain backtick.
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", shorten(message, limit))
    return "".join(code(piece) if index % 2 else plain(piece) for index, piece in enumerate(pieces))


def codes(names: Sequence[str], limit: int = 12) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(code(shorten(name, 160)) for name in names[:limit]) + more


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(*headings: str) -> str:
    return f"{row(*headings)}\n{'|---' * len(headings)}|"


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda mark: f"\\{mark[0]}", html.escape(text, quote=False))


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    items: Sequence[str]  # worst first; each is whole lines, and is kept or left out as one
    head: str = ""  # the header rows, if the items are a table's rows
    folded: bool = False


def document(opening: str, sections: Sequence[Section]) -> str:
    """Join the sections within MAX_BYTES. They share the room evenly, and each counts what it leaves out."""
    filled = [section for section in sections if section.items]
    room = MAX_BYTES - len(opening.encode())
    rendered: dict[int, str] = {}
    for index in sorted(range(len(filled)), key=lambda index: sum(map(len, filled[index].items))):
        rendered[index] = _section(filled[index], room // (len(filled) - len(rendered)))
        room -= len(rendered[index].encode())
    return opening + "".join(rendered[index] for index in range(len(filled)))


def _section(section: Section, room: int) -> str:
    room -= 200 + len(section.title) + len(section.head)
    kept = []
    for item in section.items:
        room -= len(item.encode()) + 1
        if room < 0:
            break
        kept.append(item)
    body = "\n".join(filter(None, [section.head, *kept]))
    if left_out := len(section.items) - len(kept):
        body += f"\n\n… and {left_out:,} more, for which there is no room here."
    if section.folded:
        return f"\n<details><summary>{section.title}</summary>\n\n{body}\n\n</details>\n"
    return f"\n### {section.title}\n\n{body}\n"
