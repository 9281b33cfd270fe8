"""Who is calling: the client, its conversation and its project."""

import logging
import os
import threading
from collections.abc import Mapping
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import mcp_types as types
import msgspec
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from thinktui import clients
from thinktui.core.model.entries import Author
from thinktui.core.model.fields import MAX_NAME_CHARACTERS
from thinktui.core.model.identity import Caller, Project
from thinktui.core.model.text import well_formed
from thinktui.core.processes import find_client, pid_of
from thinktui.core.storage import claims
from thinktui.core.storage.presence import Presence, is_running
from thinktui.core.storage.spool import Spool
from thinktui_server.reconnecting import later_step, owner_to_take_over

log = logging.getLogger("thinktui_server")

_HOOKS = {name: client.hooks for name, client in clients.every().items()}
# VS Code has no hooks, and so no package.
_CONVERSATION_KEYS = ("vscode.conversationId", *(key for hooks in _HOOKS.values() for key in hooks.conversation_keys))
_CALL_KEYS = tuple(hooks.call_key for hooks in _HOOKS.values() if hooks.call_key)
_STATELESS = "client:"
_UNNAMED_CLIENT = "mcp"
"""What the Python SDK calls a client that gives itself no name, such as LangGraph's."""
_ROOTS_SECONDS = 1.0
_REMEMBERED_CONNECTIONS = 2000

Context = ServerRequestContext[Any, Any]


class Claim(msgspec.Struct):
    """What a hook knows of a call that the server cannot."""

    project: str
    owner: str
    session: str
    client: str
    agent: str | None = None
    git_branch: str | None = None
    hears_by_hook: bool = False
    conversation: str | None = None
    repository: str | None = None


class Arrival(msgspec.Struct, frozen=True):
    """A tool call as it came in, before its project is known."""

    context: Context
    tool: str
    sent: Mapping[str, Any]
    client: str
    connection: str
    owner: str
    call_id: str | None
    claim: Claim | None


class Callers:
    """Works out a request's `Caller`, and shows the monitor that this server is running."""

    def __init__(self, spool: Spool, project: str | None) -> None:
        self.project = Project(project)
        self.presence = Presence(spool)
        self._spool = spool
        # Some clients start a user-wide server in the home folder, and name the workspace only through roots.
        self._lacks_project = not (project or os.environ.get("THINKTUI_PROJECT")) and _is_no_project(self.project.id)
        self._projects: dict[str, Project] = {}
        """What each connection's roots came to."""
        self._owners: dict[str, str] = {}
        """By open connection, whose `default` session it writes to: its own, or one that it has taken over."""
        self._taking_over = threading.Lock()
        self._calls_answered = 0
        self._may_come_back = False
        self._conversations = {
            each.mcp_name: _name(os.environ.get(each.conversation_variable)) for each in _HOOKS.values()
        }

    def announce(self, client: str, project: Project) -> str | None:
        return self.presence.id if self.presence.announce(_client_name(client), project.id) else None

    def receive(self, context: Context, tool: str, sent: Mapping[str, Any]) -> Arrival:
        """Call it once for each call: what a hook has left is used up."""
        meta: Mapping[str, Any] = (context.params or {}).get("_meta") or {}
        client, call_id = _client_of(context), _first_name(meta, _CALL_KEYS)
        if context.request is None:
            connection = self.presence.id
        elif context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            connection = f"{_STATELESS}{client}"
        else:
            connection = _hidden(context.request.headers.get("mcp-session-id", ""))
        conversation = _first_name(meta, _CONVERSATION_KEYS)
        if not conversation and context.request is None:
            # A client that has another's variable has only inherited it, from the client that ran it.
            conversation = self._conversation_of(client)
        owner = f"conversation:{conversation}" if conversation else connection
        try:
            found = claims.take_for_call(str(self._spool.root), call_id, tool, sent.get("thought"))
            claim = msgspec.convert(found, Claim) if found else None
        except msgspec.ValidationError:
            claim = None
        return Arrival(context, tool, sent, client, connection, owner, call_id, claim)

    def _conversation_of(self, client: str) -> str | None:
        """The variable has the one in which the server was started. The user may have begun another since."""
        if not (first := self._conversations.get(client)):
            return None
        known = next(each for each in clients.every().values() if each.hooks.mcp_name == client)
        live = known.live
        if now := live.conversation_in(os.getppid()):
            return now
        pid = _client_behind_a_launcher(known.hooks.program)
        return (pid and live.conversation_in(pid)) or first

    def identify(self, call: Arrival) -> Caller:
        request = call.context.request
        project = self._projects.get(call.connection, self.project)
        named = _name(request.query_params.get("project")) if request is not None else None
        server = self.announce(call.client, project) if request is None else self.announce("http", self.project)
        author = Author(call.client, call.tool, server, call_id=call.call_id)
        if not named:
            author = msgspec.structs.replace(author, git_branch=project.git_branch(), repository=project.repository)
        if (claim := call.claim) is None:
            owner = self._owners.get(call.owner, call.owner)
            return Caller(named or project.id, owner, author, is_shared=owner.startswith(_STATELESS))
        author = msgspec.structs.replace(
            author,
            client=claim.client,
            agent=claim.agent,
            git_branch=claim.git_branch,
            conversation=claim.conversation,
            repository=claim.repository,
        )
        return Caller(claim.project, claim.owner, author, claim.session, claim.hears_by_hook)

    def may_take_over(self, call: Arrival) -> bool:
        """It is a connection's first thought, nothing else says whose, and it goes on with a chain."""
        is_first = self._is_known_by_connection(call) and call.connection not in self._owners
        return is_first and call.tool != "think" and later_step(call.sent) is not None

    def take_over(self, call: Arrival, caller: Caller) -> None:
        def has_ended(owner: str, server: str) -> bool:
            if server == self.presence.id:
                return owner not in list(self._owners.values())
            return not is_running(self._spool, server)

        # One at a time, or two connections could take the same session.
        with self._taking_over:
            owner = owner_to_take_over(self._spool, caller, later_step(call.sent) or {}, has_ended)
            self._owners[call.connection] = owner or call.connection

    def note_answer(self, call: Arrival) -> None:
        self._calls_answered += 1
        has_taken_over = self._owners.get(call.connection, call.connection) != call.connection
        is_one_of_many = call.context.request is None and (has_taken_over or call.client == _UNNAMED_CLIENT)
        self._may_come_back = is_one_of_many and self._calls_answered == 1
        if self._is_known_by_connection(call) and "thought" in call.sent:
            self._owners.setdefault(call.connection, call.connection)
        if len(self._owners) > _REMEMBERED_CONNECTIONS:
            del self._owners[next(iter(self._owners))]

    def end_connection(self, session_id: str) -> None:
        self._owners.pop(_hidden(session_id), None)

    def leave(self) -> None:
        """Such a client as closes its server after a single call will start another for the next."""
        self.presence.withdraw(may_come_back=self._may_come_back)

    def _is_known_by_connection(self, call: Arrival) -> bool:
        return call.owner == call.connection and not call.claim and not call.connection.startswith(_STATELESS)

    def should_ask_for_roots(self, call: Arrival) -> bool:
        if not self._lacks_project or call.claim or call.connection in self._projects:
            return False
        context = call.context
        if context.request is not None and "project" in context.request.query_params:
            return False
        offered = context.session.client_capabilities
        return bool(offered and offered.roots is not None) and context.protocol_version not in MODERN_PROTOCOL_VERSIONS

    async def ask_for_roots(self, call: Arrival) -> None:
        """Once for a connection, whatever comes of it, so that its thoughts stay in one project."""
        context, folder = call.context, None
        try:
            listed = await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult, _ROOTS_SECONDS)
            folder = _folder_of(str(listed.roots[0].uri)) if listed.roots else None
        except (MCPError, ValidationError) as error:
            log.info("the client gave no roots: %s", type(error).__name__)
        self._projects[call.connection] = Project(folder) if folder else self.project
        if len(self._projects) > _REMEMBERED_CONNECTIONS:
            del self._projects[next(iter(self._projects))]
        if folder and context.request is None:
            self.presence.withdraw()  # The next call announces the new project.


@cache
def _client_behind_a_launcher(program: str) -> int | None:
    return pid_of(find_client(program)[0] or "")


def _is_no_project(folder: str) -> bool:
    return folder in (os.path.realpath(os.path.expanduser("~")), Path(folder).anchor)


def _folder_of(uri: str) -> str | None:
    parts = urlsplit(uri)
    # VS Code escapes a drive's colon, which url2pathname does not expect.
    path = f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path.replace("%3A", ":").replace("%3a", ":")
    return None if "\0" in unquote(path) or len(path) > 4096 else url2pathname(path)


def _client_of(context: Context) -> str:
    introduction = context.session.client_params
    return _client_name(introduction.client_info.name if introduction else "")


def _name(value: object) -> str | None:
    """A label from the client, made fit to store."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    name = well_formed(str(value)).strip()
    # Long labels that differ only at the end must stay different.
    return f"{name[:200]}…{_hidden(name)}" if len(name) > MAX_NAME_CHARACTERS else name or None


@lru_cache(maxsize=64)
def _client_name(given: str) -> str:
    return _name(given) or "unknown"


def _first_name(meta: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in meta and (name := _name(meta[key])):
            return name
    return None


def _hidden(secret: str) -> str:
    """Stands for a value without giving it away: an HTTP session's id must not end up in an export."""
    return sha256(secret.encode()).hexdigest()[:16]
