"""Which of a message is the user's own words."""

import re

from thinktui.clients.wrappers import within, without_wrappers

COMMAND_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")
# These may come without their end, or with the client's own words after it.
_MADE_UP = r"<(?:[a-z]+-)+(?:notification|message|reminder)\b|\{\s*\"task_id\""


def users_words(message: str) -> str:
    """Empty if the client wrote it all."""
    start = message.lstrip()
    if start.startswith(("<command-name>", "<command-message>")):
        return f"{within(start, 'command-name')} {within(start, 'command-args')}".strip()
    if starts_a_turn_of_its_own(start):
        return ""
    if (rest := without_wrappers(message)) != message:
        return users_words(rest)
    if start.startswith("<bash-input>"):
        return f"!{within(start, 'bash-input')}"
    if "pasted_content" in message:
        return re.sub(r"</?pasted_content\b[^>\n]{0,80}>\n?", "", message).strip()
    return "" if start.startswith((*COMMAND_OUTPUT, "<system-reminder>")) else message


def starts_a_turn_of_its_own(message: str) -> bool:
    """As when a task in the background has ended."""
    start = message.lstrip()
    if not start.startswith(("<", "{")) or start.startswith(("<system-reminder", "<command-message")):
        return False
    return bool(re.match(_MADE_UP, start))
