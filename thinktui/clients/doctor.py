"""Checks the spool and each client's entry. The only call it makes reads history, so it records nothing."""

import os
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from thinktui.clients.connection import Connection, ConnectionFailed
from thinktui.clients.install import CannotEdit, Setup, server_command
from thinktui.clients.known import CLIENT_NAMES, client_named, command_of
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import plural
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.spool import Spool, default_root
from thinktui.settings.config import Config

_SESSIONS_CHECKED = 200
# About all that the strictest clients pass on to a server.
_PASSED_ON = ("PATH", "HOME", "USER", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "TEMP", "PATHEXT")


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAIL"]
    text: str
    fix: str = ""


def examine(spool: Spool) -> Iterator[Finding]:
    yield from _examine_spool(spool)
    try:
        Config(spool)
    except ThinktuiError as error:
        yield Finding("FAIL", str(error), "correct the file, or delete it")
    findings = 0
    for name in CLIENT_NAMES:
        for finding in _examine_client(Setup(client_named(name)), spool):
            findings += 1
            yield finding
    if not findings:
        yield _handshake("the server", server_command(spool), {}, "reinstall thinktui")
        yield Finding("warn", "no client is set up", "thinktui install")


def _examine_spool(spool: Spool) -> Iterator[Finding]:
    try:
        with spool.locked():
            probe = spool.sessions.directory / "doctor.tmp"
            spool.put(probe, [b"probe"])
            probe.unlink()
        cache = SessionCache(spool)
    except ThinktuiError as error:
        fix = "resume or end that process" if "held the lock" in str(error) else "make room, or make the folder yours"
        yield Finding("FAIL", str(error), f"{fix}; or choose another folder with --spool")
        return
    yield Finding("ok", f"the spool {spool.root} is writable, with {plural(len(cache.stats), 'session')}")
    if os.name == "posix" and spool.sessions.directory.stat().st_mode & 0o077:
        yield Finding("warn", "other users can list the sessions", f"chmod -R go= {shlex.quote(str(spool.root))}")
    for file_id in cache.newest_first()[:_SESSIONS_CHECKED]:
        if trouble := cache.trouble(file_id):
            fix = "upgrade thinktui" if "newer" in trouble else f"look at {spool.sessions.path(file_id)}"
            yield Finding("warn", f"{file_id}: {trouble}", fix)


def _examine_client(setup: Setup, spool: Spool) -> Iterator[Finding]:
    name = setup.client.name
    reinstall = f"thinktui install {name}" + ("" if spool.root == default_root() else f" --spool {spool.root}")
    try:
        entry = setup.entry()
    except CannotEdit as error:
        yield Finding("FAIL", f"{name}: {error}", f"correct the file, then run: {reinstall}")
        return
    if entry is None:
        return
    command = command_of(entry)
    if command is None:
        is_remote = isinstance(entry, dict) and any("url" in key.lower() for key in entry)
        problem = "is an HTTP address, which is not checked" if is_remote else "has no command"
        fix = "open /healthz on that server" if is_remote else f"thinktui uninstall {name}, then {reinstall}"
        yield Finding("warn" if is_remote else "FAIL", f"{name}: the entry {problem}", fix)
        return
    variables = entry.get("env") or entry.get("environment")
    variables = {str(key): str(value) for key, value in variables.items()} if isinstance(variables, dict) else {}
    yield _handshake(name, command, variables, reinstall)
    if entry.get("disabled") is True or entry.get("enabled") is False:
        yield Finding("FAIL", f"{name}: the entry is switched off", f"switch it on in {setup.client.file}")
    if not os.path.isabs(command[0]):
        yield Finding("warn", f"{name}: {command[0]} is not an absolute path, so the client may not find it", reinstall)
    if (theirs := _spool_of(command, variables)) != Path(os.path.realpath(spool.root)):
        fix = f"watch it with `thinktui --spool {theirs}`, or run: {reinstall}"
        yield Finding("warn", f"{name}: it writes to {theirs}, not to {spool.root}", fix)


def _handshake(who: str, command: list[str], variables: dict[str, str], fix: str) -> Finding:
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | variables
    started = time.monotonic()
    try:
        with Connection(command, env=environment) as connection:
            connection.initialize("thinktui-doctor", seconds=10)
            tools: Any = connection.request("tools/list", {}).get("tools", [])
            ready = time.monotonic() - started
            if (result := connection.call("get_thinking_history", {}, seconds=20)).get("isError"):
                raise ConnectionFailed(f"reading history failed: {result.get('content')}")
    except ConnectionFailed as error:
        return Finding("FAIL", f"{who}: {error}", fix)
    return Finding("ok", f"{who}: handshake in {ready:.2f} s, {plural(len(tools), 'tool')} listed, a call answered")


def _spool_of(command: list[str], variables: dict[str, str]) -> Path:
    words = [part for word in command for part in (word.split("=", 1) if word.startswith("--spool=") else [word])]
    given = words[words.index("--spool") + 1] if "--spool" in words[:-1] else variables.get("THINKTUI_SPOOL")
    return Path(os.path.realpath(Spool(given or default_root()).root))
