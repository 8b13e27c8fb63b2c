"""The site's files, as a browser with no script reads them."""

import functools
import re

import pytest

from tests.publish.site.support import EVIL_AS_SHOWN, KINDS_OF_PAGE, Page, links_of
from tests.publish.support import files_in
from toolcrib.basics.text import is_hidden
from toolcrib.publish.site.wording import contact_link, percentage


def text_of(path):
    return " ".join(Page(path).text.split())


def test_every_link_leads_somewhere_and_every_page_is_linked_to(site):
    ids = functools.cache(lambda path: Page(path).values("id"))
    links = list(links_of(site))
    assert {link for _, link, target, _ in links if target is None} == {"mailto:data@example.com"}
    for page, link, target, fragment in links:
        if target:
            assert target.is_file() and target.is_relative_to(site), (page, link)
            assert not fragment or ids(target).count(fragment) == 1, (page, link)
    assert set(site.rglob("*.html")) <= {target for page, _, target, _ in links if target != page}


@pytest.mark.parametrize("path", KINDS_OF_PAGE)
def test_a_registrys_text_is_only_ever_text(site, path):
    page = Page(site / path)
    assert EVIL_AS_SHOWN in page.text
    assert set(filter(is_hidden, page.text)) == {"\n"}
    for tag, attributes in page.elements:
        assert not any(name.startswith("on") or name == "style" for name in attributes)
        assert tag not in ("script", "img") or "assets/" in attributes["src"]
    assert page.values("content")[0].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize(
    ("contact", "link"),
    [
        ("team@example.com", "mailto:team@example.com"),
        ("https://chat.example.com/team", "https://chat.example.com/team"),
        ("javascript:alert(1)//https://example.com", None),
        ("//example.com", None),
        ("#channel", None),
    ],
)
def test_only_a_web_or_email_address_becomes_a_link(contact, link):
    assert contact_link(contact) == link


def test_a_tools_page_tells_its_history_and_how_to_get_it(site):
    text = text_of(site / "tool/warehouse/query.html")
    assert re.search(r'1\.1\.0 accepts this call and 2\.0\.0 refuses it\{"sql": "\w*"\}', text)
    assert "Migration window 1.0.0 → 2.0.0 sunset 2027-03-01" in text and "Still on it: support" in text
    assert "Schemas of 1.0.0" in text and "at most 500" in text
    assert "toolcrib grant TEAM warehouse/query --level invoke" in text


def test_the_matrix_has_every_tool_once_over_its_pages(site):
    sheets = [site / "access.html", *site.glob("access/*.html")]
    links = [link for sheet in sheets for link in Page(sheet).values("href") if "#" not in link]
    linked = [link.partition("tool/")[2] for link in links if "tool/" in link]
    assert len(sheets) > 1
    assert sorted(linked) == sorted(files_in(site / "tool"))


def test_health_is_shown_with_its_date(site):
    page = Page(site / "server/warehouse.html")
    assert re.search("healthy on 2026-07-01 12:00 UTC .* Reachable66.6% Median125 ms", " ".join(page.text.split()))
    bars = [(each.get("class"), each["height"]) for tag, each in page.elements if tag == "rect"]
    assert bars == [(None, "100.0%"), ("failed", "100%"), ("flag", "3"), (None, "25.0%")]
    assert "healthy on 2026-06-27 08:00 UTC It was not probed" in text_of(site / "server/notes.html")
    assert "Health" not in text_of(site / "server/archive.html")


def test_health_changes_nothing_but_pages_and_its_own_file(source, site):
    assert source.run("build", "--out", "plain").code == 0
    plain, with_health = files_in(source.root / "plain"), files_in(site)
    changed = {path for path in plain | with_health if plain.get(path) != with_health.get(path)}
    assert {path for path in changed if not path.endswith(".html")} == {"SHA256SUMS", "health.json"}


def test_a_store_that_is_none_stops_the_build(repo):
    for store in ("missing.sqlite", "registry/registry.yaml"):
        result = repo.run("build", "--health", store)
        assert (result.code, store in result.err, (repo.root / "dist").exists()) == (2, True, False)


@pytest.mark.parametrize(("share", "shown"), [(1, "100%"), (0.99999, "99.9%"), (0.57, "57%"), (0, "0%")])
def test_only_a_server_that_always_answered_has_a_hundred_per_cent(share, shown):
    assert percentage(share) == shown
