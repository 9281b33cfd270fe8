"""The clients whose events can be read. A new one is a module with a `READER`, and a name here."""

import sys

from thinktui.hooks.reader import Reader

NAMES = ("claude-code", "codex", "gemini", "opencode")


def reader_of(client: str) -> Reader:
    if client not in NAMES:
        raise ValueError(f"the client is one of {', '.join(NAMES)}")
    module = f"thinktui.hooks.clients.{client.replace('-', '_')}"
    __import__(module)
    reader: Reader = sys.modules[module].READER
    return reader
