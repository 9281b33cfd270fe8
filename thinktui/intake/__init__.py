"""Turns neutral events into the lines of a session, each once, whether a hook or a transcript told of them.

All but `stored`, `thoughts`, `sync` and `between_hooks` keep to the rule on imports in `thinktui.hooks`.
"""
