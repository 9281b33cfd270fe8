"""The second way in: the events that a client sends to `thinktui-hook`, or to the server's unlisted tool.

A hook command may run before and after every tool call, and most of its time goes on starting Python. So on the usual
path these modules and the clients' packages import only one another, `json`, `re`, `zlib` and the few core modules
that say they are made for it: no typing, pathlib or msgspec. What is seldom needed is imported where it is used. A
test holds them to this.
"""

MAX_EVENT_BYTES = 64 * 1024 * 1024
