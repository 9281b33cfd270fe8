"""Which of a message is the user's own words."""

import re

# A message that begins with one of these tags is the client's own.
MADE_UP = (
    "<task-notification>",
    "<agent-notification>",
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
)
COMMAND_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")
_LEADING_TAG = r"(?s)\s*<(ide_\w+|system-reminder|local-command-caveat)>.*?</\1>\s*"


def users_words(message: str) -> str:
    """Empty if the client wrote it all."""
    while message.lstrip().startswith("<") and (tag := re.match(_LEADING_TAG, message)):
        message = message[tag.end() :]
    start = message.lstrip()
    if start.startswith(("<command-name>", "<command-message>")):
        return f"{within(start, 'command-name')} {within(start, 'command-args')}".strip()
    if start.startswith("<bash-input>"):
        return f"!{within(start, 'bash-input')}"
    if "pasted_content" in message:
        return re.sub(r"</?pasted_content\b[^>\n]{0,80}>\n?", "", message).strip()
    return "" if start.startswith((*MADE_UP, *COMMAND_OUTPUT, "<system-reminder>")) else message


def within(message: str, tag: str) -> str:
    return message.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
