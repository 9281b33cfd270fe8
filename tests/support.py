"""Real parts for the tests: server processes, the command line, and an agent on the Python API."""

import http.client
import json
import os
import queue
import shutil
import subprocess
import sys
import sysconfig
import threading
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from thinktui.cli.main import main
from thinktui.core import ThinkingStore
from thinktui.core.storage.reader import read_session
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.machines.lookup import find_session

DEADLINE = 30
STEPS = "sequentialthinking_tools"
STATELESS = "2026-07-28"
SERVER = shutil.which("thinktui-server", path=sysconfig.get_path("scripts"))
COMMAND = shutil.which("thinktui", path=sysconfig.get_path("scripts"))
SAMPLES = Path(__file__).parent / "samples"


def until(condition):
    deadline = time.monotonic() + DEADLINE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def step(number=1, thought=None, total=9, **more):
    counters = {"thought_number": number, "total_thoughts": total, "next_thought_needed": number < total}
    return {"thought": thought or f"thought {number}", **counters, **more}


def path_of(spool, name="job"):
    return Path(spool.sessions.path(find_session(Machines(LocalMachine(spool.root)), name)))


def stored(spool, name="job"):
    return read_session(str(path_of(spool, name)))


def thoughts(spool, name="job"):
    return [entry.thought for entry in stored(spool, name).entries.values()]


def files_of(spool):
    return {path: path.read_bytes() for path in spool.root.rglob("*") if path.is_file() and path.name != "lock"}


def run(*words, status=0, input=b""):
    """Runs `thinktui`. An error must be one line."""
    done = subprocess.run([COMMAND, *map(str, words)], input=input, capture_output=True, timeout=DEADLINE)
    return _said(done.stdout, done.stderr, done.returncode, status)


def run_here(*words, status=0, input=b"", warnings=0):
    """The same in this process, for a test that needs the command's work and is not about its process."""
    with (
        CliRunner().isolation(input) as (out, err, _),
        patch("sys.argv", [COMMAND, *map(str, words)]),
        pytest.raises(SystemExit) as ending,
    ):
        try:
            main()
        finally:
            sys.stdout.flush()
            said = out.getvalue(), err.getvalue()
    return _said(*said, ending.value.code or 0, status, warnings)


def _said(out, err, ended_with, status, warnings=0):
    """Up to so many lines of `warnings` may come before an error."""
    out, err = out.decode().replace("\r\n", "\n"), err.decode()
    assert ended_with == status, err
    if status:
        assert err.splitlines()[-1].startswith("thinktui: ") and 1 <= err.count("\n") <= 1 + warnings, err
    return err + out if status else out


def run_json(*words):
    return [json.loads(line) for line in run_here(*words, "--json").split("\n") if line]


class Agent:
    """Writes through the public API, into the session `job` unless told otherwise."""

    def __init__(self, spool, **options):
        self.store = ThinkingStore(spool=spool.root, **{"project": "shop", "client": "tester"} | options)

    def step(self, number=1, thought=None, total=9, session_id="job", **more):
        return self.store.add(**step(number, thought, total, session_id=session_id, **more))

    def chain(self, *texts, **more):
        for number, text in enumerate(texts, 1):
            self.step(number, text, **{"total": len(texts)} | more)


class Client:
    """JSON-RPC as an MCP client sends it, in either protocol era."""

    def __init__(self, version, name):
        self.version, self.name, self.last_id = version, name, 0

    def open(self):
        if self.version == STATELESS:
            return self.request("server/discover")["result"]
        info = {"name": self.name, "version": "1"}
        reply = self.request("initialize", {"protocolVersion": self.version, "capabilities": {}, "clientInfo": info})
        self.notify("notifications/initialized")
        return reply["result"]

    def message(self, method, params=None):
        params = dict(params or {})
        if self.version == STATELESS:
            info = {"clientInfo": {"name": self.name, "version": "1"}} if self.name else {}
            envelope = {"protocolVersion": STATELESS, "clientCapabilities": {}, **info}
            params["_meta"] = params.get("_meta", {}) | {f"io.modelcontextprotocol/{k}": v for k, v in envelope.items()}
        self.last_id += 1
        return {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}

    def call(self, tool, arguments=None, meta=None):
        params = {"name": tool, "arguments": {} if arguments is None else arguments} | ({"_meta": meta} if meta else {})
        return self.request("tools/call", params)["result"]

    def ok(self, tool, arguments=None, meta=None):
        result = self.call(tool, arguments, meta)
        assert not result["isError"], result
        return json.loads(texts(result)[0])

    def error(self, tool, arguments):
        result = self.call(tool, arguments)
        assert result["isError"], result
        return texts(result)[0]


def texts(result):
    return [block["text"] for block in result["content"]]


def _spawn(spool, flags, env, cwd):
    pipe = subprocess.PIPE
    command = [SERVER, "--spool", str(spool.root), *flags]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | (env or {}), cwd=cwd)


class StdioServer(Client):
    def __init__(self, spool, *flags, version="2025-06-18", name="tester", env=None, cwd=None, opened=True):
        super().__init__(version, name)
        self.process = _spawn(spool, flags, env, cwd)
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        self.greeting = self.open() if opened else None

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def receive(self):
        line = self._lines.get(timeout=DEADLINE)
        if line is None or not line.endswith(b"\n"):
            raise EOFError("the server has ended")
        return json.loads(line)

    def send(self, method, params=None):
        self.write(json.dumps(self.message(method, params)).encode() + b"\n")
        return self.last_id

    def notify(self, method, params=None):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}}).encode() + b"\n")

    def request(self, method, params=None):
        request_id = self.send(method, params)
        reply = self.receive()
        assert reply["id"] == request_id, reply
        return reply

    def finish(self):
        """Closes stdin, and returns the exit status and stderr."""
        self.process.stdin.close()
        return self.process.wait(DEADLINE), self.process.stderr.read()

    def kill(self):
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()


class HttpServer:
    def __init__(self, spool, *flags, env=None):
        self.process = _spawn(spool, ("--http", "--port", "0", *flags), env, None)
        announcement = self.process.stderr.readline().decode()
        self.port = int(announcement.rpartition(":")[2].partition("/")[0])
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    def begin(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE)
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        connection.request(method, path, body, usual | (headers or {}))
        return connection

    def fetch(self, *request, **options):
        connection = self.begin(*request, **options)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def client(self, version="2025-06-18", name="tester", path="/mcp", headers=None):
        client = HttpClient(self, version, name, path, headers or {})
        client.greeting = client.open()
        return client

    def kill(self):
        self.process.kill()
        self.process.communicate()


class HttpClient(Client):
    def __init__(self, server, version, name, path, headers):
        super().__init__(version, name)
        self._server, self._path = server, path
        self.headers = headers | {"MCP-Protocol-Version": version}

    def begin(self, message):
        routing = {"Mcp-Method": message["method"]}
        if "name" in message["params"]:
            routing["Mcp-Name"] = message["params"]["name"]
        return self._server.begin("POST", self._path, json.dumps(message), self.headers | routing)

    def _exchange(self, message):
        connection = self.begin(message)
        response = connection.getresponse()
        body = response.read()
        connection.close()
        if session := response.getheader("mcp-session-id"):
            self.headers["Mcp-Session-Id"] = session
        return body

    def request(self, method, params=None):
        return json.loads(self._exchange(self.message(method, params)))

    def notify(self, method, params=None):
        self._exchange({"jsonrpc": "2.0", "method": method, "params": params or {}})
