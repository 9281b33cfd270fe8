"""One tool call as a client reports it, and the action line that stands for it."""

import os

from thinktui.core.model.masking import mask
from thinktui.core.storage.quick import Json
from thinktui.hooks.payloads import fit, items, json_text, member, text, without_blanks

# The longer of two names that end alike comes first.
OUR_TOOLS = (
    "sequentialthinking_tools",
    "sequentialthinking",
    "sequential_thinking",
    "get_thinking_history",
    "clear_thinking_history",
    "think",
)
_TAKE_A_COMMAND = ("bash", "powershell", "shell", "run_shell_command", "exec_command", "apply_patch")
_ASK_THE_USER = ("askuserquestion", "exitplanmode", "request_user_input", "ask_user", "question")
_SUBJECT_KEYS = (
    *("command", "cmd", "pattern", "query", "url", "file_path", "filePath", "notebook_path", "dir_path", "path"),
    *("question", "description", "title", "skill", "prompt", "message"),
)
_SUBJECT_CHARACTERS = 200


class ToolCall:
    def __init__(self, name: str, arguments: object, call_id: str = "", *, server_sees_id: bool = False) -> None:
        self.name = name or "unknown"
        self.arguments = arguments
        self.id = call_id
        self.server_sees_id = server_sees_id
        """The client sends the same id with the MCP call."""

    @property
    def our_tool(self) -> str | None:
        """Which of our tools it is, by name. Another server may have a tool of that name too."""
        return next((tool for tool in OUR_TOOLS if self.name.endswith(f"_{tool}")), None)

    @property
    def is_surely_ours(self) -> bool:
        return self.our_tool is not None and "thinktui" in self.name.lower()

    @property
    def is_question(self) -> bool:
        return self.name.lower() in _ASK_THE_USER

    def fields(self, project: str) -> Json:
        command = self._command() if self.name.lower() in _TAKE_A_COMMAND else ""
        stored = fit(
            command or (self.arguments if isinstance(self.arguments, str) else json_text(self.arguments or {}))
        )
        subject = _patched_files(command) or (stored if command else self._subject() or stored.removeprefix("{}"))
        subject = " ".join(
            subject.replace(f"{project}{os.sep}", "").split() if os.path.isabs(project) else subject.split()
        )
        if len(subject) > _SUBJECT_CHARACTERS:
            subject = subject[: _SUBJECT_CHARACTERS - 1] + "…"
        line = f"{self.name} {subject}".strip()
        return without_blanks({"thought": line, "tool_name": self.name, "subject": subject, "input": stored})

    def _command(self) -> str:
        words = [word for word in items(self.arguments, "command") if isinstance(word, str)]
        return text(self.arguments, "command") or text(self.arguments, "cmd") or " ".join(words)

    def _subject(self) -> str:
        about = next(iter(items(self.arguments, "questions")), self.arguments)
        found = (member(about, key) for key in _SUBJECT_KEYS)
        return mask(next((value for value in found if value and isinstance(value, str)), "")[:4000])


def _patched_files(command: str) -> str:
    if not command.startswith("*** Begin Patch"):
        return ""
    lines = command[:100_000].split("\n")
    return mask(
        ", ".join(line.partition(" File: ")[2] for line in lines if line.startswith("*** ") and " File: " in line)
    )
