"""Checks the spool, and each client's entry and hooks. Its only call reads history, so it records nothing."""

import os
import shlex
import shutil
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from thinktui import adapters
from thinktui.adapters.events import Began, Event, Prompted, Spoke
from thinktui.clients.client import Check, Client, Finding
from thinktui.clients.config_file import CannotEdit, value_at
from thinktui.clients.connection import Connection, ConnectionFailed
from thinktui.clients.known import CLIENT_NAMES, client_named
from thinktui.clients.launch import Launch, server_command
from thinktui.core.model.errors import SpoolBusy, ThinktuiError
from thinktui.core.model.text import duration, one_line, plural
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.files import open_regular
from thinktui.core.storage.rewriting import NewFile
from thinktui.core.storage.spool import FileStat, Spool, default_root
from thinktui.hooks.handling import is_switched_off
from thinktui.intake.checking import Conversations
from thinktui.intake.copying import open_transcript
from thinktui.intake.sync import recent
from thinktui.settings.config import Config

_SESSIONS_CHECKED = 200
_TRANSCRIPTS_CHECKED = 5
_EVENTS_CHECKED = 200
_LOG_LINES_SHOWN = 5
# About all that the strictest clients pass on to a server.
_PASSED_ON = ("PATH", "HOME", "USER", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "TEMP", "PATHEXT")


def examine(spool: Spool) -> Iterator[Finding]:
    yield from _examine_spool(spool)
    try:
        if passed_over := Config(spool).passed_over:
            yield Finding("note", passed_over)
    except ThinktuiError as error:
        yield Finding("FAIL", str(error), "correct the file, or delete it")
    is_any_set_up = False
    for client in map(client_named, CLIENT_NAMES):
        for finding in _examine_client(client, spool):
            is_any_set_up = True
            yield finding._replace(text=f"{client.name}: {finding.text}")
        if client.is_present and (reason := client.why_no_reasoning):
            yield Finding("note", f"{client.name}: you will not see its model's reasoning. {reason}")
    if not is_any_set_up:
        finding = _handshake(Launch(server_command(spool)), "reinstall thinktui")
        yield finding._replace(text=f"the server: {finding.text}")
        yield Finding("warn", "no client is set up", "thinktui install")
    for name in adapters.WITH_TRANSCRIPTS:
        yield from _examine_transcripts(name)
    yield from _examine_glances(spool)
    yield from _examine_hook_log(spool)


def _examine_glances(spool: Spool) -> Iterator[Finding]:
    """For each client's latest conversation that is still open: does the client say how it stands?"""
    cache = SessionCache(spool)
    conversations = Conversations(spool).by_session()
    present = (id for id in conversations if id in cache.stats)
    still_open = (conversations[id] for id in present if cache.is_open(id))
    for name, hooked in {hooked.adapter.name: hooked for hooked in still_open if hooked.pid}.items():
        try:
            if hooked.glance():
                yield Finding("ok", f"{name}: it tells its own status, so an approval shows at once")
        except (OSError, ValueError) as error:
            fix = (
                "none is needed: the status then comes from its hooks and its transcript, and an approval may show late"
            )
            yield Finding("warn", f"{name}: it does not tell its own status: {error}", fix)


def _examine_transcripts(client: str) -> Iterator[Finding]:
    """Nothing of them is stored."""
    sources = [source for source in recent([client]) if not source.is_sub_agents][-_TRANSCRIPTS_CHECKED:]
    kinds: set[type[Event]] = set()
    for source in sources:
        with suppress(OSError), open(open_regular(source.path), "rb") as opened:
            file = open_transcript(opened, adapters.named(client), source.path)
            kinds.update(map(type, islice(file.events(), _EVENTS_CHECKED)) if file.origin() else ())
    if Prompted in kinds and kinds & {Began, Spoke}:
        yield Finding("ok", f"{client}: its recent transcripts are understood")
    elif sources:
        fix = "upgrade thinktui; until then, `sync` and the hooks' summaries may miss what it does"
        yield Finding("warn", f"{client}: its recent transcripts are not understood, such as {sources[-1].path}", fix)


def _examine_spool(spool: Spool) -> Iterator[Finding]:
    try:
        with NewFile(spool) as draft, spool.locked():
            probe = spool.sessions.directory / "doctor.tmp"
            draft.write([b"probe"])
            draft.move_to(probe)
            probe.unlink()
        cache = SessionCache(spool)
    except ThinktuiError as error:
        fix = "resume or end that process" if isinstance(error, SpoolBusy) else "make room, or make the folder yours"
        yield Finding("FAIL", str(error), f"{fix}; or choose another folder with --spool")
        return
    yield Finding(
        "ok", f"the spool {spool.root} is writable, with {plural(len(cache.stats), 'session')}" + _size_of(spool, cache)
    )
    if os.name == "posix" and spool.sessions.directory.stat().st_mode & 0o077:
        yield Finding("warn", "other users can list the sessions", f"chmod -R go= {shlex.quote(str(spool.root))}")
    for file_id in cache.newest_first()[:_SESSIONS_CHECKED]:
        if trouble := cache.trouble(file_id):
            fix = "upgrade thinktui" if "newer" in trouble else f"look at {spool.sessions.path(file_id)}"
            yield Finding("warn", f"{file_id}: {trouble}", fix)


def _size_of(spool: Spool, cache: SessionCache) -> str:
    def size(stats: dict[str, FileStat]) -> str:
        total = sum(stat.size for stat in stats.values())
        return f"{total / 1e6:,.0f} MB" if total >= 1e7 else f"{total / 1e3:,.0f} kB"

    return f" in {size(cache.stats)}, and {size(spool.trash.stats())} in the trash"


def _examine_hook_log(spool: Spool) -> Iterator[Finding]:
    log = spool.hook_log
    if not log.is_file():
        return
    with log.open(encoding="utf-8", errors="replace") as lines:
        newest = deque(filter(str.strip, lines), _LOG_LINES_SHOWN)
    if newest:
        age = duration(max(0, time.time() - log.stat().st_mtime))
        shown = "".join(f"\n       {one_line(line, 300)}" for line in newest)
        yield Finding(
            "warn", f"hooks have met errors, the last {age} ago:{shown}", f"once that is put right, delete {log}"
        )


def _examine_client(client: Client, spool: Spool) -> Iterator[Finding]:
    reinstall = f"thinktui install {client.name}"
    if spool.root != default_root():
        reinstall += f" --spool {shlex.quote(str(spool.root))}"
    seen = set()  # Several checks may stumble over one broken file.
    for findings in (_examine_server(client, spool, reinstall), _examine_hooks(client, spool, f"{reinstall} --hooks")):
        try:
            yield from findings
        except CannotEdit as error:
            if str(error) not in seen:
                yield Finding("FAIL", str(error), f"correct the file, then run: {reinstall}")
            seen.add(str(error))


def _examine_server(client: Client, spool: Spool, reinstall: str) -> Iterator[Finding]:
    entry = client.server.read()
    if entry is None:
        return
    if server := Launch.of_entry(entry):
        yield _handshake(server, reinstall)
        yield from _examine_launch("it writes", server, spool, reinstall)
    elif isinstance(entry, dict) and any("url" in key.lower() for key in entry):
        yield Finding("warn", "the entry is an HTTP address, which is not checked", "open /healthz on that server")
    else:
        yield Finding("FAIL", "the entry has no command", f"thinktui uninstall {client.name}, then {reinstall}")
        return
    if value_at(entry, "disabled") is True or value_at(entry, "enabled") is False:
        yield Finding("FAIL", "the entry is switched off", f"switch it on in {client.file}")
    yield from _run(client.server_checks, reinstall)


def _examine_hooks(client: Client, spool: Spool, reinstall: str) -> Iterator[Finding]:
    if client.hooks is None or (hook := client.hooks.installed()) is None:
        return
    problems = [*_examine_launch("its hooks write", hook, spool, reinstall), *_run(client.hook_checks, reinstall)]
    if not shutil.which(hook.command[0]):
        problems.append(Finding("FAIL", f"its hooks run {hook.command[0]}, which is not there", reinstall))
    if gap := client.hooks.gap():
        problems.append(Finding("warn", gap, reinstall))
    if client.waker and "--answers" in hook.command and client.waker.gap():
        problems.append(Finding("warn", "its mod is missing or out of date, so a reply may start no turn", reinstall))
    server = Launch.of_entry(client.server.read())
    if client.hooks.needs_server() and not server:
        text = "some of its hooks call a thinktui server on stdio, and its settings start none"
        problems.append(Finding("FAIL", text, f"{reinstall}; or, to do without the server, add --hooks-by command"))
    if server and server.option("project") != hook.option("project"):
        problems.append(Finding("warn", "its hooks and its server name different projects", reinstall))
    if is_switched_off():
        text = "THINKTUI_HOOKS is off, so its hooks record nothing when it is started from this shell"
        problems.append(Finding("warn", text, "unset THINKTUI_HOOKS"))
    yield from problems or [Finding("ok", f"hooks are in {client.hooks.path}, and their command exists")]


def _examine_launch(writes: str, launch: Launch, spool: Spool, reinstall: str) -> Iterator[Finding]:
    if not os.path.isabs(program := launch.command[0]):
        yield Finding("warn", f"{program} is not an absolute path, so the client may not find it", reinstall)
    if (theirs := launch.spool_root()) != Path(os.path.realpath(spool.root)):
        fix = f"watch it with `thinktui --spool {shlex.quote(str(theirs))}`, or run: {reinstall}"
        yield Finding("warn", f"{writes} to {theirs}, not to {spool.root}", fix)


def _run(checks: Iterable[Check], reinstall: str) -> Iterator[Finding]:
    for check in checks:
        yield from check(reinstall)


def _handshake(server: Launch, fix: str) -> Finding:
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | dict(server.variables)
    started = time.monotonic()
    try:
        with Connection(server.command, env=environment) as connection:
            connection.initialize("thinktui-doctor", seconds=10)
            tools: Any = connection.request("tools/list", {}).get("tools", [])
            ready = time.monotonic() - started
            if (result := connection.call("get_thinking_history", {}, seconds=20)).get("isError"):
                raise ConnectionFailed(f"reading history failed: {result.get('content')}")
    except ConnectionFailed as error:
        return Finding("FAIL", str(error), fix)
    return Finding("ok", f"handshake in {ready:.2f} s, {plural(len(tools), 'tool')} listed, a call answered")
