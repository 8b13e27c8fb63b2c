"""Which version a server is taken to run, and what that does to a call."""

import json

import pytest

from tests.gateway.support import ACT, ERAS, listed, schema, text_of, until

pytestmark = pytest.mark.anyio
SUM, TOTAL = schema(["sum"], sum="integer"), schema(["total"], total="integer")
OLD = {"input_schema": schema(q="string", note="string"), "output_schema": SUM}
NEW = {"input_schema": schema(query="string", note="string"), "output_schema": TOTAL}
RENAMING = [{"op": "rename", "path": "/q", "to": "/query"}]
ADAPTER = {"to": "2.0.0", "call": RENAMING, "result": [{"op": "rename", "path": "/total", "to": "/sum"}]}
ONE, TWO = schema(a="string"), schema(a="string", b="string")


def deployed(number):
    version = {1: OLD, 2: NEW}[number]
    return [listed("find", *version.values()), listed("plain", version["input_schema"]), listed("act")]


@pytest.fixture(scope="module")
def backend(shared):
    return shared.backend()


@pytest.fixture(scope="module")
def gateway(shared, backend):
    pinned = {"support": "^1.0.0", "analytics": "invoke"}
    for kind in ("http", "old-http"):
        shared.server(kind, **backend.keys(kind))
        shared.tool(f"{kind}/find", {"1.0.0": OLD, "2.0.0": NEW}, pinned, [ADAPTER])
    inputs = {"1.0.0": {"input_schema": OLD["input_schema"]}, "2.0.0": {"input_schema": NEW["input_schema"]}}
    shared.tool("http/plain", inputs, pinned, [{"to": "2.0.0", "call": RENAMING}])
    versions = {"1.0.0": ONE, "1.0.1": ONE, "1.1.0": TWO, "1.1.1": TWO, "2.0.0": schema(["z"], z="integer")}
    yanked = {"2.0.0": {"status": "yanked", "reason": "It loses data."}}
    files = {number: {"input_schema": each} for number, each in versions.items()}
    shared.tool("http/grown", files, current_version="1.0.0", version_status=yanked)
    shared.build()
    return shared.serve("--relist", "0.2")


async def settled(gateway, client, name, running):
    """Wait until the gateway takes the tool to be at that version, and lets an empty call through."""

    async def is_settled():
        return not (await client.call_tool(name, {})).is_error and gateway.calls[-1]["running"] == running

    await until(is_settled)


@pytest.mark.parametrize(("kind", "era"), [("http", ERAS[1]), ("old-http", ERAS[0])])
async def test_a_pinned_team_is_bridged_once_the_server_is_redeployed(gateway, backend, kind, era):
    backend.deploy(deployed(1), results={"find": {"sum": 3}})
    async with gateway.client(f"support/{kind}", era) as client:
        await settled(gateway, client, "find", "1.0.0")
        await client.call_tool("find", {"q": kind})
        backend.deploy(deployed(2), results={"find": {"total": 3}})
        await settled(gateway, client, "find", "2.0.0")
        result = await client.call_tool("find", {"q": kind})
        assert (await client.list_tools()).tools[0].input_schema == OLD["input_schema"]
    assert [call["arguments"] for call in backend.calls_with(kind)] == [{"q": kind}, {"query": kind}]
    assert result.structured_content == json.loads(text_of(result)) == {"sum": 3}


async def test_a_result_that_does_not_fit_says_that_the_call_ran(gateway, backend):
    backend.deploy(deployed(2), results={"find": {"total": 3}})
    async with gateway.client("support/http") as client:
        await settled(gateway, client, "find", "2.0.0")
        for results in ({"find": {"total": "three"}}, {}):
            backend.deploy(deployed(2), results=results)
            result = await client.call_tool("find", {})
            assert result.is_error and "The call did run" in text_of(result)


async def test_while_replicas_disagree_only_calls_that_come_out_the_same_go_through(gateway, backend):
    async with gateway.client("support/http") as client:
        backend.deploy(deployed(1), deployed(2), results={"find": {"sum": 3}})

        async def is_refused():
            return "side by side" in text_of(await client.call_tool("plain", {"q": "early"}))

        await until(is_refused)
        for _ in range(20):
            assert "side by side" in text_of(await client.call_tool("plain", {"q": "rolling"}))
            assert "side by side" in text_of(await client.call_tool("find", {"note": "rolling"}))
            assert not (await client.call_tool("plain", {"note": "either"})).is_error
        assert backend.calls_with("rolling") == []
        backend.deploy(deployed(2), results={"find": {"total": 3}})
        await settled(gateway, client, "find", "2.0.0")


@pytest.mark.parametrize(
    ("served", "running"),
    [
        (ONE | {"description": "Reworded.", "$schema": "http://json-schema.org/draft-07/schema#"}, "1.0.0"),
        (TWO, "1.1.1"),
        (schema(a="string", c="string"), "1.0.1"),
    ],
    ids=["current among equals", "highest among equals", "highest that is honoured"],
)
async def test_the_running_version(gateway, backend, served, running):
    backend.deploy([listed("grown", served)])
    async with gateway.client("support/http") as client:
        await settled(gateway, client, "grown", running)


async def test_a_key_that_only_the_server_declares_is_refused(gateway, backend):
    backend.deploy([listed("grown", schema(a="string", admin="boolean"))])
    async with gateway.client("support/http") as client:

        async def refusal():
            result = await client.call_tool("grown", {"admin": True})
            return result.is_error and text_of(result)

        assert "/admin" in await until(refusal)
        assert not (await client.call_tool("grown", {"a": "x"})).is_error


@pytest.mark.parametrize(
    ("served", "words"),
    [
        (listed("grown", schema(a="integer")), "has drifted"),
        (listed("grown", schema(["z"], z="integer")), "yanked"),
        (listed("other", ACT), "is gone from its server"),
    ],
)
async def test_calls_are_refused_if_the_server_runs_nothing_that_may_be_served(gateway, backend, served, words):
    backend.deploy([served])
    async with gateway.client("support/http") as client:

        async def is_refused():
            return words in text_of(await client.call_tool("grown", {}))

        await until(is_refused)
        assert (await client.call_tool("grown", {"a": words})).is_error
    assert (backend.calls_with(words), gateway.calls[-1]["decision"]) == ([], "refused")


def test_yank_warns_of_that(repo):
    assert "until then a gateway refuses" in repo.run("yank", "warehouse/query@1.0.0").out
