import os
import signal
import tempfile
import time

import pytest
from hypothesis import HealthCheck, settings

# At import, so that fixtures of any scope and every child process are kept away from the real home folder.
_home = tempfile.TemporaryDirectory(prefix="thinktui-tests-")
_STRAY = ("THINK", "MAX_HISTORY", "CLAUDE_", "CODEX_", "XDG_", "WORKSPACE_", "WATCHFILES", "NO_COLOR")
for _name in [name for name in os.environ if name.startswith(_STRAY) or name.lower().endswith("_proxy")]:
    del os.environ[_name]
# Or each of the many child processes would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ |= {"HOME": _home.name, "USERPROFILE": _home.name, "TZ": "UTC"}
if hasattr(time, "tzset"):
    time.tzset()
# A shell starts a background job with Ctrl+C ignored, and child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.support", "tests.hooks.support", "tests.ui.support")

from tests.support import Agent, HttpServer, StdioServer  # noqa: E402
from thinktui.core.storage.spool import Spool  # noqa: E402


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder / name))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def spool(home):
    """The default spool of the test's own home folder."""
    return Spool(home / ".thinktui")


@pytest.fixture
def shop(home):
    (home / "shop").mkdir()
    return home / "shop"


@pytest.fixture
def agent(spool):
    return Agent(spool)


@pytest.fixture
def serve(spool):
    """Starts real servers on the spool, and ends them after the test."""
    servers = []

    def start(*flags, http=False, on=spool, **options):
        servers.append((HttpServer if http else StdioServer)(on, *flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
