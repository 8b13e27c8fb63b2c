import os
import resource
import shutil

import pytest

from tests.support import ROOT, SMALL_REGISTRY, Repo


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """Tests may run inside a hook or in CI, whose variables describe another repository."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHEAD_", "GITHUB_", "GITLAB_", "CI_", "PRE_COMMIT")):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        patch.setenv("TOOLCRIB_DEBUG", "1")
        yield


@pytest.fixture(autouse=True, scope="session")
def _memory_cap():
    """Many tests feed in hostile input. If a limit stops working, they must fail rather than exhaust the machine.

    Child processes inherit the cap. It is on data, as browsers reserve far more address space than they use.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, hard))


@pytest.fixture
def empty_repo(tmp_path):
    """On the branch main, with no commit."""
    repo = Repo(tmp_path / "repo")
    repo.root.mkdir()
    repo.git("init", "-q", "-b", "main")
    return repo


@pytest.fixture
def repo(empty_repo):
    """The small registry, committed."""
    shutil.copytree(SMALL_REGISTRY, empty_repo.root / "registry")
    empty_repo.commit("Start")
    return empty_repo


@pytest.fixture
def example(empty_repo):
    """The project's example registry, committed."""
    shutil.copytree(ROOT / "registry", empty_repo.root / "registry")
    empty_repo.commit("Start")
    return empty_repo
