"""A running Gemini CLI tells nothing of itself."""

from thinktui.clients.contract import Live


class _Live(Live):
    resume = "gemini --resume"


LIVE = _Live()
