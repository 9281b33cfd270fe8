"""A small MCP client for stdio. The doctor and the demo use it, and so start without the SDK's import."""

import json
import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from thinktui import __version__
from thinktui.core.model.errors import ThinktuiError


class ConnectionFailed(ThinktuiError):
    """The server did not start, or did not answer as an MCP server."""


class Connection:
    """A server process, and one request to it at a time."""

    def __init__(
        self, command: Sequence[str], *, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd=cwd)
        except (OSError, ValueError) as error:
            raise ConnectionFailed(f"cannot start {command[0]}: {getattr(error, 'strerror', error)}") from None
        self._last_id = 0
        self._last_complaint = ""
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._read_stderr, daemon=True)
        self._listener.start()
        threading.Thread(target=self._read_stdout, daemon=True).start()

    def initialize(self, client: str, seconds: float = 15) -> Any:
        introduction = {"name": client, "version": __version__}
        params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": introduction}
        result = self.request("initialize", params, seconds)
        self._send({"method": "notifications/initialized"})
        return result

    def call(self, tool: str, arguments: Mapping[str, Any], seconds: float = 60) -> Any:
        return self.request("tools/call", {"name": tool, "arguments": arguments}, seconds)

    def request(self, method: str, params: Mapping[str, Any], seconds: float = 15) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        deadline = time.monotonic() + seconds
        while True:
            match self._receive(method, deadline):
                case {"id": self._last_id, "result": dict(result)}:
                    return result
                case {"id": self._last_id, "error": error}:
                    raise ConnectionFailed(f"{method} failed: {error}")

    def close(self, patience: float = 2) -> None:
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # The read that follows says why.
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            self.process.stdin.flush()

    def _receive(self, method: str, deadline: float) -> Any:
        try:
            line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise ConnectionFailed(f"no answer to {method}") from None
        if not line:
            self._lines.put(line)
            self._listener.join(1)
            raise ConnectionFailed(f"the server ended before it answered {method}{self._last_complaint}")
        try:
            return json.loads(line)
        except ValueError:
            raise ConnectionFailed(f"it printed something that is not MCP: {line[:80]!r}") from None

    def _read_stdout(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")

    def _read_stderr(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in filter(bytes.strip, lines):
                self._last_complaint = f": {line.decode(errors='replace').strip()[:300]}"
