"""An edit to a text, word by word, in Markdown."""

import re
from difflib import SequenceMatcher

from toolcrib.basics.text import counted
from toolcrib.report.markdown import plain

_CONTEXT = 6  # words kept on each side of an edit
_LONGEST_EDIT = 2000
_MOST_WORDS = 1500  # matching takes quadratic time


def edited(before: str, now: str) -> str:
    old, new = (re.findall(r"\S+", text) for text in (before, now))
    if old == new:
        return "only white space differs"
    if len(old) + len(new) > _MOST_WORDS:
        return " ".join(filter(None, [_marked("del", old), _marked("ins", new)]))
    pieces = []
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        if action == "equal":
            pieces.append(_context(new[new_start:new_end], new_start == 0, (old_end, new_end) == (len(old), len(new))))
        else:
            pieces += [_marked("del", old[old_start:old_end]), _marked("ins", new[new_start:new_end])]
    return " ".join(filter(None, pieces[:200])) + (" … **and more edits**" if len(pieces) > 200 else "")


def _context(words: list[str], is_first: bool, is_last: bool) -> str:
    head, tail = [] if is_first else words[:_CONTEXT], [] if is_last else words[-_CONTEXT:]
    kept = words if len(words) <= len(head) + len(tail) + 2 else [*head, "…", *tail]
    return plain(" ".join(word[:100] for word in kept))


def _marked(tag: str, words: list[str]) -> str:
    text = " ".join(words)
    rest = f" **and {counted(len(text) - _LONGEST_EDIT, 'more character')}**" if len(text) > _LONGEST_EDIT else ""
    return f"<{tag}>{plain(text[:_LONGEST_EDIT])}</{tag}>{rest}" if text else ""
