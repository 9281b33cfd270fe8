"""Which of a message is the user's own words, and which of an answer the agent's."""

import re

from thinktui.clients.payloads import items, parsed, text
from thinktui.clients.wrappers import within, without_wrappers

_ANSWERS = "send_user_message_question_reply"
_REQUEST = r"(?m)^## My request(?: for Codex)?:"
_USERS_COMMENTS = r"(?ms)^# (?:Diff|Review|Browser) comments:.*?(?=^# |\Z)"
_FOR_THE_APP = r"(?ms)<oai-mem-citation>.*?(?:</oai-mem-citation>|\Z)|^</?proposed_plan>$\n?|^::[a-z-]+\{[^\n]*\}$\n?"


def users_words(prompt: str) -> str:
    """Empty if the client wrote it all."""
    if answers := answers_given(prompt):
        return "\n".join(f"{text(answer, 'question')} → {text(answer, 'answer')}" for answer in answers)
    words = without_wrappers(prompt)
    if words.lstrip().startswith("#") and "## My request" in words and (heading := re.search(_REQUEST, words)):
        comments = re.findall(_USERS_COMMENTS, words[: heading.start()])
        return "\n\n".join([words[heading.end() :].strip(), *comments]).strip()
    return words


def answers_given(prompt: str) -> list[object]:
    """To questions that did not wait."""
    return items(parsed(within(prompt, _ANSWERS))) if prompt.lstrip().startswith(f"<{_ANSWERS}>") else []


def agents_words(message: str) -> str:
    if "<" not in message and "::" not in message:
        return message
    return re.sub(_FOR_THE_APP, "", message).strip()
