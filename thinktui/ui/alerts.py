"""Calling out to a user who is in another window: the bell, a desktop notice, and their own command."""

import json
import os
import subprocess
from functools import partial
from itertools import takewhile

from textual.worker import get_current_worker

from thinktui.core.model.masking import mask
from thinktui.core.model.text import one_line
from thinktui.ui.base import BaseApp
from thinktui.view.needs import Alert

_COMMAND_SECONDS = 10


def call_out(app: BaseApp, alerts: list[Alert]) -> None:
    wanted = (
        alert._replace(occasions=tuple(filter(app.config.alerts.on.__contains__, alert.occasions))) for alert in alerts
    )
    alerts = [alert for alert in wanted if alert.occasions]
    if any(alert.occasions == ("your_turn",) for alert in alerts):
        app.run_worker(partial(_ring_unless_in_view, app, alerts), thread=True)
    else:
        _ring(app, alerts)


def _ring_unless_in_view(app: BaseApp, alerts: list[Alert]) -> None:
    unseen = []
    for alert in alerts:
        if alert.occasions != ("your_turn",) or not app.monitor.machines.of(alert.digest.id).is_in_view(alert.digest):
            unseen.append(alert)
    app.call_later(_ring, app, unseen)


def _ring(app: BaseApp, alerts: list[Alert]) -> None:
    settings = app.config.alerts
    if alerts and settings.bell:
        app.bell()
    if alerts and settings.notice:
        more = f" (and {len(alerts) - 1} more)" if len(alerts) > 1 else ""
        digest = alerts[0].digest
        where = f" on {digest.machine}" if digest.machine else ""
        app.terminal.post_notice(f"{one_line(mask(digest.title), 60)}{where}{more}: {mask(alerts[0].words)}")
    if alerts and settings.command:
        app.run_worker(partial(_run_for_each, app, settings.command, alerts), thread=True)


def _run_for_each(app: BaseApp, command: tuple[str, ...], alerts: list[Alert]) -> None:
    for alert in takewhile(lambda _: not get_current_worker().is_cancelled, alerts):
        if failure := _run(command, alert):
            app.notify(one_line(f"The alert command {command[0]} {failure}."), severity="error", markup=False)
            return


def _run(command: tuple[str, ...], alert: Alert) -> str:
    """What went wrong; empty if nothing. Agent text goes in the environment and on stdin, never in the arguments."""
    digest = alert.digest
    facts = {
        "occasion": alert.occasions[0],
        "session": digest.id,
        "title": digest.title,
        "project": digest.project_name,
        "machine": digest.machine,
        "client": digest.client,
        "message": alert.words,
    }
    facts = {name: one_line(mask(value), 300) for name, value in facts.items()}
    try:
        status = subprocess.run(
            command,
            input=json.dumps(facts).encode() + b"\n",
            env=os.environ | {f"THINKTUI_ALERT_{name.upper()}": value for name, value in facts.items()},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_COMMAND_SECONDS,
            check=False,
        ).returncode
    except subprocess.TimeoutExpired:
        return f"was stopped after {_COMMAND_SECONDS} seconds"
    except (OSError, ValueError) as error:
        return f"could not be run: {getattr(error, 'strerror', None) or error}"
    return f"ended with status {status}" if status else ""
