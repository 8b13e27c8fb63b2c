"""Hostile text, and a reader of built pages."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

EVIL = "</script></title><img src=x onerror=alert(1)>\"' `<script>alert(2)</script>` {{ 7 * 7 }} \u202e\x1b"
EVIL_AS_SHOWN = EVIL.replace("\u202e\x1b", "\\u202e\\u001b")
LONG = "w" * 150
KINDS_OF_PAGE = [
    "index.html",
    "servers.html",
    "teams.html",
    "access.html",
    "migrations.html",
    "server/warehouse.html",
    "server/evil.html",
    "tool/warehouse/query.html",
    "tool/evil/tool.html",
    "team/support.html",
    "team/evil.html",
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, *names):
        return [attributes[name] for _, attributes in self.elements for name in names if name in attributes]


def links_of(site):
    """Each page's links, as (page, link, the file that it leads to or None if it leaves the site, fragment)."""
    for path in site.rglob("*.html"):
        for link in Page(path).values("href", "src", "action"):
            parts = urlsplit(link)
            inside = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            yield path, link, None if parts.scheme or parts.netloc else inside, unquote(parts.fragment)
