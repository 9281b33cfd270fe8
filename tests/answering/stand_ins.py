"""Stand-ins for what our JavaScript and our daemon client talk to. They fail in the ways that the real ones do."""

import json
import os
import queue
import subprocess
import tempfile
import threading
from pathlib import Path

from websockets.sync.server import unix_serve

from tests.support import DEADLINE, run_here


class Script:
    """Node, with one of the hosts beside this file around a plugin that `install` has written."""

    def __init__(self, host, plugin, folder):
        (module := folder / "plugin.mjs").write_text(plugin.read_text(encoding="utf-8"), encoding="utf-8")
        command = ["node", Path(__file__).with_name(host), module.as_uri()]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder)
        self._done, self.calls = queue.Queue(), []
        """What the plugin has asked of its client."""
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for message in map(json.loads, self._process.stdout):
            (self._done.put if "done" in message else self.calls.append)(message)

    def do(self, *words):
        print(json.dumps(words), file=self._process.stdin, flush=True)
        return self._done.get(timeout=DEADLINE)["done"]

    def close(self):
        self._process.stdin.close()
        self._process.wait(DEADLINE)


class Opencode(Script):
    def __init__(self, home, folder):
        run_here("install", "opencode", "--hooks", "--answers")
        super().__init__("opencode_host.mjs", home / ".config/opencode/plugins/thinktui.js", folder)

    def event(self, kind, **properties):
        self.do("event", {"type": kind, "properties": {"sessionID": "s"} | properties})

    def begin(self, call_id, tool, **arguments):
        self.do("hook", "tool.execute.before", {"tool": tool, "sessionID": "s", "callID": call_id}, {"args": arguments})

    def ask(self, call_id, tool="bash", metadata=None, **arguments):
        self.begin(call_id, tool, **arguments)
        self.event(
            "permission.asked", id=f"for-{call_id}", permission=tool, metadata=metadata, tool={"callID": call_id}
        )


class Daemon:
    """Codex's. `requests` are the approvals that wait, and `decisions` what a client of the daemon has said to them."""

    def __init__(self, codex_home):
        self.requests, self.decisions, self.queue, self.started = {}, {}, [], []
        self.refuses, self.is_paused, self.confirms = set(), False, True
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        link = codex_home / "app-server-control" / "app-server-control.sock"
        link.parent.mkdir(parents=True)
        link.symlink_to(path := os.path.join(self._folder.name, "socket"))
        self._server = unix_serve(self._serve, path)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._folder.cleanup()

    def _serve(self, peer):
        is_experimental = False
        for message in map(json.loads, peer):
            method, params = message.get("method"), message.get("params", {})
            if method == "initialize":
                is_experimental = params.get("capabilities", {}).get("experimentalApi")
            if method is None:
                self.decisions[message["id"]] = message["result"]["decision"]
                if self.confirms:
                    del self.requests[message["id"]]
                    peer.send(json.dumps({"method": "serverRequest/resolved", "params": {"requestId": message["id"]}}))
            elif "id" in message:
                peer.send(json.dumps({"id": message["id"], **self._outcome(method, params)}))
            for request_id, asked in self.requests.items() if method == "thread/resume" else ():
                told = {name: asked[name] for name in asked if is_experimental or name != "additionalPermissions"}
                peer.send(
                    json.dumps({"id": request_id, "method": "item/commandExecution/requestApproval", "params": told})
                )

    def _outcome(self, method, params):
        if method in self.refuses or (method == "thread/queue/start" and not self.queue):
            return {"error": {"code": -32600, "message": "not now"}}
        result = {}
        match method:
            case "thread/read":
                # A turn goes on after its request has been answered.
                status = {"type": "active" if self.requests or self.decisions else "idle"}
                result = {
                    "thread": {"status": status | {"activeFlags": ["waitingOnApproval"] if self.requests else []}}
                }
            case "thread/queue/list":
                result = {"data": self.queue}
            case "thread/queue/add":
                (self.queue if self.is_paused else self.started).append(params["input"][0]["text"])
                result = {"queuedSubmission": {"id": "q"}}
            case "thread/queue/start":
                self.started.append(self.queue.pop())
            case "thread/queue/delete":
                result = {"deleted": bool(self.queue.pop())}
        return {"result": result}
