"""Runs the scripted agents, each against a real server process, on a spool that is thrown away afterwards."""

import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from thinktui.clients.connection import Connection, ConnectionFailed
from thinktui.core.model.text import one_line
from thinktui.core.storage.spool import Spool
from thinktui.demo.stories import CHECKOUT, NOTES, QUEUE, ROLLOUT, STEPS, Call, Story


class Agent:
    def __init__(self, story: Story, spool: Spool, folder: Path, stop: threading.Event, speed: float) -> None:
        self._story, self._stop, self._speed = story, stop, speed
        project = folder / story.project
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "HEAD").write_text(f"ref: refs/heads/{story.git_branch}\n")
        command = [sys.executable, "-m", "thinktui_server", "--spool", str(spool.root), "--project", str(project)]
        settings = ("MAX_HISTORY_SIZE", "THINK_MAX_LENGTH", "THINKTUI_TOOLS")
        self.connection = Connection(command, env={k: v for k, v in os.environ.items() if k not in settings})

    def play(self) -> None:
        with suppress(ConnectionFailed):
            if self._pause(self._story.starts_after):
                self.connection.initialize(self._story.client)
                for call in self._story.calls:
                    self._say(call)
                # One agent works on, so that there is always someone to talk to.
                while self._story is QUEUE:
                    for number, thought in enumerate(ROLLOUT, 1):
                        counters = {"thought_number": number, "total_thoughts": len(ROLLOUT)}
                        more = number < len(ROLLOUT)
                        self._say(Call(STEPS, {"thought": thought, **counters, "next_thought_needed": more}))

    def _say(self, call: Call) -> None:
        unanswered = self.connection.call(*call, seconds=86400)["content"][1:]
        while unanswered:
            self._pause(1)
            message = one_line(unanswered.pop(0)["text"].partition("\n")[2], 200)
            thought = f'You said: "{message}" Noted. I am a script and will carry on, but a model could change course.'
            session = call.arguments.get("session_id")
            answer = self.connection.call("think", {"thought": thought, "session_id": session}, seconds=86400)
            unanswered += answer["content"][1:]
        if not self._pause(self._story.pace):
            raise ConnectionFailed("the demo has ended")

    def _pause(self, seconds: float) -> bool:
        return not self._stop.wait(seconds / self._speed)


@contextmanager
def running_demo(speed: float = 1) -> Iterator[Spool]:
    stop = threading.Event()
    with tempfile.TemporaryDirectory(prefix="thinktui-demo-", ignore_cleanup_errors=True) as folder:
        spool = Spool(Path(folder) / "spool")
        spool.create()
        agents = [Agent(story, spool, Path(folder), stop, speed) for story in (CHECKOUT, QUEUE, NOTES)]
        try:
            for agent in agents:
                threading.Thread(target=agent.play, daemon=True).start()
            yield spool
        finally:
            stop.set()
            for agent in agents:
                agent.connection.close(patience=0)
