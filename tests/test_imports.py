import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("thinktui_server.stdio, thinktui_server.http", {"textual"}),
        ("thinktui.ui.app, thinktui.demo.stage, thinktui.cli.setup", {"mcp", "thinktui_server"}),
        (
            "thinktui.core.recording.store, thinktui.view.state, thinktui.core.storage.search",
            {"mcp", "textual", "rich"},
        ),
        ("thinktui_server.main, thinktui_server.early_answers", {"mcp", "msgspec", "asyncio"}),
        ("thinktui.cli.reading, thinktui.cli.sharing, thinktui.cli.setup", {"mcp", "textual"}),
    ],
)
def test_each_part_loads_only_what_it_needs(modules, unwanted):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not unwanted & set(loaded)
