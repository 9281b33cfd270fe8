"""Checks the spool, and each client's entry and hooks. Its only call reads history, so it records nothing."""

import os
import shlex
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from thinktui import clients
from thinktui.clients.installable import CLIENT_NAMES, client_named
from thinktui.clients.installation import Check, Finding, Installation
from thinktui.configs.config_file import CannotEdit, value_at
from thinktui.configs.launch import Launch, server_command
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import plural
from thinktui.hooks.one_event import is_switched_off
from thinktui.machines import health
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.settings.config import Config
from thinktui.setup.connection import Connection, ConnectionFailed

# About all that the strictest clients pass on to a server.
_PASSED_ON = ("PATH", "HOME", "USER", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "TEMP", "PATHEXT")


def examine(machine: LocalMachine) -> Iterator[Finding]:
    yield from health.examine_spool(machine.spool)
    try:
        if passed_over := Config(machine).passed_over:
            yield Finding("note", passed_over)
    except ThinktuiError as error:
        yield Finding("FAIL", str(error), "correct the file, or delete it")
    is_any_set_up = False
    for client in map(client_named, CLIENT_NAMES):
        for finding in _examine_client(client, machine):
            is_any_set_up = True
            yield finding._replace(text=f"{client.name}: {finding.text}")
        if client.is_present and (reason := client.why_no_reasoning):
            yield Finding("note", f"{client.name}: you will not see its model's reasoning. {reason}")
    if not is_any_set_up:
        finding = _handshake(Launch(server_command(machine.root)), "reinstall thinktui")
        yield finding._replace(text=f"the server: {finding.text}")
        yield Finding("warn", "no client is set up", "thinktui install")
    for each in clients.with_history().values():
        yield from health.examine_transcripts(each)
    yield from health.examine_glances(machine.spool)
    yield from health.examine_hook_log(machine.spool)
    yield from _examine_links(Machines(machine))


def _examine_links(machines: Machines) -> Iterator[Finding]:
    machines.wait_for(machines.others)
    troubles = machines.troubles()
    for name in machines.others:
        if name in troubles:
            yield Finding("warn", f"{name} is unreachable: {troubles[name]}", f"thinktui machine add {name}")
        else:
            yield Finding("ok", f"the link to {name} is up")


def _examine_client(client: Installation, machine: LocalMachine) -> Iterator[Finding]:
    reinstall = f"thinktui install {client.name}"
    if not machine.is_the_usual_spool:
        reinstall += f" --spool {shlex.quote(str(machine.root))}"
    seen = set()  # Several checks may stumble over one broken file.
    for findings in (
        _examine_server(client, machine, reinstall),
        _examine_hooks(client, machine, f"{reinstall} --hooks"),
    ):
        try:
            yield from findings
        except CannotEdit as error:
            if str(error) not in seen:
                yield Finding("FAIL", str(error), f"correct the file, then run: {reinstall}")
            seen.add(str(error))


def _examine_server(client: Installation, machine: LocalMachine, reinstall: str) -> Iterator[Finding]:
    entry = client.server.read()
    if entry is None:
        return
    if server := Launch.of_entry(entry):
        yield _handshake(server, reinstall)
        yield from _examine_launch("it writes", server, machine, reinstall)
    elif isinstance(entry, dict) and any("url" in key.lower() for key in entry):
        yield Finding("warn", "the entry is an HTTP address, which is not checked", "open /healthz on that server")
    else:
        yield Finding("FAIL", "the entry has no command", f"thinktui uninstall {client.name}, then {reinstall}")
        return
    if value_at(entry, "disabled") is True or value_at(entry, "enabled") is False:
        yield Finding("FAIL", "the entry is switched off", f"switch it on in {client.file}")
    yield from _run(client.server_checks, reinstall)


def _examine_hooks(client: Installation, machine: LocalMachine, reinstall: str) -> Iterator[Finding]:
    if client.hooks is None or (hook := client.hooks.installed()) is None:
        return
    problems = [*_examine_launch("its hooks write", hook, machine, reinstall), *_run(client.hook_checks, reinstall)]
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


def _examine_launch(writes: str, launch: Launch, machine: LocalMachine, reinstall: str) -> Iterator[Finding]:
    if not os.path.isabs(program := launch.command[0]):
        yield Finding("warn", f"{program} is not an absolute path, so the client may not find it", reinstall)
    if (theirs := launch.spool_root()) != Path(os.path.realpath(machine.root)):
        fix = f"watch it with `thinktui --spool {shlex.quote(str(theirs))}`, or run: {reinstall}"
        yield Finding("warn", f"{writes} to {theirs}, not to {machine.root}", fix)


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
