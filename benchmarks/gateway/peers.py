"""The proxies that the gateway is compared with: python peers.py (sdk | fastmcp) SERVER_URL PORT

Neither checks a token, a grant or arguments, or keeps a log. Each has one connection for all calls, and runs on
uvloop and httptools as the gateway does.
"""

import sys

import uvicorn
import uvloop


async def serve(app, port):
    await uvicorn.Server(uvicorn.Config(app, port=port, http="httptools", log_level="critical")).serve()


async def sdk(url, port):
    from mcp import Client
    from mcp.server import Server

    async with Client(url, cache=None, validate_tool_results=False) as client:

        async def list_tools(context, params):
            return await client.list_tools()

        async def call_tool(context, params):
            return await client.session.call_tool(params.name, params.arguments)

        server = Server("bare", on_list_tools=list_tools, on_call_tool=call_tool, get_tool_input_schema=lambda _: None)
        await serve(server.streamable_http_app(), port)


async def fastmcp(url, port):
    from fastmcp import Client
    from fastmcp.server.providers.proxy import FastMCPProxy

    async with Client(url) as client:
        await serve(FastMCPProxy(client_factory=lambda: client).http_app(), port)


if __name__ == "__main__":
    uvloop.run({"sdk": sdk, "fastmcp": fastmcp}[sys.argv[1]](sys.argv[2], int(sys.argv[3])))
