from contextlib import closing

import pytest

from tests.gateway.support import Company


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def company(tmp_path):
    with closing(Company(tmp_path)) as company:
        yield company


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One company for a file's tests, since each process takes a second to start."""
    with closing(Company(tmp_path_factory.mktemp("company"))) as company:
        yield company
