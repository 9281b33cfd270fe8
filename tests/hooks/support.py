"""Stand-ins for the four clients. Each runs the real hook command with events shaped as its client shapes them."""

import json
import os
import shutil
import subprocess
import sysconfig
from itertools import count

from tests.support import DEADLINE, run_json
from thinktui.core.model.entries import SessionKey
from thinktui.core.model.identity import file_id_of

HOOK = shutil.which("thinktui-hook", path=sysconfig.get_path("scripts"))
_ids = count(1)


def start_hook(*words, data, env=None, **options):
    pipe = subprocess.PIPE
    hook = subprocess.Popen(
        [HOOK, *words], stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | (env or {}), **options
    )
    hook.stdin.write(data)
    hook.stdin.close()
    return hook


def answer_of(hook):
    """Every hook must end with status 0, and say nothing on stderr, which some clients show as a failure."""
    assert hook.wait(DEADLINE) == 0
    with hook.stdout, hook.stderr:
        assert hook.stderr.read() == b""
        return json.loads(hook.stdout.read() or "{}")


class ClaudeCode:
    name = "claude-code"
    shell = "Bash"
    prompt_event, before_event, after_event, stop_event = "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"
    our_prefix, id_key = "mcp__thinktui__", "claudecode/toolUseId"

    def __init__(self, folder, conversation="first", env=None, flags=()):
        self.folder, self.conversation, self.env, self.flags = folder, conversation, env, flags
        self.transcript = folder / f"{conversation}.jsonl"
        self.file_id = file_id_of(SessionKey("default", str(folder.resolve()), f"conversation:{conversation}"))

    def payload(self, event, **fields):
        common = {"session_id": self.conversation, "cwd": str(self.folder), "transcript_path": str(self.transcript)}
        return common | {"hook_event_name": event} | fields

    def begin(self, event, **fields):
        return start_hook(self.name, *self.flags, data=json.dumps(self.payload(event, **fields)).encode(), env=self.env)

    def send(self, event, **fields):
        return answer_of(self.begin(event, **fields))

    def call(self, command, tool=None, **more):
        arguments = {"command": command} if isinstance(command, str) else command
        return {"tool_name": tool or self.shell, "tool_input": arguments, "tool_use_id": f"call-{next(_ids)}", **more}

    def prompt(self, text="Fix the total."):
        return self.send(self.prompt_event, prompt=text)

    def before(self, call):
        return self.send(self.before_event, **call)

    def after(self, call, output="", code=0):
        if code:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {code}\n{output}")
        return self.send("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})

    def ask(self, call):
        return self.send("PermissionRequest", **{key: call[key] for key in call if key != "tool_use_id"})

    def stop(self, text="Done."):
        return self.send("Stop", last_assistant_message=text)

    def run(self, command, output="", code=0, **more):
        """Returns both answers."""
        call = self.call(command, **more)
        return [self.before(call), self.after(call, output, code)]

    def think(self, server, tool, arguments, **more):
        """Returns the server's result, and the hooks' answers."""
        call = self.call(arguments, self.our_prefix + tool, **more)
        answers = [self.before(call)]
        result = server.call(tool, arguments, {self.id_key: call["tool_use_id"]} if self.id_key else None)
        return result, [*answers, self.after(call)]

    def is_stopped(self, answer):
        return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"

    def log(self, *lines):
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in lines)

    def speak(self, summary, text):
        blocks = [{"type": "thinking", "thinking": summary}, {"type": "text", "text": text}]
        self.log(*({"type": "assistant", "message": {"content": [block]}} for block in blocks))


class Codex(ClaudeCode):
    name = "codex"
    id_key = "callId"

    def after(self, call, output="", code=0):
        item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": code}
        self.log({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
        return self.send("PostToolUse", **call, tool_response=output)

    def speak(self, summary, text):
        said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        self.log({"payload": {"type": "reasoning", "summary": [{"text": summary}]}}, {"payload": said})


class Gemini(ClaudeCode):
    name = "gemini"
    shell = "run_shell_command"
    prompt_event, before_event = "BeforeAgent", "BeforeTool"
    our_prefix, id_key = "mcp_thinktui_", None

    def call(self, command, tool=None):
        return {key: value for key, value in super().call(command, tool).items() if key != "tool_use_id"}

    def after(self, call, output="", code=0):
        lines = ["<untrusted_context>", f"Output: {output}", *[f"Exit Code: {code}"] * bool(code)]
        content = "\n".join([*lines, "Process Group PGID: 7", "</untrusted_context>"])
        return self.send("AfterTool", **call, tool_response={"llmContent": content})

    def ask(self, call):
        return self.send("Notification", notification_type="ToolPermission", details={"title": "Confirm"})

    def stop(self, text="Done."):
        return self.send("AfterAgent", prompt_response=text)

    def is_stopped(self, answer):
        return answer.get("decision") == "deny"

    def speak(self, summary, text):
        line = {"id": f"m{next(_ids)}", "type": "gemini", "content": text, "thoughts": [{"description": summary}]}
        self.log(line, line | {"toolCalls": []})


class Opencode(ClaudeCode):
    """As the plugin sends them."""

    name = "opencode"
    shell = "bash"
    prompt_event, before_event = "prompt", "before"
    our_prefix, id_key = "thinktui_", None
    parts = ()

    def begin(self, event, **fields):
        parts, self.parts = self.parts, ()
        return super().begin(event, **fields, parts=parts)

    def call(self, command, tool=None, **more):
        call = super().call(command, tool)
        return {"tool": call["tool_name"], "args": call["tool_input"], "call_id": call["tool_use_id"], **more}

    def after(self, call, output="", code=0):
        return self.send("after", **call, result={"output": output, "metadata": {"exit": code}})

    def ask(self, call):
        return self.send("asked", **call)

    def stop(self, text="Done."):
        self.parts = [*self.parts, {"type": "text", "text": text}]
        return self.send("idle")

    def is_stopped(self, answer):
        return "stop" in answer

    def speak(self, summary, text):
        self.parts = [{"type": "reasoning", "text": summary}, {"type": "text", "text": text}]


CLIENTS = [ClaudeCode, Codex, Gemini, Opencode]


def listed():
    return run_json("ls")


def timeline(session="last"):
    return run_json("show", session)


def outline(session="last"):
    return [(entry["kind"], entry["thought"]) for entry in timeline(session)]


def actions(session="last"):
    return [entry for entry in timeline(session) if entry["kind"] == "action"]
