"""Servers that are down, slow, restarted or redeployed. No periodic listing comes to the rescue here."""

import signal
import socket
import uuid

import anyio
import pytest

from tests.gateway.support import listed, names, schema, text_of, until

pytestmark = pytest.mark.anyio
WEB = ("http", "old-http", "sse")
QUIET = ("quiet-http", "old-quiet-http")
BROKEN = listed("act", schema(["other"], other="string"))


@pytest.fixture(scope="module")
def backend(shared):
    return shared.backend()


@pytest.fixture(scope="module")
def gateway(shared, backend):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        shared.server("down", transport="http", url=f"http://127.0.0.1:{closed.getsockname()[1]}/mcp")
        shared.server("missing", transport="stdio", command=str(shared.root / "no-such-program"))
        for kind in (*WEB, *QUIET, "stdio"):
            shared.server(kind, **backend.keys(kind))
        for server_id in (*WEB, *QUIET, "stdio", "down", "missing"):
            shared.tool(f"{server_id}/act")
        for kind in ("http", "old-http"):
            shared.server(f"asking-{kind}", **backend.keys(kind))
            shared.tool(f"asking-{kind}/act")
            shared.tool(f"asking-{kind}/ask")
        shared.build()
        yield shared.serve("--allow-commands", "--relist", "1h", "--max-calls", "4")


@pytest.fixture(autouse=True)
def _as_registered(backend):
    backend.deploy([listed("act")])


@pytest.mark.parametrize(("server_id", "why"), [("down", "could not be reached"), ("missing", "could not be started")])
async def test_a_server_that_is_down_costs_only_its_own_calls(gateway, server_id, why):
    async with gateway.client(f"support/{server_id}") as client, gateway.client("support/http") as other:
        assert await names(client) == ["act"]
        assert (
            text_of(await client.call_tool("act", {}))
            == f"The server {server_id} is unavailable. The call did not run."
        )
        assert "/do" in text_of(await client.call_tool("act", {"do": 1}))
        assert not (await other.call_tool("act", {})).is_error
    assert f"error: {server_id} {why}" in gateway.stderr


async def test_the_first_call_after_a_restart_meets_what_now_runs(gateway, backend):
    async def results():
        mark, texts = uuid.uuid4().hex, []
        for kind in (*WEB, *QUIET):
            async with gateway.client(f"support/{kind}") as client:
                texts.append(text_of(await client.call_tool("act", {"value": mark})))
        return len(backend.calls_with(mark)), texts

    assert (await results())[0] == 5
    for tool, reached in ((BROKEN, 0), (listed("act"), 5)):
        backend.stop()
        backend.deploy([tool])
        backend.start()
        count, texts = await results()
        assert count == reached and all(reached or "has drifted" in text for text in texts)


@pytest.mark.parametrize("kind", [*WEB, "stdio"])
async def test_a_call_that_its_server_dies_of_is_not_sent_again(gateway, backend, kind):
    mark = uuid.uuid4().hex
    async with gateway.client(f"support/{kind}") as client:
        result = await client.call_tool("act", {"do": "exit", "value": mark})
        if kind != "stdio":
            backend.stop()
            backend.start()
        assert not (await client.call_tool("act", {})).is_error
    assert result.is_error and "may have run" in text_of(result) and str(backend.port) not in text_of(result)
    assert len(backend.calls_with(mark)) == 1


@pytest.mark.parametrize("kind", [*WEB, *QUIET])
async def test_calls_in_a_row_need_no_further_listing(gateway, backend, kind):
    async with gateway.client(f"analytics/{kind}") as client:
        await client.call_tool("act", {})
        before = backend.events.count({"listed": True})
        for _ in range(20):
            await client.call_tool("act", {})
    # On a busy machine a socket may lie idle for long enough to be closed.
    assert backend.events.count({"listed": True}) - before < 10


async def test_a_session_that_the_server_has_ended_is_replaced(gateway, backend):
    async with gateway.client("analytics/old-http") as client:
        await client.call_tool("act", {"value": "session"})
        session = {"mcp-session-id": backend.calls_with("session")[0]["headers"]["mcp-session-id"]}
        assert gateway.http.delete(backend.keys("old-http")["url"], headers=session).status_code == 200
        assert not (await client.call_tool("act", {"value": "session"})).is_error
    assert len(backend.calls_with("session")) == 2


async def test_a_team_at_its_limit_is_refused_at_once_and_starves_nobody(gateway, backend, tmp_path):
    go = tmp_path / "go"
    wait = ("act", {"do": "wait", "value": str(go)})
    async with (
        gateway.client("support/http") as slow,
        gateway.client("support/old-http") as second,
        gateway.client("analytics/http") as other,
        anyio.create_task_group() as tasks,
    ):
        for _ in range(3):
            tasks.start_soon(slow.call_tool, *wait)
        await until(lambda: len(backend.calls_with(str(go))) == 3)
        assert "too many calls in flight" in text_of(await slow.call_tool("act", {}))
        tasks.start_soon(second.call_tool, *wait)
        await until(lambda: len(backend.calls_with(str(go))) == 4)
        assert "too many calls in flight" in text_of(await second.call_tool("act", {}))
        assert not (await other.call_tool("act", {})).is_error
        go.touch()


async def test_a_slow_server_meets_the_time_limit(company, backend, tmp_path):
    never = str(tmp_path / "never")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        company.server("silent", transport="http", url=f"http://127.0.0.1:{silent.getsockname()[1]}/mcp")
        company.server("slow", **backend.keys("http"))
        company.tool("silent/act")
        company.tool("slow/act")
        company.build()
        gateway = company.serve("--timeout", "1")
        async with gateway.client("support/silent") as unanswered, gateway.client("support/slow") as slow:
            assert "The call did not run" in text_of(await unanswered.call_tool("act", {}))

            async def timed_out():
                return "within 1 s. The call may have run" in text_of(
                    await slow.call_tool("act", {"do": "wait", "value": never})
                )

            await until(timed_out)
            await until(lambda: {"cancelled": never} in backend.events)

            async def works():
                return not (await slow.call_tool("act", {})).is_error

            await until(works)
            backend.process.send_signal(signal.SIGSTOP)
            try:
                texts = [text_of(await slow.call_tool("act", {"value": value})) for value in ("first", "second")]
            finally:
                backend.process.send_signal(signal.SIGCONT)
            await until(works)
    assert "within 1 s" in texts[0] and "The call did not run" in texts[1] and backend.calls_with("second") == []


@pytest.mark.parametrize("kind", [*WEB, "stdio"])
async def test_an_announced_change_is_noticed(gateway, backend, kind):
    async with gateway.client(f"data/{kind}") as client:

        async def has_drifted():
            return "has drifted" in text_of(await client.call_tool("act", {"do": "announce"}))

        assert not (await client.call_tool("act", {})).is_error
        backend.deploy([BROKEN])
        await until(has_drifted)
    assert f"warning: {kind}/act has drifted" in gateway.stderr


@pytest.mark.parametrize("kind", ["http", "old-http"])
async def test_a_list_that_depends_on_capabilities_is_no_redeployment(gateway, backend, kind):
    async def decline(context, params):
        raise AssertionError("nothing is asked")

    backend.deploy([listed("act"), listed("ask")])
    async with (
        gateway.client(f"support/asking-{kind}", elicitation_callback=decline) as able,
        gateway.client(f"analytics/asking-{kind}") as unable,
    ):
        for client, name in ((able, "ask"), (unable, "act"), (able, "ask")):
            result = await client.call_tool(name)
            assert not result.is_error, text_of(result)
