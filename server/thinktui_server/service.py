"""The MCP server on the SDK: who is calling, and what happens between storing a thought and answering."""

import gc
import logging
import sys
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from typing import Any

import anyio
import anyio.lowlevel
import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from thinktui import __version__
from thinktui.core.model.entries import Author
from thinktui.core.model.fields import MAX_NAME_CHARACTERS
from thinktui.core.model.identity import Caller, Project
from thinktui.core.model.results import Message
from thinktui.core.model.text import cut, well_formed
from thinktui.core.recording.delivery import POLL_SECONDS, Stored, listening
from thinktui.core.recording.recorder import Recorder
from thinktui.core.storage import trash
from thinktui.core.storage.presence import Presence
from thinktui.core.storage.spool import Spool
from thinktui_server import catalogue
from thinktui_server.settings import Settings
from thinktui_server.tools import Tools

log = logging.getLogger("thinktui_server")

_CONVERSATION_KEYS = ("vscode.conversationId", "threadId", "sessionID")
_CALL_KEYS = ("claudecode/toolUseId", "callId")

Context = ServerRequestContext[Any, Any]


class Service:
    def __init__(self, settings: Settings) -> None:
        _set_up_logging(settings.verbose)
        self.closing = False
        """Set it to let held calls go, so that the process can end."""
        self._settings = settings
        self._spool = Spool(settings.spool)
        self._project = Project(settings.project)
        self._presence = Presence(self._spool)
        self._recorder = Recorder(self._spool)
        self._tools = Tools(self._recorder)
        self.server: Server[Any] = Server(catalogue.NAME, version=__version__, instructions=catalogue.INSTRUCTIONS)
        self.server.middleware.clear()  # The SDK's way to opt out of tracing.
        self.server.add_request_handler("tools/list", types.PaginatedRequestParams, self._list_tools)
        self.server.add_request_handler("tools/call", types.CallToolRequestParams, self._call_tool)
        self.server.add_request_handler("prompts/list", types.PaginatedRequestParams, self._list_prompts)
        self.server.add_request_handler("prompts/get", types.GetPromptRequestParams, self._get_prompt)

    def start(self, client: str) -> None:
        self._announce(_client_name(client))
        trash.expire(self._spool)
        log.info("serving project %s on the spool %s", self._project.id, self._spool.root)
        # What is loaded by now lives for ever, so the collector need not walk it in the middle of a call.
        gc.freeze()

    def stop(self) -> None:
        self._presence.withdraw()

    def _announce(self, client: str) -> str | None:
        return self._presence.id if self._presence.announce(client, self._project.id) else None

    async def _list_tools(self, context: Context, params: types.PaginatedRequestParams) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": catalogue.list_tools(self._settings.tools)})

    async def _list_prompts(self, context: Context, params: types.PaginatedRequestParams) -> types.ListPromptsResult:
        return types.ListPromptsResult.model_validate({"prompts": [catalogue.GUIDANCE_PROMPT]})

    async def _get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name != catalogue.GUIDANCE_PROMPT["name"]:
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown prompt: {cut(params.name, 100)}")
        problem = (params.arguments or {}).get("problem", "").strip()
        text = catalogue.GUIDANCE + (f"\n\nThe problem:\n{problem}" if problem else "")
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> dict[str, Any]:
        if params.name not in catalogue.TOOLS:
            message = f"Unknown tool: {cut(params.name, 100)}. The tools are {', '.join(self._settings.tools)}."
            raise MCPError(code=types.INVALID_PARAMS, message=message)
        # Nothing is awaited before the thought is stored, which keeps calls in the order received.
        caller = self._caller(context, params.name)
        answer = self._tools.call(params.name, params.arguments or {}, caller)
        log.info("%s from %s: %s", params.name, caller.author.client, "refused" if answer.failed else "ok")
        return answer.result(await self._hear_from_user(answer.stored, caller.author, context) if answer.stored else [])

    async def _hear_from_user(self, stored: Stored, author: Author, context: Context) -> list[Message]:
        with listening(self._recorder.writer, stored, author) as listener:
            if not listener.may_have_mail:
                return []
            while listener.wait and not (self.closing or await _has_hung_up(context)) and listener.is_held():
                await anyio.sleep(POLL_SECONDS)
            if listener.wait and (self.closing or await _has_hung_up(context)):
                return []  # The client is leaving, and may never read this answer.
            # A cancelled call gets no answer, so it must leave the messages in the queue.
            await anyio.lowlevel.checkpoint_if_cancelled()
            return listener.take_messages()

    def _caller(self, context: Context, tool: str) -> Caller:
        meta: Mapping[str, Any] = (context.params or {}).get("_meta") or {}
        introduction = context.session.client_params
        client = _client_name(introduction.client_info.name if introduction else "")
        project, connection = None, self._presence.id
        if request := context.request:
            project = _name(request.query_params.get("project"))
            is_stateless = context.protocol_version in MODERN_PROTOCOL_VERSIONS
            connection = f"client:{client}" if is_stateless else _hidden(request.headers.get("mcp-session-id", ""))
        conversation = _first_name(meta, _CONVERSATION_KEYS)
        author = Author(
            client=client,
            tool=tool,
            server=self._announce("http" if request else client),
            git_branch=None if project else self._project.git_branch(),
            call_id=_first_name(meta, _CALL_KEYS),
        )
        return Caller(
            project or self._project.id, f"conversation:{conversation}" if conversation else connection, author
        )


async def _has_hung_up(context: Context) -> bool:
    return bool(context.request and await context.request.is_disconnected())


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
    return next(filter(None, (_name(meta[key]) for key in keys if key in meta)), None) if meta else None


def _hidden(secret: str) -> str:
    """Stands for a value without giving it away: an HTTP session's id must not end up in an export."""
    return sha256(secret.encode()).hexdigest()[:16]


def _set_up_logging(verbose: bool) -> None:
    handler = logging.StreamHandler(sys.stderr) if verbose else logging.NullHandler()
    level = logging.INFO if verbose else logging.CRITICAL
    logging.basicConfig(level=level, handlers=[handler], format="%(asctime)s %(name)s: %(message)s")
    logging.captureWarnings(True)
