"""Which of a message is the user's own words."""


def users_words(prompt: str) -> str:
    is_from_editor = prompt.startswith(("# Context from my IDE", "\n# Context from my IDE", "# Files mentioned by"))
    return prompt.rpartition("## My request for Codex:")[2].strip() if is_from_editor else prompt
