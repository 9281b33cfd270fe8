"""Installs a client's parts one after another, and takes them out again."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from thinktui import clients
from thinktui.clients.installable import CLIENT_NAMES, client_named
from thinktui.clients.installation import Installation
from thinktui.configs.config_file import CannotEdit
from thinktui.configs.launch import Launch
from thinktui.configs.server_entries import Part

Role = Literal["server", "permission", "hooks", "waker"]


class Outcome(NamedTuple):
    """What became of one part: it was added or removed, it was as wanted already, or its file could not be edited."""

    role: Role
    part: Part
    is_wanted: bool
    changed: bool = False
    error: CannotEdit | None = None


class Setup:
    """thinktui's presence in one client."""

    def __init__(self, client: Installation) -> None:
        self.client = client

    def state(self) -> str:
        try:
            if self.client.server.read() is None:
                return "not set up"
            return "set up with hooks" if self.has_hooks() else "set up"
        except CannotEdit:
            return "unreadable"

    def has_hooks(self) -> bool:
        return self.client.hooks is not None and self.client.hooks.installed() is not None

    def has_answers(self) -> bool:
        with suppress(CannotEdit):
            return bool(self.client.hooks and (hook := self.client.hooks.installed()) and "--answers" in hook.command)
        return False

    def hooks_need_server(self) -> bool:
        with suppress(CannotEdit):
            return bool(self.client.hooks and self.client.hooks.needs_server())
        return False

    def launch(self, command: list[str]) -> Launch:
        """How the server is to start: by this command, with what the user has added to the present entry."""
        with suppress(CannotEdit):
            if present := Launch.of_entry(self.client.server.read()):
                return present.moved_to(command)
        return Launch(command)

    def parts(self, *, hooks: bool) -> list[tuple[Role, Part]]:
        """The server comes first."""
        every: list[tuple[Role, Part | None]] = [
            ("server", self.client.server),
            ("permission", self.client.permission),
            ("hooks", self.client.hooks if hooks else None),
            ("waker", self.client.waker if hooks else None),
        ]
        return [(role, part) for role, part in every if part]

    def install(self, server: Launch, *, hooks: bool | None = None) -> Iterator[Outcome]:
        """Hooks are added if `hooks` is true, removed if it is false, and left as they are if it is None."""
        for role, part in self.parts(hooks=hooks is not None):
            is_wanted = {"hooks": hooks, "waker": hooks and server.answers}.get(role, True)
            outcome = _attempt(role, part, server if is_wanted else None)
            if role != "waker" or is_wanted or outcome.changed or outcome.error:
                yield outcome
            if role == "server" and outcome.error:
                return

    def uninstall(self) -> list[Outcome]:
        return [_attempt(role, part, None) for role, part in reversed(self.parts(hooks=True))]


def hooked_clients() -> list[str]:
    return [name for name in CLIENT_NAMES if Setup(client_named(name)).state() == "set up with hooks"]


def present_clients() -> list[str]:
    """Those with hooks whose folder or program is on this machine."""
    present = []
    for client in map(client_named, CLIENT_NAMES):
        if not client.hooks:
            continue
        program = clients.named(client.name).hooks.program
        if client.is_present or shutil.which(program):
            present.append(client.name)
    return present


def _attempt(role: Role, part: Part, server: Launch | None) -> Outcome:
    """With no server, the part is removed."""
    try:
        return Outcome(role, part, server is not None, part.add(server) if server else part.remove())
    except CannotEdit as error:
        return Outcome(role, part, server is not None, error=error)
