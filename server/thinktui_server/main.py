"""The command line of `thinktui-server`. It imports little, because some clients wait only a second."""

import argparse
import os
import sys
from typing import NoReturn

from thinktui import __version__
from thinktui.core.model.errors import ThinktuiError
from thinktui_server.catalogue import DEFAULT_TOOLS, TOOLS
from thinktui_server.settings import Settings


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def parse(argv: list[str] | None = None) -> Settings:
    parser = _Parser(
        prog="thinktui-server",
        description="An MCP server that records an agent's working notes for the thinktui monitor.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--spool", metavar="DIR", help="where thoughts are stored (THINKTUI_SPOOL; default ~/.thinktui)")
    add("--project", metavar="NAME", help="the project's name or folder (THINKTUI_PROJECT; default: the git root)")
    add("--tools", metavar="A,B", help=f"the tools to list (THINKTUI_TOOLS), out of: {', '.join(TOOLS)}")
    add("--http", action="store_true", help="serve Streamable HTTP at /mcp instead of stdio")
    add("--host", help="with --http: the address to listen on (default 127.0.0.1; others need THINKTUI_TOKEN)")
    add("--port", type=int, help="with --http: the port (default 8765)")
    add("--allow-host", action="append", metavar="NAME", help="with --http: another host name that clients use")
    add("--verbose", action="store_true", help="log to stderr")
    add("--version", action="version", version=f"%(prog)s {__version__}")
    options = parser.parse_args(argv)

    named = (name.strip() for name in (options.tools or os.environ.get("THINKTUI_TOOLS", "")).split(","))
    tools = tuple(dict.fromkeys(filter(None, named))) or DEFAULT_TOOLS
    if unknown := [name for name in tools if name not in TOOLS]:
        parser.error(f"unknown tool {unknown[0]!r}; choose from {', '.join(TOOLS)}")
    if not options.http and (options.host or options.port is not None or options.allow_host):
        parser.error("--host, --port and --allow-host need --http")
    if options.port is not None and not 0 <= options.port <= 65535:
        parser.error("--port takes a number from 0 to 65535")
    port = 8765 if options.port is None else options.port
    return Settings(
        spool=options.spool,
        project=options.project,
        tools=tools,
        verbose=options.verbose,
        http=options.http,
        host=options.host or "127.0.0.1",
        port=port,
        allowed_hosts=tuple(options.allow_host or ()),
    )


def main() -> None:
    settings = parse()
    try:
        if settings.http:
            from thinktui_server.http import serve_http

            serve_http(settings)
        else:
            from thinktui_server.early_answers import serve_stdio

            serve_stdio(settings)
    except ThinktuiError as error:
        sys.exit(f"thinktui-server: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
