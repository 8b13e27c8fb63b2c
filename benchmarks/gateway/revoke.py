"""How long a revoke, a disable, a yank and a deny line take to stop calls on an open session.

    python -m benchmarks.gateway.revoke [--tools 100 1000]

The clock starts when the gateway's file is replaced, and stops at the first call that is turned away. Meanwhile
another team keeps calling. The gateway polls at its default rate. Exits 1 if one takes 2 s, or if that team has
a failure.
"""

import argparse
import sys
import time
from collections import Counter

import anyio

from benchmarks.gateway.support import add_tools, temporary_company, verdict
from tests.gateway.support import SigningKey, error_of, listed, replace_file, token_options
from toolcrib.gateway.policy.watcher import FILE_POLL_SECONDS

LIMIT_SECONDS = 2
# Each takes away a tool of its own from `support`.
COMMANDS = {
    "revoke": ["revoke", "support", "s0/t1"],
    "disable": ["disable", "s0/t2", "--reason", "A benchmark."],
    "yank": ["yank", "s0/t3@1.0.0", "--reason", "A benchmark."],
}


def prepare(company, count):
    """The two watched files, and for each change its tool, the file to replace and that file's new text."""
    backend, live, deny = company.backend(), company.root / "live.json", company.root / "deny.txt"
    backend.deploy([listed(f"t{number}") for number in range(100)])
    add_tools(company, count, backend.keys("http"))
    versions = {"1.0.0": {"input_schema": listed("")["inputSchema"]}}
    company.tool("s0/t3", versions | {"1.0.1": versions["1.0.0"]}, {"support": "1.0.0"})

    def built():
        company.build()
        return (company.dist / "catalog.json").read_text()

    live.write_text(built())
    deny.touch()
    changes = {}
    for number, (name, command) in enumerate(COMMANDS.items(), 1):
        company.run(*command)
        changes[name] = f"t{number}", live, built()
    return live, deny, changes | {"deny": ("t4", deny, "support s0/t4\n")}


async def measure(gateway, key, changes):
    seconds, others = {}, Counter()

    async def keep_calling(client):
        while len(seconds) < len(changes):
            others["failed" if (await client.call_tool("t0")).is_error else "ok"] += 1
            await anyio.sleep(0.02)

    async with (
        gateway.client("support/s0", "legacy", key.token()) as support,
        gateway.client("analytics/s0", "legacy", key.token(groups=["analytics-agents"])) as analytics,
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(keep_calling, analytics)
        for name, (tool, file, text) in changes.items():
            assert not (await support.call_tool(tool)).is_error
            replace_file(file, text)
            changed = time.monotonic()
            with anyio.fail_after(60):
                while not await error_of(support, tool):
                    await anyio.sleep(0.02)
            seconds[name] = time.monotonic() - changed
    return seconds, others


def main(sizes):
    key, failures = SigningKey("k"), {}
    for count in sizes:
        with temporary_company() as company:
            live, deny, changes = prepare(company, count)
            tokens = token_options(company.root / "keys.json", key)
            gateway = company.serve(*tokens, "--deny", deny, "--poll", FILE_POLL_SECONDS, catalog=live)
            seconds, others = anyio.run(measure, gateway, key, changes)
        times = ", ".join(f"{name} {taken:.2f} s" for name, taken in seconds.items())
        print(f"{count:,} tools: {times}; the other team's calls: {dict(others)}", flush=True)
        failures |= {f"{name} at {count:,} tools": taken >= LIMIT_SECONDS for name, taken in seconds.items()}
        failures[f"the other team at {count:,} tools"] = others["failed"] or not others["ok"]
    return verdict(failures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tools", type=int, nargs="+", default=[100, 1000])
    sys.exit(main(parser.parse_args().tools))
