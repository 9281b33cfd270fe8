"""A running Copilot CLI takes no message from outside."""

from thinktui.clients.contract import Live


class _Live(Live):
    resume = "copilot --resume"


LIVE = _Live()
