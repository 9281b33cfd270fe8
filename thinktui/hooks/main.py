"""The `thinktui-hook` command. Whatever happens, it ends at once with status 0, which lets the agent go on."""

import gc
import json
import os
import sys

from thinktui import clients
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.hooks import MAX_EVENT_BYTES
from thinktui.hooks.one_event import handle_event, is_switched_off, log_problem

_USAGE = """Usage: thinktui-hook CLIENT [--spool DIR] [--project NAME] [--answers on] [--event NAME]

Records one event, which a client sends as JSON on standard input. CLIENT is one of {}.
`thinktui install CLIENT --hooks` sets a client up to run it."""


def main() -> None:
    gc.disable()
    words = sys.argv[1:]
    if "--help" in words or "-h" in words or (sys.stdin and sys.stdin.isatty()):
        print(_USAGE.format(", ".join(name for name, each in clients.every().items() if each.has("hooks"))))
        return
    options = dict(zip(words[1::2], words[2::2], strict=False))
    spool = HookSpool(options.get("--spool"))
    try:
        data = _read_event()
        if not is_switched_off():
            if options.keys() - {"--spool", "--project", "--answers", "--event"} or len(words) % 2 == 0:
                raise ValueError(f"expected CLIENT [--spool DIR] [--project NAME] [--answers on], not {words}")
            if answer := handle(words[0], data, spool, options):
                print(json.dumps(answer), flush=True)
    except SystemExit:
        pass  # The client has told a waiting hook to end.
    except BaseException as error:
        log_problem(spool, f"{''.join(words[:1])}: {type(error).__name__}: {error}")
    # Tearing the interpreter down would take a tenth of the whole run.
    os._exit(0)


def handle(name: str, data: bytes, spool: HookSpool, options: dict[str, str]) -> dict[str, object] | None:
    client = clients.named(name)
    if len(data) > MAX_EVENT_BYTES:
        raise ValueError(f"an event of more than {MAX_EVENT_BYTES >> 20} MB was passed over")
    payload = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    if not isinstance(payload, dict):
        raise ValueError("the event is not a JSON object")
    if "--event" in options:
        payload["hook_event_name"] = options["--event"]
    return handle_event(client, payload, spool, options.get("--project"), answers=options.get("--answers") == "on")


def _read_event() -> bytes:
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    # A client whose write is cut off reports the hook as failed.
    while sys.stdin.buffer.read(65536):
        pass
    return data
