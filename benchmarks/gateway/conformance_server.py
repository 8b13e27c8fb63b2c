"""The tools that the conformance suite calls, over stdio: python conformance_server.py (new | old) DENY_FILE

The suite fixes their names, and the shapes that it looks for. An `old` server refuses the 2026-07-28 revision.
"""

import json
import secrets
import sys
from pathlib import Path

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

STATE_KEY = secrets.token_hex(8)


def typed(kind, **more):
    return {"type": kind, **more}


def object_of(**properties):
    return typed("object", properties=properties)


def form(**fields):
    return {"method": "elicitation/create", "params": {"message": "Fill it in", "requestedSchema": object_of(**fields)}}


def titled(*values):
    return [{"const": value, "title": value.title()} for value in values]


STRING, OPTIONS, VALUES = typed("string"), ["option1", "option2", "option3"], titled("value1", "value2", "value3")
TEXT = typed("text", text="Done")
IMAGE = typed("image", data="iVBORw0KGgo=", mimeType="image/png")
RESOURCE = typed("resource", resource={"uri": "test://note", "mimeType": "text/plain", "text": "A note"})
NAME = form(name=STRING)
SAMPLE = {
    "method": "sampling/createMessage",
    "params": {"messages": [{"role": "user", "content": TEXT}], "maxTokens": 9},
}
ROOTS = {"method": "roots/list", "params": {}}

CONTENT = {
    "test_image_content": [IMAGE],
    "test_audio_content": [typed("audio", data="UklGRg==", mimeType="audio/wav")],
    "test_embedded_resource": [RESOURCE],
    "test_multiple_content_types": [TEXT, IMAGE, RESOURCE],
}
# Each tool's rounds of questions.
QUESTIONS = {
    "test_sampling": [{"sample": SAMPLE}],
    "test_elicitation": [{"user": form(username=STRING, email=STRING)}],
    "test_streaming_elicitation": [{"user_name": NAME}],
    "test_elicitation_sep1034_defaults": [
        {
            "defaults": form(
                name=typed("string", default="John Doe"),
                age=typed("integer", default=30),
                score=typed("number", default=95.5),
                status=typed("string", enum=["active", "inactive", "pending"], default="active"),
                verified=typed("boolean", default=True),
            )
        }
    ],
    "test_elicitation_sep1330_enums": [
        {
            "enums": form(
                untitledSingle=typed("string", enum=OPTIONS),
                titledSingle=typed("string", oneOf=VALUES),
                legacyEnum=typed("string", enum=["opt1", "opt2", "opt3"], enumNames=["One", "Two", "Three"]),
                untitledMulti=typed("array", items=typed("string", enum=OPTIONS)),
                titledMulti=typed("array", items={"anyOf": VALUES}),
            )
        }
    ],
    "test_input_required_result_elicitation": [{"user_name": NAME}],
    "test_input_required_result_sampling": [{"capital_question": SAMPLE}],
    "test_input_required_result_list_roots": [{"client_roots": ROOTS}],
    "test_input_required_result_request_state": [{"confirm": form(ok=typed("boolean"))}],
    "test_input_required_result_multiple_inputs": [{"user_name": NAME, "greeting": SAMPLE, "client_roots": ROOTS}],
    "test_input_required_result_multi_round": [{"step1": NAME}, {"step2": form(color=STRING)}],
    "test_input_required_result_tampered_state": [{"confirm": form(ok=typed("boolean"))}],
    "test_input_required_result_capabilities": [{"sample": SAMPLE}],
}
SCHEMAS = {
    "test_sampling": object_of(prompt=STRING),
    "test_elicitation": object_of(message=STRING),
    "test_with_header": object_of(region=STRING | {"x-mcp-header": "Region"}),
    "json_schema_2020_12_tool": object_of(
        address={"$ref": "#/$defs/address"}, contactMethod=STRING, phone=STRING, email=STRING
    )
    | {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"address": object_of(city=STRING) | {"$anchor": "addressDef"}},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": False,
    },
}
OTHERS = ["simple_text", "error_handling", "tool_with_progress", "tool_with_logging", "logging_tool", "reconnection"]
OTHERS += ["missing_capability", "trigger_tool_change", "withdrawn"]
TOOLS = [
    {"name": name, "description": "For the conformance suite.", "inputSchema": SCHEMAS.get(name, object_of())}
    for name in sorted({*CONTENT, *QUESTIONS, *SCHEMAS, *(f"test_{name}" for name in OTHERS)})
]


def complete(*content, **more):
    return {"resultType": "complete", "content": list(content), **more}


async def list_tools(context, params):
    return {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "tools": TOOLS}


async def call_tool(context, params):
    if rounds := QUESTIONS.get(params.name):
        is_modern = context.protocol_version >= "2026"
        return ask_by_result(rounds, params) if is_modern else await ask_on_session(rounds, context)
    match params.name:
        case "test_error_handling":
            return complete(TEXT, isError=True)
        case "test_tool_with_progress":
            for step in (0, 50, 100):
                await context.session.report_progress(step, 100)
                await anyio.sleep(0.05)
        case "test_missing_capability":
            wanted = {"requiredCapabilities": {"sampling": {}}}
            raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "This needs sampling", wanted)
        case "test_trigger_tool_change":
            # A gateway's list follows its policy, not its servers.
            deny = Path(sys.argv[2])
            deny.write_text("" if deny.read_text() else "* */test?withdrawn\n")
    return complete(*CONTENT.get(params.name, [TEXT]))


def ask_by_result(rounds, params):
    states = [f"{number} {STATE_KEY}" for number in range(len(rounds))]
    if params.request_state and params.request_state not in states:
        raise MCPError(types.INVALID_PARAMS, "That is not a state which this server gave")
    number = states.index(params.request_state or states[0])
    if rounds[number].keys() <= (params.input_responses or {}).keys():
        number += 1
    if number < len(rounds):
        return {"resultType": "input_required", "inputRequests": rounds[number], "requestState": states[number]}
    answers = {key: answer.model_dump(mode="json") for key, answer in params.input_responses.items()}
    return complete(typed("text", text=f"state-ok {json.dumps(answers)}"))


async def ask_on_session(rounds, context):
    [[question]] = [questions.values() for questions in rounds]
    if question is SAMPLE:
        answer = await context.session.send_request(types.CreateMessageRequest(**question), types.CreateMessageResult)
    else:
        answer = await context.session.send_request(types.ElicitRequest(**question), types.ElicitResult)
    return complete(typed("text", text=answer.model_dump_json()))


async def main(era):
    server = Server("fixture", on_list_tools=list_tools, on_call_tool=call_tool)
    options = server.create_initialization_options()
    async with stdio_server() as streams:
        if era == "old":
            await serve_loop(server, *streams, lifespan_state={}, init_options=options)
        else:
            await server.run(*streams, options)


if __name__ == "__main__":
    anyio.run(main, sys.argv[1])
