"""The real clients never run where they could reach a network."""

import os
import subprocess

import pytest

from tests.publish.clients import isolation
from tests.support import ROOT


def test_without_a_network_namespace_nothing_is_installed_or_run(tmp_path):
    for name, script in (("unshare", "exit 1"), ("npm", f"touch '{tmp_path}/installed'; exit 1")):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "CLIENTS_DIR": str(tmp_path)}
    done = subprocess.run(["bash", ROOT / ".ci/clients"], env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, "were not run" in done.stderr) == (2, True)
    assert not (tmp_path / "installed").exists()


def test_a_client_is_not_started_beside_another_interface(tmp_path, monkeypatch):
    monkeypatch.setenv("CLIENTS_DIR", str(tmp_path))
    monkeypatch.setattr(isolation.socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(pytest.exit.Exception, match="make test-clients"):
        isolation.Workstation(tmp_path).claude({})
