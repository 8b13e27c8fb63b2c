"""The output folder holds one whole artifact or the other, and is never anybody else's."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from tests.publish.support import build, files_in
from tests.support import TOOLCRIB, VERSION_FILE

# Stops a write of an artifact at its first step, then another at its second, and so on until one gets through.
# After each it prints what the folder holds, and what lies beside it.
INTERRUPTER = """
import errno, itertools, os, signal, sys
from pathlib import Path
from toolcrib.publish.destination import write_artifact

def write(text):
    write_artifact(Path("dist"), [(name, [text]) for name in ("catalog.json", "mcp_tool.model.json", "a/b/c.html")])

def stop(event, arguments):
    if event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "ctypes.dlsym") and next(steps) == step:
        os.write(1, b"stopped ")
        if sys.argv[1] == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise KeyboardInterrupt if sys.argv[1] == "ctrl-c" else OSError(errno.ENOSPC, "No space left on device")

write("new")
for step in itertools.count():
    write("old")
    assert os.listdir() == ["dist"]
    if os.fork() == 0:
        steps = itertools.count()
        sys.addaudithook(stop)
        try:
            write("new")
        finally:
            os._exit(next(steps) <= step)
    finished = os.wait()[1] == 256
    texts = sorted(path.read_text() for path in Path("dist").rglob("*.*"))
    print(*texts, os.path.exists("dist/SHA256SUMS"), flush=True)
    if finished:
        break
"""


@pytest.mark.parametrize("fault", ["kill", "ctrl-c", "disk-full"])
def test_a_fault_at_any_step_leaves_one_whole_artifact_and_the_next_build_tidies_up(tmp_path, fault):
    done = subprocess.run([sys.executable, "-c", INTERRUPTER, fault], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *stopped, last = done.stdout.splitlines()
    assert set(stopped) == {"stopped old old old True", "stopped new new new True"}
    assert last == "new new new True"


def test_a_write_that_the_system_refuses_is_reported_and_changes_nothing(repo):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    last = build(repo)
    repo.replace(VERSION_FILE, "500", "501")
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [*TOOLCRIB, "build"]
    done = subprocess.run(
        command, cwd=repo.root, env=environment, preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.splitlines()[0]) == (2, "error: cannot write dist: File too large")
    assert files_in(repo.root / "dist") == last
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "dist", "registry"]


def test_two_builds_at_once_do_not_mix(tmp_path):
    """The first waits halfway until the second has had every chance to start writing."""
    writer = """
import sys
from pathlib import Path
from toolcrib.publish.destination import write_artifact

def files(name):
    yield "catalog.json", [name]
    print("halfway", flush=True)
    sys.stdin.read()
    yield from [("mcp_tool.model.json", [name]), (f"{name}.html", [name])]

print("starting", flush=True)
write_artifact(Path("dist"), files(sys.argv[1]))
"""

    def start(name):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen([sys.executable, "-c", writer, name], cwd=tmp_path, text=True, **pipes)
        assert process.stdout.readline() == "starting\n"
        return process

    with start("first") as first:
        assert first.stdout.readline() == "halfway\n"
        with start("second") as second:
            second.stdin.close()
            with pytest.raises(subprocess.TimeoutExpired):
                second.wait(0.5)
            first.stdin.close()
            assert (first.wait(), second.wait()) == (0, 0)
    files = files_in(tmp_path / "dist")
    del files["SHA256SUMS"]
    assert files == dict.fromkeys(("catalog.json", "mcp_tool.model.json", "second.html"), b"second")


@pytest.mark.parametrize(
    "theirs",
    [
        {"thesis.txt": "Years of work."},
        {".git/HEAD": "ref: refs/heads/pages"},
        {"catalog.json": "{}", "index.html": "<p>Another catalog"},
        {"app.tar": "...", "SHA256SUMS": f"{'0' * 64}  app.tar\n"},
    ],
    ids=["a file", "a clone", "a look-alike", "a release"],
)
def test_a_folder_that_build_did_not_make_is_never_cleared(repo, theirs):
    for path, text in theirs.items():
        repo.write(f"dist/{path}", text)
    before = files_in(repo.root / "dist")
    result = repo.run("build")
    assert (result.code, "not a toolcrib artifact" in result.err) == (2, True)
    assert files_in(repo.root / "dist") == before


@pytest.mark.parametrize("added", ["CNAME", "teams/support/notes.txt", "mine/notes.txt"])
def test_nor_is_a_file_that_was_added_to_an_artifact(repo, added):
    build(repo)
    repo.write(f"dist/{added}", "Mine.")
    result = repo.run("build")
    assert (result.code, added.removesuffix("notes.txt") in result.err) == (2, True)
    assert repo.read(f"dist/{added}") == "Mine."


def test_an_empty_folder_or_a_damaged_artifact_is_replaced(repo):
    (repo.root / "dist").mkdir()
    whole = build(repo)
    (repo.root / "dist/index.html").unlink()
    repo.write("dist/catalog.json", "Edited.")
    repo.write("dist/teams/.DS_Store", "Left by a file manager.")
    assert build(repo) == whole


@pytest.mark.parametrize(
    ("out", "why"),
    [
        (".", "holds the registry"),
        ("..", "holds the registry"),
        ("registry", "holds the registry"),
        ("registry/servers/dist", "among the registry's servers"),
        ("registry/registry.yaml", "is not a folder"),
        ("registry/registry.yaml/dist", "cannot write"),
    ],
)
def test_a_place_that_cannot_take_an_artifact_is_refused(repo, out, why):
    result = repo.run("build", "--out", out)
    assert (result.code, why in result.err) == (2, True), result.err
    assert repo.git("status", "--porcelain") == ""


def test_a_registry_at_the_repositorys_root_builds_into_dist(repo):
    expected = build(repo)
    for path in (repo.root / "registry").iterdir():
        path.rename(repo.root / path.name)
    assert build(repo) == expected


def test_a_link_to_a_folder_stays_a_link(repo, tmp_path):
    (tmp_path / "www").mkdir()
    (repo.root / "dist").symlink_to(tmp_path / "www")
    for _ in range(2):
        assert repo.run("build").code == 0
    assert (repo.root / "dist").is_symlink() and (tmp_path / "www/index.html").exists()
