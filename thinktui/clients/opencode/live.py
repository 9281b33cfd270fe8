"""A running opencode is reached only through the plugin."""

from thinktui.clients.contract import Live


class _Live(Live):
    resume = "opencode --session"


LIVE = _Live()
