"""Whether a request for permission goes to the user, or to a model of Codex's own. Its hook fires either way."""

import os

from thinktui.clients.codex.folders import home_of
from thinktui.clients.json_lines import lines_with
from thinktui.clients.payloads import member, members, text
from thinktui.core.files import read_regular

_APPS = "mcp__codex_apps__"


def is_for_the_reviewer(transcript: str, tool: str) -> bool:
    """The setting is logged at each turn, and again if the user changes it."""
    for line in lines_with(transcript, '"approvals_reviewer"'):
        settings = member(line, "payload", "thread_settings") or line.get("payload")
        if reviewer := text(settings, "approvals_reviewer"):
            if tool.startswith(_APPS):
                reviewer = _of_the_app(transcript, tool.removeprefix(_APPS)) or reviewer
            # Under these, the user is asked whoever the reviewer is.
            return reviewer != "user" and text(settings, "approval_policy") not in ("untrusted", "on-failure")
    return False


def _of_the_app(transcript: str, tool: str) -> str:
    import tomllib

    try:
        config = tomllib.loads(read_regular(os.path.join(home_of(transcript), "config.toml")).decode())
    except (OSError, ValueError):
        return ""
    apps = members(config.get("apps"))
    own = (settings for name, settings in apps.items() if tool.startswith(name.replace("-", "_")))
    return text(next(own, None), "approvals_reviewer") or text(apps, "_default", "approvals_reviewer")
