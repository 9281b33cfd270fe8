"""A running pi is reached only through the extension."""

from thinktui.clients.contract import Live


class _Live(Live):
    resume = "pi --session"


LIVE = _Live()
