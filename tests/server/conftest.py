import pytest

from tests.support import StdioServer
from thinktui.core.storage.spool import Spool


@pytest.fixture(scope="session")
def shared_spool(tmp_path_factory):
    return Spool(tmp_path_factory.mktemp("spool"))


@pytest.fixture(scope="session")
def server(shared_spool):
    """One process for the tests that need no settings of their own. Each uses its own session."""
    server = StdioServer(shared_spool, "--project", "shop")
    yield server
    server.kill()


@pytest.fixture
def name(request):
    return request.node.name
