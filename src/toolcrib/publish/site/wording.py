"""Values as the pages show them."""

import re
from datetime import UTC, datetime

from markupsafe import Markup, escape
from pydantic_core import to_json

from toolcrib.basics.json_values import Json
from toolcrib.basics.text import printable

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\]+(?:/\S*)?", re.IGNORECASE)
_EMAIL_ADDRESS = re.compile(r"(?:mailto:)?([\w.+-]+@[\w-]+(?:\.[\w-]+)+)", re.ASCII)
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def contact_link(contact: str) -> str | None:
    """The only link that a registry can put on a page: a web or an email address, and nothing else."""
    if email := _EMAIL_ADDRESS.fullmatch(contact):
        return f"mailto:{email[1]}"
    return contact if _WEB_ADDRESS.fullmatch(contact) and contact.isprintable() else None


def prose(text: str) -> str:
    """Backticks mark code. No other Markdown is read, so a description cannot hide anything or link anywhere."""
    text = text.strip()
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(text)))) if "`" in text else text


def tag_key(tag: str) -> str:
    """The same in the search index as in a page, where hidden characters are spelt out."""
    return printable(tag.casefold())


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def pretty(value: Json) -> str:
    """`json.dumps` indents in pure Python, which would double the time that a page takes."""
    return to_json(value, indent=2).decode()


def moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def milliseconds(latency: float | None) -> str:
    return "none" if latency is None else f"{latency:,.0f} ms"


def percentage(share: float) -> str:
    """Rounded down, so that 100% means every probe."""
    return f"{int(round(share * 1000, 6)) / 10:g}%"


FILTERS = (contact_link, prose, tag_key, sentence, pretty, moment, milliseconds, percentage)
