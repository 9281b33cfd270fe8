"""Connects to a machine with the user at the terminal, so that a host key or a code can be typed."""

import json
import shlex
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from urllib.parse import urlsplit
from urllib.request import url2pathname

from thinktui.clients.payloads import member, text
from thinktui.core.model.errors import ThinktuiError
from thinktui.machines.link.messages import LinkError
from thinktui.machines.link.pipe import NoThinktui, Pipe
from thinktui.machines.link.remote import RemoteMachine
from thinktui.machines.link.route import USUAL_FOLDERS, route_to
from thinktui.machines.mirror import TIMED_OUT

_SECONDS_TO_LOG_IN = 180
_INSTALL = "uv tool install --force"
_SOURCE_THERE = "./.thinktui-source"


def meet(machine: RemoteMachine, show: Callable[[str], object]) -> None:
    """`show` gets what ssh has to say."""
    for folder in (machine.mirror.root.parent.parent, machine.mirror.root.parent, machine.mirror.root):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        with Pipe(route_to(machine.mirror, machine.command), show=show) as pipe:
            if not pipe.has_greeted(_SECONDS_TO_LOG_IN):
                raise LinkError(TIMED_OUT)
    except NoThinktui as error:
        raise ThinktuiError(f"cannot connect to {machine.name}: {error}. {_how_to_install(machine)}") from None
    except LinkError as error:
        raise ThinktuiError(f"cannot connect to {machine.name}: {error}") from None


def _how_to_install(machine: RemoteMachine) -> str:
    """From where this one came from, since thinktui is in no registry."""
    origin: object = None
    with suppress(PackageNotFoundError, ValueError):
        origin = json.loads(distribution("thinktui").read_text("direct_url.json") or "")
    url = text(origin, "url")
    if commit := text(origin, "vcs_info", "commit_id"):
        install = f"{_INSTALL} {shlex.quote(f'git+{url}@{commit}')}"
        return f"Run this there: {install}" if machine.command else f"Run: {_over_ssh(machine, install)}"
    if machine.command or member(origin, "dir_info") is None:
        return f"Run this there, in a clone of thinktui: {_INSTALL} ."
    pack = shlex.join(
        ["tar", "-c", "-C", url2pathname(urlsplit(url).path), "pyproject.toml", "README.md", "thinktui", "server"]
    )
    unpack = f"mkdir -p {_SOURCE_THERE} && tar -x -C {_SOURCE_THERE} && {_INSTALL} {_SOURCE_THERE}"
    return f"Run: {pack} | {_over_ssh(machine, unpack)}"


def _over_ssh(machine: RemoteMachine, line: str) -> str:
    return shlex.join(["ssh", machine.name, f'PATH="$PATH:{USUAL_FOLDERS}"; {line}'])
