import json
import subprocess

import psutil
import pytest

from tests.agents.packages import CLIENTS
from tests.agents.runner import environment, run_agent
from tests.support import COMMAND, DEADLINE, until


class User:
    """Someone with one real client, a new home folder and a project."""

    def __init__(self, client, home):
        self.client, self.home, self.project = client, home, home / "shop"
        self.project.mkdir()

    def thinktui(self, *words):
        where = {"env": environment(self.home), "cwd": self.project}
        done = subprocess.run([COMMAND, *words], capture_output=True, text=True, timeout=DEADLINE, **where)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def records(self, *words):
        return [json.loads(line) for line in self.thinktui(*words, "--json").splitlines()]

    def timeline(self):
        """The entries of the one session that there should be."""
        [session] = self.records("ls")
        return self.records("show", session["id"])

    def ask_agent(self, *script):
        run = run_agent(self.client, script, home=self.home, project=self.project)
        assert (run.exit, len(run.requests)) == (0, len(script)), run.output
        if self.client == "copilot":  # It saves its last words after its last hook, and they are read a moment later.
            until(lambda: not _is_catching_up(self.home))
        return run


def _is_catching_up(home):
    commands = (" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
    return any("catching_up" in command and str(home) in command for command in commands)


@pytest.fixture(params=CLIENTS)
def user(request, home):
    return User(request.param, home)
