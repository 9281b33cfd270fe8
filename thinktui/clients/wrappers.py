"""Clients wrap what they write in the user's name in tags, and add new ones often. So these are known by their form."""

import re

from thinktui.core.model.our_tools import MESSAGE_HEADING

# A name of several words with one of these endings. People's own tags, such as <context> or <task>, have only one.
_ENDINGS = "notification|reminder|caveat|context|instructions|message|hook|event"
_NAME = rf"ide_\w+|heartbeat|turn_aborted|[a-z_-]+[-_](?:{_ENDINGS})"
_ELEMENT = rf"(?s)\s*<({_NAME})(?: [^>]*)?>.*?</\1>\s*"


def without_wrappers(message: str) -> str:
    """What is left after the client's own elements at its start."""
    while message.lstrip().startswith("<") and (element := re.match(_ELEMENT, message)):
        message = message[element.end() :]
    return message


def within(message: str, tag: str) -> str:
    return message.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def is_our_reply(message: str) -> bool:
    """A reply that makes a turn go on comes back as a prompt, in some clients."""
    return message.lstrip().startswith(MESSAGE_HEADING)


def without_our_reply(output: str) -> str:
    """One that went with a tool's result is saved as part of that."""
    return output.partition(f"\n{MESSAGE_HEADING}")[0].rstrip("\n") if MESSAGE_HEADING in output else output
