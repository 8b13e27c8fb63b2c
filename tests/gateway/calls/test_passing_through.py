"""What passes between clients of both eras and servers of both eras, over each transport."""

import json
import uuid

import anyio
import pytest
from mcp import MCPError, types

from tests.gateway.support import ACT, ERAS, listed, text_of, until

pytestmark = pytest.mark.anyio
KINDS = ("http", "old-http", "sse", "stdio", "old-stdio")
every_pair = pytest.mark.parametrize(("kind", "era"), [(kind, era) for kind in KINDS for era in ERAS])
ROWS = {"type": "array"}


@pytest.fixture(scope="module")
def backend(shared):
    return shared.backend()


@pytest.fixture(scope="module")
def gateway(shared, backend):
    for kind in KINDS:
        shared.server(kind, **backend.keys(kind))
        shared.tool(f"{kind}/act")
    rows = shared.backend("rows", start=False)
    rows.deploy([listed("rows", ACT, ROWS)])
    shared.server("rows", **rows.keys("stdio"))
    shared.tool("rows/rows", {"1.0.0": {"input_schema": ACT, "output_schema": ROWS}})
    shared.build()
    return shared.serve("--allow-commands")


@every_pair
async def test_a_call_reaches_its_server_once_in_that_servers_era(gateway, backend, kind, era):
    mark = uuid.uuid4().hex
    async with gateway.client(f"support/{kind}", era) as client:
        [tool] = (await client.list_tools()).tools
        result = await client.call_tool("act", {"value": mark}, meta={"traceparent": "00-1-2-01", "other": "x"})
    assert (tool.name, tool.description, tool.input_schema) == ("act", "The reviewed words.", ACT)
    assert json.loads(text_of(result)) == {"value": mark}
    [call] = backend.calls_with(mark)
    assert call["modern"] == (kind in ("http", "stdio"))
    assert call["meta"]["traceparent"] == "00-1-2-01" and "other" not in call["meta"]


@every_pair
async def test_results_and_errors_pass(gateway, kind, era):
    content = [
        {"type": "image", "data": "aGk=", "mimeType": "image/png"},
        {"type": "audio", "data": "aGk=", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "file:///a", "text": "a"}},
        {"type": "resource_link", "uri": "file:///b", "name": "b"},
    ]
    rich = {"content": content, "structuredContent": {"none": None}, "_meta": {"acme/cost": 3}}
    failed = {"content": [{"type": "text", "text": "No such table"}], "isError": True}
    async with gateway.client(f"support/{kind}", era) as client:
        result = await client.call_tool("act", {"do": "return", "value": rich})
        error = await client.call_tool("act", {"do": "return", "value": failed})
        with pytest.raises(MCPError) as raised:
            await client.call_tool("act", {"do": "raise", "value": "Out of credit"})
    assert [block.model_dump(by_alias=True, exclude_none=True) for block in result.content] == content
    assert (result.structured_content, result.meta["acme/cost"]) == ({"none": None}, 3)
    assert "backend" not in json.dumps(result.meta)
    assert (error.is_error, text_of(error)) == (True, "No such table")
    assert raised.value.error == types.ErrorData(code=-32050, message="Out of credit", data={"said": "Out of credit"})


@every_pair
async def test_progress_passes(gateway, kind, era):
    steps = []

    async def on_progress(*step):
        steps.append(step)

    async with gateway.client(f"support/{kind}", era) as client:
        await client.call_tool("act", {"do": "progress"}, progress_callback=on_progress)
    assert steps == [(1, 2, "step 1"), (2, 2, "step 2")]


@every_pair
async def test_cancellation_passes(gateway, backend, kind, era, tmp_path):
    never = str(tmp_path / "never")
    async with gateway.client(f"support/{kind}", era) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "act", {"do": "wait", "value": never})
            await until(lambda: backend.calls_with(never))
            tasks.cancel_scope.cancel()
        await until(lambda: {"cancelled": never} in backend.events)
        assert not (await client.call_tool("act", {})).is_error


@every_pair
async def test_each_question_reaches_the_client_whose_call_it_belongs_to(gateway, kind, era):
    asked, results = {}, {}

    async def converse(name):
        async def answer(context, params):
            asked[name] = params.message
            await until(lambda: len(asked) == 2)  # so that both questions are open at once
            return types.ElicitResult(action="accept", content={"name": name})

        async with gateway.client(f"support/{kind}", era, elicitation_callback=answer) as client:
            results[name] = text_of(await client.call_tool("act", {"do": "ask", "value": f"for {name}:"}))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(converse, "ann")
        tasks.start_soon(converse, "bob")
    assert asked == {"ann": "for ann:", "bob": "for bob:"}
    assert results == {"ann": "for ann: ann", "bob": "for bob: bob"}


async def unasked(context, params):
    raise AssertionError


async def test_an_open_question_is_answered_only_by_its_caller_and_only_once(gateway, backend):
    call = ("act", {"do": "ask", "value": uuid.uuid4().hex})
    answers = {"question": types.ElicitResult(action="accept", content={"name": "ann"})}
    async with (
        gateway.client("support/old-http", elicitation_callback=unasked) as own,
        gateway.client("analytics/old-http", elicitation_callback=unasked) as other,
    ):
        question = await own.session.call_tool(*call, allow_input_required=True)
        answered = [
            await client.session.call_tool(*call, input_responses=answers, request_state=question.request_state)
            for client in (other, own, own)
        ]
    assert ["no longer open" in text_of(result) for result in answered] == [True, False, True]
    assert len(backend.calls_with(call[1]["value"])) == 1


@pytest.mark.parametrize("era", ERAS)
async def test_a_question_for_a_client_that_cannot_answer_is_a_tool_error(gateway, era):
    async with gateway.client("support/http", era) as client:
        result = await client.call_tool("act", {"do": "ask", "value": "Who?"})
    assert result.is_error and "needs elicitation" in text_of(result)


@pytest.mark.parametrize("era", ERAS)
async def test_sampling_passes(gateway, era):
    async def sample(context, params):
        reply = types.TextContent(text=params.messages[0].content.text.upper())
        return types.CreateMessageResult(role="assistant", content=reply, model="any")

    async with gateway.client("support/old-http", era, sampling_callback=sample) as client:
        assert text_of(await client.call_tool("act", {"do": "sample", "value": "hi"})) == "HI"


@pytest.mark.parametrize("era", ERAS)
async def test_an_argument_is_repeated_in_the_header_that_the_server_asks_for(gateway, backend, era):
    async with gateway.client("support/http", era) as client:
        await client.list_tools()
        await client.call_tool("act", {"region": f"eu-{era}"})
    assert backend.calls_with(f"eu-{era}")[0]["headers"]["mcp-param-region"] == f"eu-{era}"


@pytest.mark.parametrize(("kind", "own"), [("old-http", "session"), ("stdio", "pid")])
async def test_teams_never_share_a_session_or_a_process(gateway, backend, kind, own):
    mark = uuid.uuid4().hex
    for team in ("support", "analytics", "support"):
        async with gateway.client(f"{team}/{kind}") as client:
            await client.call_tool("act", {"value": mark})
    first, second, third = (call.get(own) or call["headers"]["mcp-session-id"] for call in backend.calls_with(mark))
    assert first == third != second


async def test_a_result_that_is_no_object_reaches_an_older_client_as_text(gateway):
    call = ("rows", {"do": "return", "value": {"content": [], "structuredContent": [1, 2]}})
    async with gateway.client("support/rows") as new, gateway.client("support/rows", "legacy") as old:
        assert (await new.list_tools()).tools[0].output_schema == ROWS
        assert (await new.call_tool(*call)).structured_content == [1, 2]
        assert (await old.list_tools()).tools[0].output_schema is None
        assert text_of(await old.call_tool(*call)) == "[1, 2]"


@pytest.mark.parametrize("kind", KINDS)
async def test_a_result_past_the_limit_costs_only_its_own_call(gateway, kind):
    async with gateway.client(f"analytics/{kind}") as client:
        result = await client.call_tool("act", {"do": "large", "value": 17 * 2**20})
        assert result.is_error and "over the limit of 16 MiB" in text_of(result)
        assert len(text_of(await client.call_tool("act", {"do": "large", "value": 2**21}))) == 2**21
