"""After a change that is meant, look at the report and run pytest with --snapshot-update."""

import sys

import pytest

from tests.scenes import SCENES


@pytest.mark.skipif(sys.platform == "win32", reason="the time zone cannot be fixed")
@pytest.mark.parametrize("name", SCENES)
def test_scene(snap_compare, spool, name):
    scene = SCENES[name]
    assert snap_compare(scene.app(spool), terminal_size=scene.size, run_before=scene.play)
