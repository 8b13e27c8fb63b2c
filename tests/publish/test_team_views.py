"""A team's folder holds no trace of what the team may not discover."""

import json

import pytest

import toolcrib
from tests.publish.support import QUERY, add_server, add_tool, build, built_json
from tests.support import TOOL, TOOL_FOLDER, VERSION_FILE

VIEW = "teams/support/catalog.json"


def folder_of(repo, team="support"):
    return {path: content for path, content in build(repo).items() if path.startswith(f"teams/{team}/")}


@pytest.fixture
def secretive(repo):
    """With a server and a tool that support may not discover."""
    add_server(repo, "payroll", name="Salary Engine", url="https://hr.example.com/rpc")
    add_tool(repo, "payroll/bonus", {"analytics": "invoke"})
    add_tool(repo, "warehouse/purge", {"analytics": "admin"}, name="wipeAll")
    return repo


def test_not_a_byte_depends_on_hidden_tools_other_teams_bindings_or_extension_keys(repo):
    before = folder_of(repo)
    repo.write("registry/teams/finance.yaml", "name: Finance\n")
    add_server(repo, "payroll", owner_team="finance")
    add_tool(repo, "payroll/bonus", {"analytics": "invoke"})
    add_tool(repo, "warehouse/purge", {"finance": "admin"})
    repo.append(f"{TOOL_FOLDER}/access.yaml", "  - {team_id: finance, permission_level: invoke, reason: Pay.}\n")
    repo.append("registry/bindings/support-app.yaml", "rename: {payroll/bonus: pay}\n")
    for path in repo.root.glob("registry/**/*.yaml"):
        if path.read_text()[0] != "{":
            path.write_text(f"{path.read_text()}\nx-see: payroll/bonus\n")
    assert folder_of(repo) == before


def test_a_view_holds_what_the_team_may_discover_and_answers_as_the_whole_catalog_does(full):
    build(full)
    whole = toolcrib.load(full.root / "dist")
    for team in whole.teams:
        view = toolcrib.load(full.root / "dist/teams" / team.team_id)
        seen = [tool.tool_id for tool in whole.tools if whole.can(team.team_id, tool.tool_id, "discover")]
        assert [tool.tool_id for tool in view.tools] == seen != []
        assert {grant.team_id for grant in view.access} <= {team.team_id}
        for question in (["access", team.team_id], ["config", team.team_id, "--client", "claude-code"]):
            answers = [full.run(*question, "--catalog", path) for path in ("dist", f"dist/teams/{team.team_id}")]
            assert (answers[0].code, answers[0].out) == (answers[1].code, answers[1].out)
            # Only from a view does `config` warn that the deny list is partial.
            assert answers[0].err == answers[1].err or "partial" in answers[1].err


def test_a_team_with_no_grant_sees_only_itself(repo):
    repo.write("registry/teams/new.yaml", "name: New\n")
    assert b"warehouse" not in b"".join(folder_of(repo, "new").values())


def test_a_hidden_successor_is_withheld_with_its_reason_but_not_its_date(secretive):
    retirement = "{reason: Pay it out instead., sunset: 2027-01-01, replaced_by: payroll/bonus, x-to: payroll}"
    secretive.append(f"{TOOL_FOLDER}/tool.yaml", f"deprecated: {retirement}\n")
    files = build(secretive)
    assert json.loads(files[VIEW])["tools"][0]["deprecated"] == {
        "reason": "Ask its owner what to use instead.",
        "sunset": "2027-01-01",
        "replaced_by": None,
    }
    assert b'"replaced_by": "payroll/bonus"' in files["teams/analytics/catalog.json"]


def test_an_owners_contact_is_a_remark_too(secretive):
    secretive.append("registry/teams/data.yaml", "contact: For payroll ask elsewhere.\n")
    assert b"payroll" not in build(secretive)[VIEW]


def test_a_known_successor_stays_when_the_reason_is_withheld(secretive):
    add_tool(secretive, "warehouse/select", {"support": "discover"})
    secretive.append(
        f"{TOOL_FOLDER}/tool.yaml", "deprecated: {reason: Payroll says so., replaced_by: warehouse/select}"
    )
    deprecated = built_json(secretive, VIEW)["tools"][0]["deprecated"]
    assert (deprecated["replaced_by"], "Payroll" in deprecated["reason"]) == ("warehouse/select", False)


@pytest.mark.parametrize(
    "name",
    [
        "payroll/bonus",
        "PAYROLL",
        "Bonus",
        "salary engine",
        "https://hr.example.com/rpc",
        "mcp__x__wipeAll",
        "请改用bonus工具",
    ],
)
def test_a_remark_that_names_something_hidden_is_withheld(secretive, name):
    remark = json.dumps(f"Remarkable: see {name}.")
    lifecycle = f"version_status: {{1.0.0: {{status: deprecated, reason: {remark}}}}}\ndeprecated: {{reason: {remark}}}"
    secretive.append(f"{TOOL_FOLDER}/tool.yaml", f"enabled: false\ndisabled_reason: {remark}\n{lifecycle}\n")
    secretive.append(f"{TOOL_FOLDER}/access.yaml", f"    reason: {remark}\n")
    secretive.append(VERSION_FILE, f"notes: {remark}\n")
    secretive.append("registry/servers/warehouse/server.yaml", f"\ndescription: {remark}\n")
    files = build(secretive)
    assert files["catalog.json"].count(b"Remarkable") == 6
    assert files["teams/analytics/catalog.json"].count(b"Remarkable") == 5
    assert files[VIEW].count(b"Remarkable") == 0


def test_a_remark_stays_where_each_name_in_it_is_also_that_of_something_known(secretive):
    add_tool(secretive, "payroll/query")
    add_tool(secretive, "warehouse/purge-cache", {"support": "discover"})
    secretive.append(VERSION_FILE, "notes: Run purge-cache before a query.\n")
    [version] = [each for each in built_json(secretive, VIEW)["versions"] if each["tool_id"] == TOOL]
    assert version["notes"] == "Run purge-cache before a query."


def test_a_views_digest_is_of_its_own_content(full):
    def digest(team):
        return json.loads(full.read(f"dist/teams/{team}/catalog.json"))["digest"]

    build(full)
    before = digest("guests"), digest("support")
    full.replace(f"{QUERY}/access.yaml", "Refund", "Order")
    build(full)
    assert (digest("guests") == before[0], digest("support") == before[1]) == (True, False)
