"""What a pane says when it has no rows, or none with any reasoning."""

import os
from pathlib import Path

from thinktui import clients
from thinktui.core.model.identity import project_name
from thinktui.core.model.text import one_line, plural
from thinktui.machines import WHAT_IS_STORED
from thinktui.render.spans import Line, wrap
from thinktui.settings.config import KeyMap
from thinktui.view.listing import Results
from thinktui.view.state import Monitor
from thinktui.view.sync_state import SyncState

_SEARCH_TERMS = (
    ('pool "a phrase"', "every word, in any case"),
    ("project:shop", "or client:codex"),
    ("tool:grep", "planned or run"),
    ("branch:cache", "steps on a branch"),
    ("since:2h", "or s, m, d, w"),
    ("is:failed", "or action, prompt, step, revision, reply"),
)


def draw_empty(monitor: Monitor, width: int, keys: KeyMap) -> list[Line]:
    if monitor.results and monitor.listing is monitor.results:
        paragraphs = _no_hits(monitor.results)
    elif monitor.cache.stats:
        paragraphs = [[(_why_no_rows(monitor), "muted")]]
    elif monitor.place == "trash":
        paragraphs = [[("The trash is empty.", "muted")]]
    elif monitor.was_emptied:
        paragraphs = _cleared(keys)
    else:
        paragraphs = _welcome(monitor, keys.label("sync"))
    return [line for paragraph in paragraphs for line in wrap(paragraph, width)]


def why_no_reasoning(monitor: Monitor, width: int) -> list[Line]:
    """Nothing, unless the session's agent has worked without a single thought or summary."""
    if monitor.listing is not monitor.tree or monitor.file_id not in monitor.cache.stats:
        return []
    digest = monitor.cache.digest(monitor.file_id)
    if not digest.lacks_reasoning or digest.client not in clients.every():
        return []
    advice = clients.named(digest.client).reasoning_advice
    return wrap([(f"No reasoning here. {advice}", "quiet italic")], width) if advice else []


def _cleared(keys: KeyMap) -> list[Line]:
    first: Line = [("Cleared", "bold")]
    if keys["undo"]:
        first += [("; ", ""), (keys.label("undo"), "heading"), (" undoes it.", "")]
    return [
        [],
        first,
        [("What is cleared stays in the trash for 30 days. New thoughts show here as they come.", "muted")],
    ]


def _why_no_rows(monitor: Monitor) -> str:
    if monitor.listing is monitor.feed and monitor.sessions.filter:
        return "No session passes the filter."
    if monitor.tree.session.entries and not monitor.tree.folds.show_activity:
        return "This agent has not thought aloud, and its activity is hidden."
    return "Nothing here can be shown."


def _no_hits(results: Results) -> list[Line]:
    if results.searching:
        return [[("Searching…", "muted")]]
    if results.query:
        first: Line = [(f"Nothing matches {one_line(results.query.text, 80)}", "bold")]
    elif results.hint:
        first = [(one_line(results.hint), "warning")]
    else:
        first = [("Type to search every session.", "bold")]
    return [first, [], *([(f"{term:<17}", "code"), (words, "muted")] for term, words in _SEARCH_TERMS)]


def _offer(sync: SyncState, key: str) -> list[Line]:
    if sync.is_on:
        return [[("Your clients' transcripts are being read. Conversations will show here.", "muted")], []]
    if not sync.on_offer:
        return []
    *others, last = (f"{plural(count, 'conversation')} of {client}" for client, count in sync.on_offer.items())
    found = f"{', '.join(others)} and {last}" if others else last
    press: Line = (
        [("Press ", "heading"), (f" {key} ", "heading reverse"), (" to read in ", "heading")]
        if key
        else [("thinktui sync", "code"), (" reads in ", "heading")]
    )
    return [
        [*press, (f"{found} from the last 7 days, and new ones as they come.", "heading")],
        [(WHAT_IS_STORED, "muted")],
        [],
    ]


def _welcome(monitor: Monitor, sync_key: str) -> list[Line]:
    servers = [
        [("  ● ", "success"), (one_line(f"{server.client} · {project_name(server.project)}"), "")]
        for server in monitor.machines.here.running_servers()
    ]
    return [
        [],
        [("No thoughts yet", "bold")],
        [("Watching ", "muted"), (one_line(_from_home(monitor.machines.here.root)), "")],
        [],
        *_offer(monitor.sync, sync_key),
        [(f"{plural(len(servers), 'server')} connected" if servers else "No server is connected.", "heading")],
        *servers[:5],
        *([[("Ask the agent to think a problem through in steps.", "muted")]] if servers else []),
        [],
        *_connecting(monitor.sync.hooked, monitor.sync.present),
        [("  thinktui doctor", "code"), ("   check the set-up", "muted")],
        [("  thinktui demo  ", "code"), ("   watch scripted agents", "muted")],
        [],
        [("Or add ", "muted"), ("thinktui-server", "code"), (" to any MCP client as a stdio server.", "muted")],
    ]


def _connecting(hooked: list[str], present: list[str]) -> list[Line]:
    if hooked:
        return [
            [(f"Hooks are installed in {', '.join(hooked)}.", "heading")],
            [("  Restart it and give it a prompt, and it shows here.", "muted")],
        ]
    return [
        [("Connect an agent", "heading"), (f"  found here: {', '.join(present)}" if present else "", "muted")],
        [(f"  thinktui install {present[0] if len(present) == 1 else 'CLIENT'} --hooks", "code")],
        [("    shows its prompts, actions and thoughts", "muted")],
    ]


def _from_home(path: Path) -> str:
    home = Path(os.path.expanduser("~"))
    return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path)
