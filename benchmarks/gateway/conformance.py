"""Run the official conformance suite against the gateway, with a fixture server behind it.

    npm install --prefix DIR @modelcontextprotocol/conformance@0.2.0-alpha.12 node@22
    python -m benchmarks.gateway.conformance DIR

Every server scenario of each revision runs. Exits 1 if one fails or warns that is not left out below.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import anyio
from mcp import types

from benchmarks.gateway import conformance_server
from benchmarks.gateway.support import temporary_company, verdict

RUNS = [("2026-07-28", "new"), ("2025-11-25", "new"), ("2025-11-25", "old")]  # the suite's revision, the server's era
FORMS = types.ElicitationCapability(form=types.FormElicitationCapability())
# Scenarios, and single checks of others.
LEFT_OUT = {
    "only tools are served": ["*resources-*", "*prompts-*", "completion-*", "*-resource-not-found", "*-non-tool-*"],
    "streams are not resumed": ["server-sse-polling"],
    "log messages do not pass": ["logging-set-level", "tools-call-with-logging"],
    "roots do not pass": ["*-list-roots", "*-multiple-input-requests"],
    "tasks do not pass": ["tasks-*"],
}


def run_suite(programs, url, revision, folder):
    """Each scenario's checks, by its name."""
    command = [programs / "conformance", "server", "--url", url, "--requirements", revision, "--output-dir", folder]
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    files = sorted(folder.glob("*/checks.json"))
    if not files:
        raise SystemExit(done.stdout + done.stderr)
    return {
        re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", file.parent.name): json.loads(file.read_text()) for file in files
    }


def why_left_out(name):
    return next((why for why, globs in LEFT_OUT.items() if any(fnmatch(name, glob) for glob in globs)), None)


def report(scenarios):
    """Print what did not pass, and return whether any of it was meant to."""
    passed, left_out, failed = [], {}, []
    for name, checks in scenarios.items():
        faults = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
        if excused := [check for check in faults if why_left_out(check["id"]) and not why_left_out(name)]:
            print(f"  left out of {name}: {' '.join(check['id'] for check in excused)}")
            faults = [check for check in faults if check not in excused]
        if reason := why_left_out(name):
            left_out.setdefault(reason, []).append(name)
        elif faults or not any(check["status"] == "SUCCESS" for check in checks):
            failed.append(name)
            for check in faults or checks:
                print(f"  {check['status']} {name} {check['id']}: {check.get('errorMessage')}")
        else:
            passed.append(name)
    print(f"  {len(passed)} passed, {len(failed)} failed")
    for reason, names in left_out.items():
        print(f"  {len(names)} left out, since {reason}: {' '.join(names)}")
    return bool(failed)


def main(programs):
    with temporary_company() as company:
        deny, tools = company.root / "deny.txt", company.root / "tools.json"
        deny.touch()
        tools.write_text(json.dumps({"tools": conformance_server.TOOLS}))
        for era in ("new", "old"):
            arguments = [conformance_server.__file__, era, str(deny)]
            company.server(era, transport="stdio", command=sys.executable, args=arguments)
            company.run("import", era, "--from", tools)
        company.build()
        gateway, failures = company.serve("--allow-commands", "--deny", deny), {}
        for revision, era in RUNS:
            print(title := f"{revision}, with the {era} server", flush=True)
            url, folder = f"{gateway.url}/teams/data/servers/{era}/mcp", company.root / f"{revision}-{era}"
            # The suite waits less than a second for some answers, in which no process starts.
            anyio.run(start_server, gateway, era)
            failures[title] = report(run_suite(programs, url, revision, folder))
    return verdict(failures)


async def start_server(gateway, era):
    async def decline(context, params):
        return types.ElicitResult(action="decline")

    for options in ({}, {"elicitation_callback": decline, "elicitation_capabilities": FORMS}):
        async with gateway.client(f"data/{era}", **options) as client:
            await client.call_tool("test_simple_text")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    sys.exit(main(parser.parse_args().folder.resolve() / "node_modules/.bin"))
