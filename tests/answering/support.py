import shutil
import time

import pytest

from tests.hooks.support import timeline
from thinktui.view.answering import SETTLE_SECONDS

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="it needs Node")


async def open_request(user, *words):
    await user.until(lambda: "A Answer" in user.footer or "A Deny" in user.footer)
    await user.press("A")
    await user.sees("esc later", *words)
    drawn_at = time.monotonic()
    await user.until(lambda: time.monotonic() > drawn_at + SETTLE_SECONDS)


def replies():
    return [(entry["thought"], entry["state"]) for entry in timeline() if entry["kind"] == "reply"]


def notices():
    return [entry["thought"] for entry in timeline() if entry["kind"] == "notice"]
