"""The MCP server on the SDK: its handlers, and the way of a call from its arrival to its answer."""

import gc
import logging
import sys
import time
from functools import partial
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server.lowlevel import Server

from thinktui import __version__
from thinktui.core.model.errors import SpoolBusy
from thinktui.core.model.identity import Caller
from thinktui.core.model.results import Message
from thinktui.core.model.text import cut
from thinktui.core.recording.notebook import Notebook
from thinktui.core.storage import holds, trash
from thinktui.core.storage.spool import Spool
from thinktui_server import catalogue
from thinktui_server.callers import Arrival, Callers, Context
from thinktui_server.handlers import Answer
from thinktui_server.settings import Settings
from thinktui_server.tools import Tools, failure, result_of
from thinktui_server.waiting import Line, hear_from_user, in_thread, turn_in

log = logging.getLogger("thinktui_server")


class _ServerWithoutResources(Server[Any]):
    """Answers the resource lists, but offers none: a client that saw the offer would give its model tools for it."""

    def get_capabilities(self, *arguments: Any, **options: Any) -> types.ServerCapabilities:
        return super().get_capabilities(*arguments, **options).model_copy(update={"resources": None})


class Service:
    """One server process, on either transport."""

    def __init__(self, settings: Settings) -> None:
        _set_up_logging(settings.verbose)
        self.closing = False
        """Set it to let held calls go, so that the process can end."""
        self._settings = settings
        self._spool = Spool(settings.spool)
        self._callers = Callers(self._spool, settings.project)
        self._notebook = Notebook(self._spool)
        self._tools_at_once = Tools(self._notebook.waiting(0))
        self._lines: dict[str, Line] = {}
        self.server = _ServerWithoutResources(
            catalogue.NAME, version=__version__, instructions=catalogue.instructions(settings.tools)
        )
        self.server.add_request_handler("tools/call", types.CallToolRequestParams, self._call_tool)
        self.server.add_request_handler("prompts/get", types.GetPromptRequestParams, self._get_prompt)
        for method in catalogue.LISTS:
            self.server.add_request_handler(method, types.PaginatedRequestParams, self._list)

    def start(self, client: str) -> None:
        self._callers.announce(client, self._callers.project)
        trash.expire(self._spool)
        log.info("serving project %s on the spool %s", self._callers.project.id, self._spool.root)
        # What is loaded by now lives for ever, so the collector need not walk it in the middle of a call.
        gc.freeze()

    def stop(self) -> None:
        self._callers.leave()

    def end_connection(self, session_id: str) -> None:
        self._callers.end_connection(session_id)

    async def _list(self, context: Context, params: types.PaginatedRequestParams) -> dict[str, Any]:
        if params.cursor:
            raise MCPError(code=types.INVALID_PARAMS, message="Unknown cursor: every list here is a single page.")
        return catalogue.LISTS[context.method](self._settings.tools) | catalogue.UNCACHED

    async def _get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name != catalogue.GUIDANCE_PROMPT["name"]:
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown prompt: {cut(params.name, 100)}")
        problem = (params.arguments or {}).get("problem", "").strip()
        text = catalogue.guidance(self._settings.tools) + (f"\n\nThe problem:\n{problem}" if problem else "")
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> dict[str, Any]:
        if params.name not in catalogue.TOOLS:
            message = f"Unknown tool: {cut(params.name, 100)}. The tools are {', '.join(self._settings.tools)}."
            raise MCPError(code=types.INVALID_PARAMS, message=message)
        # Nothing is awaited before a call is done or in line, which keeps calls in the order received.
        call = self._callers.receive(context, params.name, params.arguments or {})
        caller, answer = self._at_once(call) or await self._in_turn(call)
        log.info("%s from %s: %s", call.tool, call.client, "refused" if answer.failed else "ok")
        stored = answer.stored
        self._callers.note_answer(call)
        messages: list[Message] = []
        if stored and (stored.has_mail or holds.current(self._spool, stored.file_id)):
            messages = await hear_from_user(
                self._notebook.writer, stored, caller, partial(self._is_leaving, context), lambda: self.closing
            )
        return result_of(answer, messages)

    def _at_once(self, call: Arrival) -> tuple[Caller, Answer] | None:
        """Does the call on the loop, if that takes no waiting of any kind."""
        is_slow = catalogue.TOOLS[call.tool].reads_sessions or self._callers.should_ask_for_roots(call)
        if is_slow or call.connection in self._lines or self._callers.may_take_over(call):
            return None
        caller = self._callers.identify(call)
        try:
            return caller, self._tools_at_once.call(call.tool, call.sent, caller)
        except SpoolBusy:
            return None

    async def _in_turn(self, call: Arrival) -> tuple[Caller, Answer]:
        arrived = time.monotonic()
        async with turn_in(self._lines, call.connection) as line:
            if self._callers.should_ask_for_roots(call):
                await self._callers.ask_for_roots(call)
                line.moved()
            if self._callers.may_take_over(call):
                await in_thread(partial(self._callers.take_over, call, self._callers.identify(call)))
                line.moved()
            caller = self._callers.identify(call)
            tools = Tools(self._notebook.waiting(line.patience(arrived)))
            try:
                answer = await in_thread(partial(tools.call, call.tool, call.sent, caller))
            except SpoolBusy as error:
                return caller, failure(catalogue.TOOLS[call.tool], error)
            line.moved()
        return caller, answer

    async def _is_leaving(self, context: Context) -> bool:
        return self.closing or (context.request is not None and await context.request.is_disconnected())


def _set_up_logging(verbose: bool) -> None:
    """Errors always go to stderr, which clients keep in their own logs."""
    level = logging.INFO if verbose else logging.ERROR
    logging.basicConfig(level=level, stream=sys.stderr, format="%(asctime)s %(name)s: %(message)s")
    logging.captureWarnings(True)
