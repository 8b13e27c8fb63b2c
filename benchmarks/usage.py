"""The memory that `toolcrib usage` takes for a million log lines, beside that for a hundredth of them.

python benchmarks/usage.py [--lines 1000000] [--teams 100] [--tools 1000] [--grants 200]
"""

import argparse
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 1, tzinfo=UTC)
PARAMETERS = ["/owner", "/repo", "/query", "/page", "/labels", "/filter", "/filter/state", "/items/*/id"]
REPLICAS = 4


def write_logs(folder: Path, lines: int, options: argparse.Namespace) -> list[Path]:
    """Half of the replicas' logs are gzipped, and each ends in the middle of a line."""
    chance = random.Random(0)
    held = [chance.sample(range(options.tools), options.grants) for _ in range(options.teams)]
    paths = [folder / f"replica-{index}.jsonl{'.gz' * (index % 2)}" for index in range(REPLICAS)]
    for path in paths:
        with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
            for index in range(lines // REPLICAS):
                team = chance.randrange(options.teams)
                tool = chance.choice(held[team])
                call = {
                    "time": (START + timedelta(seconds=index + chance.random())).isoformat(),
                    "team_id": f"team-{team}",
                    "subject": f"agent-{chance.randrange(10_000)}",
                    "tool_id": f"server-{tool // 20}/tool-{tool}",
                    "version": "1.2.0",
                    "running": "2.0.0",
                    "decision": "allowed" if index % 20 else "refused",
                    "parameters": chance.sample(PARAMETERS, 3),
                    "duration_ms": round(chance.random() * 100, 3),
                    "digest": f"sha256:{'0' * 64}",
                }
                file.write(f"{json.dumps(call)}\n")
            file.write('{"time": "2026-')
    return paths


def measure(lines: int, options: argparse.Namespace) -> tuple[float, str]:
    """The peak resident memory in MiB, and a line that tells of the run."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "toolcrib", "usage", *write_logs(folder, lines, options), "--format", "json"]
        with (folder / "usage.json").open("w") as out:
            process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=subprocess.DEVNULL)
            _, status, resources = os.wait4(process.pid, 0)
        # Line by line, since a child's peak starts from its parent's size.
        with (folder / "usage.json").open() as out:
            calls = [json.loads(line.rstrip(",\n"))["calls"] for line in out if '"parameters"' in line]
    if status or sum(calls) != lines // REPLICAS * REPLICAS:
        sys.exit(f"usage counted {sum(calls):,} of {lines:,} calls, and ended with status {status}")
    peak = resources.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds = resources.ru_utime + resources.ru_stime
    return peak, f"{lines:>9,} lines, {len(calls):>7,} rows: {peak:.0f} MiB, {seconds:.1f} s of CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"--lines": 1_000_000, "--teams": 100, "--tools": 1000, "--grants": 200}.items():
        parser.add_argument(flag, type=int, default=default)
    options = parser.parse_args()
    (small, first), (large, second) = (measure(lines, options) for lines in (options.lines // 100, options.lines))
    print(first, second, f"100 times the lines take {large / small:.1f} times the memory", sep="\n")


if __name__ == "__main__":
    main()
