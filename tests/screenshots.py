"""`make screenshots`: pictures of the real app, on the demo's scripted stories."""

import asyncio
import os
import re
import tempfile
import time
from pathlib import Path

from tests.scenes import SCENES
from thinktui.core.storage.spool import Spool

NAMES = ("monitor", "outline", "changes", "waiting", "feed", "branches", "search", "talk-back", "light", "small")


async def picture(scene):
    with tempfile.TemporaryDirectory() as folder:
        async with scene.app(Spool(folder)).run_test(size=scene.size) as pilot:
            await scene.play(pilot)
            # Without its web font, the picture loads nothing from anywhere.
            return re.sub(r"@font-face \{.*?\}\s*", "", pilot.app.export_screenshot(), flags=re.DOTALL)


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    os.environ["TZ"] = "UTC"
    time.tzset()
    for name in NAMES:
        path = Path(__file__).parents[1] / "screenshots" / f"{name}.svg"
        path.write_text(asyncio.run(picture(SCENES[name])), encoding="utf-8")
