"""The CPU time of a call in the gateway, in FastMCP's proxy and in a bare pass-through made with the SDK.

    python -m benchmarks.gateway.cpu [--fastmcp PYTHON] [--tools 10000] [--calls 20] [--rounds 30]

PYTHON is an interpreter that has fastmcp, uvloop and httptools. The SDK's client calls one tool of one server
through each proxy in turn, in short rounds so that all meet the same noise.
The first round is not counted. The gateway checks a JWT and writes its call log.
Exits 1 unless it costs less than FastMCP, at most 1.25 times the pass-through, and at most 1.2 times as much
with --tools as with 100.
"""

import argparse
import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import anyio
from mcp import Client

from benchmarks.gateway.support import add_tools, cpu_seconds, free_port, listening, temporary_company, verdict
from tests.gateway.support import SigningKey, listed, text_of, token_options

PEERS = Path(__file__).with_name("peers.py")


async def measure(proxies, calls, rounds):
    """Milliseconds for a call, by the name of each (client, pid)."""
    spent = dict.fromkeys(proxies, 0.0)
    for round_number in range(rounds + 1):
        for name, (client, pid) in proxies.items():
            await client.call_tool("t0")  # the connections may have been closed while the others had their turn
            before = cpu_seconds(pid)
            for number in range(calls if round_number else 20):
                result = await client.call_tool("t0", {"value": number})
                assert json.loads(text_of(result)) == {"value": number}, (name, result)
            if round_number:
                spent[name] += (cpu_seconds(pid) - before) * 1000 / (calls * rounds)
    return spent


async def main(options):
    key, proxies, large = SigningKey("k"), {}, f"toolcrib, {options.tools:,} tools"
    async with AsyncExitStack() as stack:
        backend = stack.enter_context(temporary_company()).backend()
        backend.deploy([listed(f"t{number}") for number in range(100)])
        for name, count in {"toolcrib": 100, large: options.tools}.items():
            company = stack.enter_context(temporary_company())
            add_tools(company, count, backend.keys("http"))
            company.build()
            gateway = company.serve(*token_options(company.root / "keys.json", key), "--poll", "0.25")
            for suffix, era in {"": "auto", ", session-era client": "legacy"}.items():
                if name != large or era == "auto":
                    client = await stack.enter_async_context(gateway.client("support/s0", era, key.token()))
                    proxies[name + suffix] = client, gateway.process.pid
        for name, python in {"sdk": sys.executable, "fastmcp": options.fastmcp}.items():
            if python:
                port = free_port()
                process = stack.enter_context(listening([python, PEERS, name, backend.keys("http")["url"], port], port))
                for suffix, era in {"": "auto", ", session-era client": "legacy"}.items():
                    client = await stack.enter_async_context(Client(f"http://127.0.0.1:{port}/mcp", mode=era))
                    proxies[name + suffix] = client, process.pid
        spent = await measure(proxies, options.calls, options.rounds)
    for name, milliseconds in spent.items():
        print(f"{name:32} {milliseconds:6.2f} ms  {milliseconds / spent['toolcrib']:5.2f} times toolcrib")
    return verdict(
        {
            "not below FastMCP": "fastmcp" in spent and spent["toolcrib"] >= spent["fastmcp"],
            "over 1.25 times the pass-through": spent["toolcrib"] > 1.25 * spent["sdk"],
            "over 1.2 times as much with the large catalog": spent[large] > 1.2 * spent["toolcrib"],
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fastmcp", metavar="PYTHON")
    parser.add_argument("--tools", type=int, default=10_000)
    parser.add_argument("--calls", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=30)
    sys.exit(anyio.run(main, parser.parse_args()))
