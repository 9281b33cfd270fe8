from thinktui.clients.calls import categories, read_call
from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import Began, Finished, Prompted
from thinktui.clients.payloads import label, text


def call_of(command, call_id):
    return read_call("run", {"command": command}, call_id, categories(shell="run"))


class _Hooks(Hooks):
    program, before_tool = "abacus", "before"

    def __init__(self):
        self.events = {
            "prompt": lambda payload: [Prompted(text(payload, "text"))],
            "before": lambda payload: [Began(call_of(text(payload, "text"), label(payload, "id")), takes_message=True)],
            "stop": lambda payload: [Finished(text(payload, "text"))],
        }

    def origin(self, payload):
        return Origin(label(payload, "chat"), text(payload, "cwd"))

    def answer(self, payload, message, *, stops_call):
        return {"stop" if stops_call else "say": message}


HOOKS = _Hooks()
