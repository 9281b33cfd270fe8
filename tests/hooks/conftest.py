import pytest

from tests.hooks.support import CLIENTS, ClaudeCode


@pytest.fixture(params=CLIENTS, ids=lambda client: client.name)
def client(request, shop):
    """Each client in turn."""
    return request.param(shop)


@pytest.fixture
def claude(shop):
    return ClaudeCode(shop)
