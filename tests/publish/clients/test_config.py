"""Each client's configuration."""

import json
import tomllib

import pytest

from tests.publish.support import add_server, add_tool, build
from toolcrib.publish.clients import CLIENTS


def config(repo, client, *arguments, team="support"):
    result = repo.run("config", team, "--client", client, *arguments)
    assert result.code == 0, result.err
    return result


def servers(repo, client, *arguments, team="support"):
    text = config(repo, client, *arguments, team=team).out
    [(key, found)] = (tomllib.loads(text) if client == "codex" else json.loads(text)).items()
    assert key == {"vscode": "servers", "codex": "mcp_servers"}.get(client, "mcpServers")
    return found


@pytest.mark.parametrize(
    ("client", "variable", "stdio", "sse", "http"),
    [
        ("claude-code", "${%s}", "stdio", "sse", "http"),
        ("vscode", "${env:%s}", "stdio", "sse", "http"),
        ("cursor", "${env:%s}", "stdio", None, None),
        ("cline", "${env:%s}", "stdio", "sse", "streamableHttp"),
        ("gemini", "${%s}", None, "sse", "http"),
    ],
)
def test_each_client_gets_its_own_types_and_variables(full, monkeypatch, client, variable, stdio, sse, http):
    monkeypatch.setenv("WAREHOUSE_TOKEN", "never-to-be-read")
    found = servers(full, client, "--include-staging")
    assert {name: entry.get("type") for name, entry in found.items()} == {
        "notes": stdio,
        "preview": sse,
        "warehouse": http,
    }
    assert found["warehouse"]["url"] == "https://warehouse.example.com/mcp"
    assert found["warehouse"]["headers"]["Authorization"] == "Bearer " + variable % "WAREHOUSE_TOKEN"
    assert (found["notes"]["command"], found["notes"]["args"]) == ("notes-mcp", ["--root", "/srv/shared notes"])
    assert found["notes"]["env"] == {"NOTES_TOKEN": variable % "NOTES_TOKEN", "LANG": "C.UTF-8"}
    # Any other key might be one that skips the user's confirmation.
    assert set().union(*found.values()) <= {"type", "url", "headers", "command", "args", "env", "includeTools"}


@pytest.mark.parametrize("client", CLIENTS)
def test_only_servers_with_a_served_tool_that_the_team_may_invoke_appear(full, client):
    assert list(servers(full, client, team="data")) == ["warehouse"]
    assert servers(full, client, team="guests") == {}
    assert "guests may invoke no tool" in config(full, client, team="guests").err


def test_the_artifact_holds_what_the_command_prints(full):
    files = build(full)
    view = ("--catalog", "dist/teams/support/catalog.json")
    for client in CLIENTS:
        for name, text in config(full, client, *view, "--format", "json").json["files"].items():
            assert files[f"teams/support/clients/{client}/{name}"].decode() == text
            assert config(full, client, *view, "--file", name).out == text
        assert config(full, client).out == config(full, client, *view).out


@pytest.mark.parametrize(("client", "key"), [("codex", "enabled_tools"), ("gemini", "includeTools")])
def test_an_allow_list_has_the_granted_tools_by_their_mcp_names(full, client, key):
    add_tool(full, "warehouse/seen", {"support": "discover"})
    assert {name: entry[key] for name, entry in servers(full, client).items()} == {
        "notes": ["findNotes"],
        "warehouse": ["query"],
    }
    assert "until its folder is trusted" in config(full, client).err
    assert "restrict" not in config(full, client).err


def denied(repo, *arguments):
    return config(repo, "claude-code", "--file", "settings.json", *arguments).json["permissions"]["deny"]


def test_a_deny_list_from_a_teams_view_names_only_what_it_may_discover_and_says_that_it_is_partial(full):
    add_tool(full, "warehouse/seen", {"support": "discover"}, name="look.only")
    add_tool(full, "warehouse/hidden")
    build(full)
    view = ("--catalog", "dist/teams/support/catalog.json")
    assert denied(full, *view) == ["mcp__warehouse__export", "mcp__warehouse__look_only"]
    notes = config(full, "claude-code", *view).err
    assert "partial" in notes and "--file settings.json" in notes and "hidden" not in notes


def test_a_revoked_tool_is_denied_wherever_the_whole_registry_is_at_hand(repo):
    add_tool(repo, "warehouse/purge", {"support": "invoke"})
    assert denied(repo) == []
    assert repo.run("revoke", "support", "warehouse/purge").code == 0
    files = build(repo)
    assert json.loads(files["deny-lists/support.json"]) == {"permissions": {"deny": ["mcp__warehouse__purge"]}}
    assert b"mcp__warehouse__purge" in files["team/support.html"]
    for source in ((), ("--catalog", "dist/catalog.json")):
        assert denied(repo, *source) == ["mcp__warehouse__purge"]
        assert "partial" not in config(repo, "claude-code", *source).err


def test_claude_code_gets_another_name_for_a_server_whose_own_it_keeps(repo):
    for server in ("workspace", "workspace-mcp", "computer-use"):
        add_server(repo, server)
        add_tool(repo, f"{server}/{server}", {"support": "invoke"})
    add_tool(repo, "workspace/wipe")
    assert set(servers(repo, "claude-code")) == {"computer-use-mcp", "warehouse", "workspace-mcp", "workspace-mcp-mcp"}
    assert denied(repo) == ["mcp__workspace-mcp-mcp__wipe"]
    assert "computer-use is called computer-use-mcp here" in config(repo, "claude-code").err
    assert "workspace" in servers(repo, "vscode")


def test_claude_code_says_which_variable_it_would_send_empty(repo):
    add_server(repo, "web", headers={"Authorization": "Bearer ${NPM_TOKEN}", "X-Key": "${WEB_KEY}"})
    add_server(repo, "local", command="run", env={"NPM_TOKEN": "${NPM_TOKEN}"})
    for server in ("web", "local"):
        add_tool(repo, f"{server}/{server}", {"support": "invoke"})
    [note] = [line for line in config(repo, "claude-code").err.splitlines() if "empty" in line]
    assert "`${NPM_TOKEN}` to web empty" in note


def test_gemini_says_what_it_would_expand(repo):
    assert "$" not in config(repo, "gemini").err
    add_server(repo, "odata", url="https://example.com/mcp?$top=5&price=$")
    add_server(repo, "local", command="run", args=["${ROOT}"], env={"PASSWORD": "${DB_PASSWORD}"})
    for server in ("odata", "local"):
        add_tool(repo, f"{server}/{server}", {"support": "invoke"})
    notes = config(repo, "gemini").err
    assert "reads `$top` as a variable, so odata" in notes and "so local" not in notes
    assert "twice: in the value of DB_PASSWORD, write" in notes


@pytest.mark.parametrize("client", ["vscode", "cursor", "cline"])
def test_a_client_that_cannot_restrict_says_so_unless_there_is_nothing_to_restrict(repo, client):
    assert "cannot restrict tools: every tool of warehouse" in config(repo, client).err
    assert config(repo, client, team="data").err == ""


def test_codex_takes_secrets_by_name(repo):
    headers = {"Authorization": "Bearer ${A}", "X-Key": "${B}", "X-Mixed": "id=${C}", "X-Plain": "yes"}
    add_server(repo, "web", headers=headers)
    add_server(repo, "local", command="run", args=['a "b" \\ é\n😀'], env={"D": "${D}", "E": "${OTHER}", "F.G": "1"})
    for server in ("web", "local"):
        add_tool(repo, f"{server}/{server}", {"support": "invoke"})
    found = servers(repo, "codex")
    assert found["web"] == {
        "url": "https://example.com/mcp",
        "bearer_token_env_var": "A",
        "http_headers": {"X-Plain": "yes"},
        "env_http_headers": {"X-Key": "B", "X-Mixed": "MCP_WEB_X_MIXED"},
        "enabled_tools": ["web"],
    }
    assert (found["local"]["args"], found["local"]["env"]) == (['a "b" \\ é\n😀'], {"F.G": "1"})
    assert found["local"]["env_vars"] == ["D", "E"]
    notes = config(repo, "codex").err
    assert "set MCP_WEB_X_MIXED to `id=${C}`" in notes and "set E to `${OTHER}`" in notes


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"transport": "sse"}, "does not speak SSE"),
        ({"url": "https://${HOST}/mcp"}, "variable in a URL"),
        ({"command": "run", "args": ["${HOME}"]}, "variable in a command line"),
        ({"transport": "stdio", "url": "stdio://odd"}, "gives no command"),
    ],
)
def test_a_server_that_codex_cannot_be_given_is_left_out_with_the_reason(repo, keys, why):
    add_server(repo, "odd", **keys)
    add_tool(repo, "odd/one", {"support": "invoke"})
    assert list(servers(repo, "codex")) == ["warehouse"]
    assert why in config(repo, "codex").err


def test_codex_keeps_a_dot_in_a_name(repo):
    for index, server in enumerate(("eu.db", "eu-db")):
        add_server(repo, server)
        add_tool(repo, f"{server}/tool{index}", {"support": "invoke"})
    found = servers(repo, "codex")
    assert (found["eu.db"]["enabled_tools"], found["eu-db"]["enabled_tools"]) == (["tool0"], ["tool1"])


def test_codex_never_hands_one_servers_secret_to_another(repo):
    for server, variable in (("a", "GITHUB_TOKEN"), ("b", "GITLAB_TOKEN"), ("c", "GITHUB_TOKEN")):
        add_server(repo, server, command="run", env={"API_TOKEN": f"${{{variable}}}"})
        add_tool(repo, f"{server}/{server}", {"support": "invoke"})
    assert list(servers(repo, "codex")) == ["a", "c", "warehouse"]
    assert "b is left out: Codex would give it the API_TOKEN of another server" in config(repo, "codex").err


def test_claude_code_says_which_tool_it_cannot_deny(repo):
    add_tool(repo, "warehouse/a.b", {"support": "invoke"})
    add_tool(repo, "warehouse/a_b", {"support": "discover"})
    assert "mcp__warehouse__a_b cannot be denied" in config(repo, "claude-code").err


def test_mistakes_are_told_what_to_type(repo):
    assert "did you mean `support`" in repo.run("config", "suport", "--client", "codex").err
    result = repo.run("config", "support", "--client", "codex", "--file", "settings.json")
    assert (result.code, result.out, "its files are: config.toml" in result.err) == (2, "", True)
