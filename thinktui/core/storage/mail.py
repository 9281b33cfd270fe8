"""Marks the sessions where a reply may be queued, so that a hook can tell without reading the session.

Call both under the lock. A mark with no reply behind it only costs one hook some time.
"""

import os
from contextlib import suppress

from thinktui.core.storage.spool import Spool


def mark(spool: Spool, file_id: str) -> None:
    os.close(spool.open(spool.mail / file_id, os.O_WRONLY))


def unmark(spool: Spool, file_id: str) -> None:
    with suppress(OSError):
        os.unlink(spool.mail / file_id)
