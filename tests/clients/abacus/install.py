import shlex
from pathlib import Path

from thinktui.clients.installation import Installation
from thinktui.configs.hook_entries import CommandHooks, time_limits
from thinktui.configs.server_entries import ServerEntry

from .hooks import HOOKS


def installation(name):
    settings, limits = Path.home() / ".abacus" / "settings.json", time_limits(HOOKS.events, HOOKS.before_tool)
    hooks = CommandHooks(settings, name, limits, lambda command, seconds: {"command": shlex.join(command)})
    return Installation(name, ServerEntry(settings), "AGENTS.md", hooks=hooks)
