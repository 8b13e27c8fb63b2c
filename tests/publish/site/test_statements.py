"""Whatever a page says of who may call what, at which version, is what `resolve` answers."""

import random
import re
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest

import toolcrib
from tests.publish.support import add_server, add_tool, build

TEAMS = ["analytics", "data", "support"]  # data owns every server
TOOLS = ["live/a", "live/b", "live/c", "gone/a", "soon/a"]
VERSIONS = ["1.0.0", "1.1.0", "2.0.0"]
ENDS = [datetime(2090, 1, day, tzinfo=UTC) for day in (1, 2)]
MOMENTS = [ENDS[0] - timedelta(seconds=1), ENDS[0], ENDS[1]]


def set_up(repo, choose):
    repo.git("rm", "-rq", "registry/servers", "registry/bindings")
    for server_id, status in {"live": "active", "gone": "decommissioned", "soon": "staging"}.items():
        add_server(repo, server_id, deployment_status=status)
    for tool_id in TOOLS:
        add_tool(repo, tool_id, current_version=choose(VERSIONS[1:]))
        folder = f"registry/servers/{tool_id}"
        for number in VERSIONS[1:]:
            repo.write(f"{folder}/versions/{number}.yaml", repo.read(f"{folder}/versions/1.0.0.yaml"))
        rows = [
            {"team_id": team, "permission_level": choose(["discover", "invoke", "invoke", "admin"])}
            | choose([{}, {"version": "^1.0.0"}, {"version": "1.0.0"}, {"version": "^2.0.0"}])
            for team in ("analytics", "support")
        ]
        repo.write(f"{folder}/access.yaml", {"grants": rows})


def random_command(choose):
    team, tool_id = choose(["analytics", "support"]), choose(TOOLS[:3] * 3 + TOOLS)
    yank = ("yank", f"{tool_id}@{choose(VERSIONS)}")
    expiring = ("grant", team, tool_id, "--level", choose(["invoke", "admin"]), "--until", choose(ENDS).isoformat())
    return choose(
        [yank, yank, yank, expiring, expiring, ("revoke", team, tool_id), ("disable", tool_id), ("enable", tool_id)]
    )


def text(html):
    shown = re.sub(r"<span [^>]* hidden [^>]*>[^<]*</span>", "", html)
    return " ".join(unescape(re.sub("<[^>]+>", " ", shown)).split())


def rows(html):
    """The markup of each cell, for each row of a table that has a heading."""
    found = re.findall(r'<tr><th scope="row">(.*?)</th>(.*?)</tr>', html, re.DOTALL)
    return [[head, *re.findall(r"<td[^>]*>(.*?)</td>", cells, re.DOTALL)] for head, cells in found]


def has_ended(said, moment):
    end = re.search(r"until (\S+ \S+) UTC", said)
    return bool(end) and datetime.fromisoformat(f"{end[1]}Z") <= moment


def says_callable(cells, moment):
    """What a reader takes from a level and the remarks beside it, at that moment."""
    said = text(" ".join(cells))
    level = said.partition(" ")[0]
    if has_ended(said, moment):
        level = (re.search(r"UTC, then (\w+)", said) or [None, None])[1]
    assert ("unserved" in cells[0]) == ("not served" in said and not said.startswith("discover"))
    return level in ("invoke", "admin") and "not served" not in said


def said_by_table(html, moment):
    """By the row's heading, the version that calls reach."""
    return {text(head): text(cells[1]).split()[0] for head, *cells in rows(html) if says_callable(cells, moment)}


def said_by_list(said, moment):
    return [each.split()[0] for each in said.split(",") if not has_ended(each, moment)]


def check_tool_page(html, reached, moment):
    assert said_by_table(html.partition('<section id="access">')[2], moment) == reached
    timeline = {}
    for number, release in re.findall(r'<li id="v([^"]+)"(.*?)(?=<li id="v|</section>)', html, re.DOTALL):
        for said in re.findall(r"Resolved by (.*?)</p>", release, re.DOTALL):
            timeline |= dict.fromkeys(said_by_list(text(said), moment), number)
    assert timeline == reached


def check_matrix(html, reached, moment):
    teams = re.findall(r'<th scope="col" title="([^"]+)"', html)
    said = {
        (team, re.search(r"tool/(.*?)\.html", head)[1])
        for head, *cells in rows(html)
        for team, cell in zip(teams, cells, strict=True)
        if says_callable([cell], moment)
    }
    assert said == reached.keys()


def check_migrations(html, reached, moment):
    for tool_id, number, card in re.findall(r'id="from-([^@]+)@([^"]+)"(.*?)</article>', html, re.DOTALL):
        teams, _, remark = text(card).partition("Still on it: ")[2].partition(" Not served")
        for team in said_by_list(teams, moment):
            assert reached.get((team, tool_id)) == (None if remark else number)


def check_lists(pages, catalog):
    """The version beside a tool's name is what its owner, who has no pin, gets; otherwise a badge says why not."""
    for tool_id in TOOLS:
        [row] = [each for each in pages["index.html"].split("<li>") if f"tool/{tool_id}.html" in each]
        [again] = [each for each in pages[f"server/{tool_id[:4]}.html"].split("<li>") if f"tool/{tool_id}.html" in each]
        heading = re.search("<h1>.*?</h1>", pages[f"tool/{tool_id}.html"], re.DOTALL)[0]
        version = catalog.resolve("data", tool_id)
        for html in (row, again, heading):
            number = re.search(r'class="version">([^<]+)', html)[1]
            withdrawn = re.search(r'class="badge \w+">(yanked|disabled|decommissioned|staging)<', html)
            assert (None if withdrawn else number) == (version and version.semver)


def check_counts(html, first, last):
    for tile in html.split("<li>")[1:]:
        team = re.search("<code>(.*?)</code>", tile)[1]
        standing = int(re.search(r"may call (\d+)", tile)[1])
        expiring = int((re.search(r"(\d+) more by", tile) or [0, 0])[1])
        assert [standing + expiring, standing] == [sum(each == team for each, _ in when) for when in (first, last)]


def reached_at(catalog, moment):
    versions = {(team, tool_id): catalog.resolve(team, tool_id, at=moment) for team in TEAMS for tool_id in TOOLS}
    return {key: version.semver for key, version in versions.items() if version}


@pytest.mark.parametrize("seed", range(4))
def test_every_page_agrees_with_resolve(repo, seed):
    choose = random.Random(seed).choice
    set_up(repo, choose)
    states = []
    for _ in range(5):
        for _ in range(4):
            repo.run(*random_command(choose))  # One that makes no sense just now is refused, and changes nothing.
        pages = {path: content.decode() for path, content in build(repo).items() if path.endswith(".html")}
        catalog = toolcrib.load(repo.root / "dist")
        over_time = [reached_at(catalog, moment) for moment in MOMENTS]
        for moment, reached in zip(MOMENTS, over_time, strict=True):
            for tool_id in TOOLS:
                by_team = {team: number for (team, each), number in reached.items() if each == tool_id}
                check_tool_page(pages[f"tool/{tool_id}.html"], by_team, moment)
            for team in TEAMS:
                by_tool = {tool_id: number for (each, tool_id), number in reached.items() if each == team}
                assert said_by_table(pages[f"team/{team}.html"], moment) == by_tool
            check_matrix(pages["access.html"], reached, moment)
            check_migrations(pages["migrations.html"], reached, moment)
        check_counts(pages["teams.html"], over_time[0], over_time[-1])
        check_lists(pages, catalog)
        states.append(over_time)
    assert states[0] != states[-1] and any(first != last for first, _, last in states), "the seed tests too little"
