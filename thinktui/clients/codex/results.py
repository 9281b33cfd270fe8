"""The calls in a transcript. Older versions log each call and its output. Newer ones call tools from a script, and log
an item for each that ran."""

import json
import re
from collections.abc import Iterator

from thinktui.clients.calls import answers_in
from thinktui.clients.codex.calls import call_of, edits_in, is_accepted, patch_of
from thinktui.clients.contract import Reading
from thinktui.clients.events import Began, Call, Ended, Event
from thinktui.clients.payloads import exit_code, label, member, number, parsed, result_text, text

# By what they are called in the transcript, what the hooks call them.
_HOOKS_NAMES = {"exec_command": "Bash", "shell": "Bash", "shell_command": "Bash"}
# What a script does with these gets an item of its own, or is part of another call.
_ITEMISED = ("exec_command", "write_stdin", "apply_patch", "mcp__", "view_image", "web")
_REFUSAL = (
    r"(?i)[\w .-]{0,40}\b(?:failed|error|rejected|invalid|unsupported|unable|not permitted|unavailable|timed out)\b"
)
_KEPT_OUTPUT_CHARACTERS = 200_000


class Calls:
    """Those that have begun, and not ended."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._calls: dict[str, Call] = {}
        self._scripts: dict[str, str] = {}
        self._itemised: list[str] = []
        """The names of the calls that have had an item since a script began."""
        self._polls: dict[str, str] = {}
        """By the id of a `write_stdin` call, the process that it polls."""
        self._processes: dict[str, tuple[Call, str]] = {}
        """The commands that are still running, with their output so far."""
        self._verdicts: dict[str, tuple[bool, int | None]] = {}
        """By call, whether an event has said that it worked, and its status."""

    @property
    def are_settled(self) -> bool:
        return not any((self._calls, self._scripts, self._polls, self._processes))

    def called(self, payload: object) -> Iterator[Event]:
        name, call_id = label(payload, "name") or "tool_search", label(payload, "call_id")
        given, space = member(payload, "arguments"), label(payload, "namespace")
        arguments = parsed(given) if isinstance(given, str) else given or text(payload, "input")
        if text(payload, "type") == "local_shell_call":
            name, arguments = "shell", member(payload, "action")
        process = str(member(arguments, "session_id"))
        if name == "exec":
            self._scripts[call_id], self._itemised = text(arguments), []
        elif name == "write_stdin" and process in self._processes:
            self._polls[call_id] = process
        elif name != "wait":  # It only waits for a script.
            name = (
                f"{space}__{name.lstrip('_')}" if space.startswith("mcp__") else space.removeprefix("functions") + name
            )
            self._calls[call_id] = call_of(_HOOKS_NAMES.get(name, name), arguments, call_id)
            yield Began(self._calls[call_id])

    def note_end(self, kind: str, payload: object) -> None:
        """An event that comes before the call's output, and says more."""
        if (call := self._calls.get(label(payload, "call_id"))) is None:
            return
        if kind == "patch_apply_end":
            call.edits = edits_in(member(payload, "changes")) or call.edits
        if isinstance(has_worked := member(payload, "success"), bool):
            self._verdicts[call.id] = has_worked, None
        elif (code := number(payload, "exit_code")) is not None:
            self._verdicts[call.id] = code == 0, code
        elif result := member(payload, "result"):
            has_failed = member(result, "Err") is not None or member(result, "Ok", "isError") is True
            self._verdicts[call.id] = not has_failed, None

    def returned(self, call_id: str, output: str) -> Iterator[Event]:
        if call_id in self._scripts:
            yield from self._without_items(self._scripts.pop(call_id), output)
            return
        if (polled := self._polls.pop(call_id, "")) in self._processes:
            call, before = self._processes.pop(polled)
        elif call_id in self._calls:
            call, before = self._calls.pop(call_id), ""
        else:
            return
        head, latest = _head_and_output(output)
        output = (before + latest)[-_KEPT_OUTPUT_CHARACTERS:] if before else latest
        if (process := exit_code(head, "Process running with session ID ")) is not None:
            self._processes[str(process)] = call, output
        elif polled and not head:
            yield Ended(call, "unknown", output)  # It is the poll that went wrong.
        elif not (call.does_not_wait and is_accepted(output)):
            yield self._ended(call, head, output)

    def item(self, item: object, started_at: float) -> Iterator[Event]:
        item_id, status, code = label(item, "id"), text(item, "status"), number(item, "exit_code")
        if text(item, "type") == "CommandExecution" and not member(item, "command"):
            if code:
                yield Ended(Call("", None, item_id), "failed", exit_code=code)
            return
        call, output = _call_in_item(item, item_id)
        self._itemised.append(call.name)
        self._processes = {process: known for process, known in self._processes.items() if known[0].id != item_id}
        if not self._calls.pop(item_id, None):
            began = Began(call)
            began.at = started_at
            yield began
        if status == "declined":
            yield Ended(call, "skipped", output, exit_code=code or None)
        elif code or status == "failed" or member(item, "result", "isError") is True:
            yield Ended(call, "failed", output, exit_code=code or None)
        elif code == 0 or status == "completed" or (not status and call.category != "shell"):
            yield Ended(call, "ok", output)
        else:
            yield self._reading.unknown_result(call, output)

    def _ended(self, call: Call, head: str, output: str) -> Ended:
        has_worked, code = self._verdicts.pop(call.id, (None, None))
        for prefix in ("Process exited with code ", "Exit code: "):
            if (in_head := exit_code(head, prefix)) is not None:
                has_worked, code = in_head == 0, in_head
        if not head and "rejected by user" in output[:200]:
            return Ended(call, "skipped", output)
        if not head and "aborted by user" in output[:100]:
            return Ended(call, "unknown", output)
        if has_worked is None and not head and re.match(_REFUSAL, output):
            has_worked = False
        if has_worked is None and call.category == "edit" and output.startswith("Success."):
            has_worked = True
        if has_worked is None and call.category in ("shell", "edit"):
            return self._reading.unknown_result(call, output)
        if call.asks:
            output = answers_in(parsed(output)) or output
        return Ended(call, "failed" if has_worked is False else "ok", output, exit_code=code or None)

    def _without_items(self, script: str, output: str) -> Iterator[Event]:
        """They have no ids, and only the script says what they were given."""
        error = output.partition("Script error:\n")[2]
        for found in re.finditer(r"\btools\.(\w{1,100})\(", script[:100_000]):
            name = _HOOKS_NAMES.get(found[1], found[1])
            if name in self._itemised:
                self._itemised.remove(name)
                continue
            call = call_of(name, _arguments_at(script, found.end()), "")
            if error.startswith(found[1]):
                yield Ended(call, "skipped" if "rejected by user" in error else "failed", error)
                return
            if call.does_not_wait:
                yield Began(call)
            elif not found[1].startswith(_ITEMISED):
                yield Ended(call, "ok" if output.startswith("Script completed") else "unknown")


def _head_and_output(result: str) -> tuple[str, str]:
    """The head has the status. Some versions give both as JSON."""
    if result.startswith('{"') and (code := number(wrapped := parsed(result), "metadata", "exit_code")) is not None:
        return f"Exit code: {code}", text(wrapped, "output")
    head, found, output = result.partition("Output:\n")
    return (head, output) if found and "Wall time" in head[:200] else ("", result)


def _call_in_item(item: object, item_id: str) -> tuple[Call, str]:
    """And its output."""
    match text(item, "type"):
        case "CommandExecution":
            return call_of("Bash", item, item_id), text(item, "aggregated_output")
        case "FileChange":
            call = call_of("apply_patch", patch_of(member(item, "changes")), item_id)
            call.edits = edits_in(member(item, "changes"))
            return call, text(item, "stdout") + text(item, "stderr")
        case "McpToolCall":
            name = f"mcp__{label(item, 'server')}__{label(item, 'tool')}"
            output = result_text(member(item, "result")) or text(item, "error", "message")
            return call_of(name, member(item, "arguments"), item_id), output
        case "ImageView":
            return call_of("view_image", {"path": text(item, "path")}, item_id), ""
        case "Extension" if not text(item, "kind").startswith("web."):
            return call_of(label(item, "kind"), {"prompt": text(item, "revised_prompt")}, item_id), ""
    return call_of("web_search", {"query": text(item, "query") or text(item, "action", "url")}, item_id), ""


def _arguments_at(script: str, start: int) -> object:
    try:
        return json.JSONDecoder().raw_decode(script, start)[0]
    except (ValueError, RecursionError):
        command = re.match(r"""\s*\{\s*cmd: *("(?:[^"\\]|\\.)*")""", script[start:])
        return {"cmd": parsed(command[1])} if command else script[start:]
