"""The `thinktui-hook` command. Whatever happens, it ends at once with status 0, which lets the agent go on."""

import gc
import json
import os
import sys
import time

from thinktui.core.storage.quick import QuickSpool, open_file, timestamp
from thinktui.hooks.readers import NAMES, reader_of

MAX_EVENT_BYTES = 64 * 1024 * 1024
_LOG_BYTES = 32 * 1024
_USAGE = f"""Usage: thinktui-hook CLIENT [--spool DIR] [--project NAME]

Records one event, which a client sends as JSON on standard input. CLIENT is one of {", ".join(NAMES)}.
`thinktui install CLIENT --hooks` sets a client up to run it."""


def main() -> None:
    gc.disable()
    words = sys.argv[1:]
    if "--help" in words or "-h" in words or (sys.stdin and sys.stdin.isatty()):
        print(_USAGE)
        return
    options = dict(zip(words[1::2], words[2::2], strict=False))
    spool = QuickSpool(options.get("--spool"))
    try:
        data = _read_event()
        if os.environ.get("THINKTUI_HOOKS", "").strip().lower() not in ("off", "0", "false", "no"):
            if options.keys() - {"--spool", "--project"} or len(words) % 2 == 0:
                raise ValueError(f"expected CLIENT [--spool DIR] [--project NAME], not {words}")
            if answer := handle(words[0], data, spool, options.get("--project")):
                print(json.dumps(answer), flush=True)
    except BaseException as error:
        _log(spool, f"{''.join(words[:1])}: {type(error).__name__}: {error}")
    # Tearing the interpreter down would take a tenth of the whole run.
    os._exit(0)


def handle(client: str, data: bytes, spool: QuickSpool, project: str | None) -> dict[str, object] | None:
    """Record one event, and return the answer for the client if there is one."""
    reader = reader_of(client)
    if len(data) > MAX_EVENT_BYTES:
        raise ValueError(f"an event of more than {MAX_EVENT_BYTES >> 20} MB was passed over")
    payload = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    if not isinstance(payload, dict):
        raise ValueError("the event is not a JSON object")
    return reader.handle(payload, spool, project)


def _read_event() -> bytes:
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    # A client whose write is cut off reports the hook as failed.
    while sys.stdin.buffer.read(65536):
        pass
    return data


def _log(spool: QuickSpool, problem: str) -> None:
    try:
        spool.create()
        with open(open_file(spool.path("hooks.log"), os.O_RDWR | os.O_CREAT | os.O_APPEND), "r+b", buffering=0) as log:
            if log.seek(0, os.SEEK_END) > _LOG_BYTES:
                log.truncate(0)
            log.write(f"{timestamp(time.time())[:19]}Z {' '.join(problem[:300].split())}\n".encode(errors="replace"))
    except (OSError, ValueError):
        pass  # With the disk full, there is nowhere left to tell.
