"""The hooks that a client sends as calls of an unlisted tool, which spares each tool call two starts of Python.

They go past the SDK, so they are answered while it loads. Each has a thread, since it may wait out a hold.
"""

import json
import threading

from thinktui import clients
from thinktui.clients import Client
from thinktui.clients.events import Json
from thinktui.clients.payloads import member, text
from thinktui.core.model.our_tools import SERVER_TOOL
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.hooks.one_event import handle_event, is_switched_off, log_problem
from thinktui_server.settings import Settings
from thinktui_server.wire import Wire


class HookCalls:
    def __init__(self, settings: Settings, wire: Wire, client: str) -> None:
        self._project, self._spool, self._wire = settings.project, HookSpool(settings.spool), wire
        with_served_hooks = (each for each in clients.every().values() if each.hooks.served)
        self._client = next((each for each in with_served_hooks if each.hooks.mcp_name == client), None)
        self._running: dict[int | str, threading.Thread] = {}
        self._cancelled: set[int | str] = set()
        self._is_closing = False

    def take(self, line: bytes) -> bool:
        """False leaves the message to the SDK, which knows no such tool."""
        try:
            message = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            return False
        match message, self._client:
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as id}}, _:
                if id in self._running:
                    self._cancelled.add(id)
                    return True
            case {"method": "tools/call", "id": int() | str() as id, "params": params}, Client() as client:
                # Whatever a model calls carries the id of its call.
                if text(params, "name") == SERVER_TOOL and member(params, "_meta", client.hooks.call_key) is None:
                    self._running[id] = thread = threading.Thread(target=self._answer, args=(client, id, params))
                    thread.start()
                    return True
        return False

    def finish(self) -> None:
        """The client has left. Held calls are let go, and what has come is stored."""
        self._is_closing = True
        for thread in list(self._running.values()):
            thread.join()

    def _answer(self, client: Client, id: int | str, params: Json) -> None:
        """As with the hook command, nothing that goes wrong reaches the client."""
        answer = None
        try:
            arguments = params.get("arguments")
            if not isinstance(arguments, dict) or text(arguments, "hook_event_name") not in client.hooks.served:
                raise ValueError(f"{SERVER_TOOL} takes only the events {', '.join(client.hooks.served)}")
            if not is_switched_off():
                answer = handle_event(
                    client,
                    client.hooks.served_payload(arguments, params.get("_meta")),
                    self._spool,
                    self._project,
                    is_cancelled=lambda: self._is_closing or id in self._cancelled,
                )
        except Exception as error:
            log_problem(self._spool, f"{client.name}: {type(error).__name__}: {error}")
        if id not in self._cancelled:
            content = [{"type": "text", "text": json.dumps(answer or {})}]
            reply = {"jsonrpc": "2.0", "id": id, "result": {"content": content, "resultType": "complete"}}
            self._wire.send(json.dumps(reply).encode() + b"\n")
        self._running.pop(id, None)
        self._cancelled.discard(id)
