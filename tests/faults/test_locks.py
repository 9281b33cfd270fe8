import pytest

from thinktui.core.model.errors import SpoolBusy
from thinktui.core.storage.writer import Writer


@pytest.mark.parametrize("seconds", [0, 0.05])
def test_a_caller_chooses_how_long_to_wait_for_the_lock(spool, seconds):
    with spool.locked():
        with pytest.raises(SpoolBusy), spool.locked(seconds=seconds):
            pytest.fail("the lock was had twice")
        with pytest.raises(SpoolBusy), Writer(spool).open("job", seconds=seconds):
            pytest.fail("the lock was had twice")
    with Writer(spool).open("job", seconds=seconds) as session:
        assert session.shape.next_seq == 1
