"""Tools' names: as a person reads them, and as matched between a model's loose plan and the calls that it made."""

import re
from collections.abc import Iterator

from thinktui.core.model.text import one_line

SHELL = "shell"
QUESTION = "question"
_FAMILIES = {
    SHELL: "bash sh terminal powershell run_shell_command exec_command shell_command local_shell run_command",
    QUESTION: "ask_user ask_user_question request_user_input",
    "read": "read_file read_many_files view_file",
    "edit": "edit_file multi_edit replace str_replace apply_patch patch",
    "write": "write_file create_file",
    "grep": "grep_search search_file_content rg ripgrep egrep",
    "ls": "list list_dir list_directory",
    "fetch": "web_fetch",
    "websearch": "google_web_search",
}
_CATEGORIES = {
    "shell": SHELL,
    "edit": "edit write notebookedit",
    "read": "read viewimage",
    "search": "grep glob ls",
    "web": "fetch websearch",
    "plan": "todowrite writetodos updateplan taskcreate taskupdate exitplanmode",
    "question": QUESTION,
    "agent": "agent task spawnagent invokeagent",
}
_LABEL_CHARACTERS = 32
_FAMILY_OF = {name.replace("_", ""): family for family, names in _FAMILIES.items() for name in [family, *names.split()]}
_SERVER_PREFIX = re.compile(r".*(?:__|[:./])(?=.)", re.DOTALL)
_QUOTED = re.compile(r""" '[^']*' | "[^"]*" """, re.VERBOSE)
# These start another program, and so does whatever comes before `-m` or `run`.
_WRAPPERS = {"sudo", "env", "time", "timeout", "nice", "nohup", "xargs", "npx", "uvx", "do", "then", "else", "if", "!"}


def tool_label(name: str) -> str:
    """`mcp__github__get_issue` as `github:get_issue`. The server's name gives way to the tool's."""
    server, _, tool = name.removeprefix("mcp__").partition("__")
    if not (name.startswith("mcp__") and tool):
        return one_line(name, _LABEL_CHARACTERS)
    tool = one_line(tool, _LABEL_CHARACTERS)
    room = _LABEL_CHARACTERS - len(tool)
    return f"{one_line(server, room)}:{tool}" if room > 4 else tool


def plain_name(tool: str) -> str:
    """The same for every spelling of a tool: without case, punctuation or a server's prefix."""
    name = re.sub(r"[\s_-]", "", _SERVER_PREFIX.sub("", tool[-200:], 1).lower())
    return _FAMILY_OF.get(name, name)


def category_of(tool: str) -> str:
    """For calls that were stored without one."""
    name = "" if "__" in tool else plain_name(tool)
    return next((category for category, names in _CATEGORIES.items() if name in names.split()), "other")


def names_of_call(tool: str, tool_input: str) -> set[str]:
    """Every plain name by which a plan could mean this call."""
    name = plain_name(tool)
    if name == SHELL:
        return {name, *map(plain_name, _programs(tool_input))}
    if name in _FAMILIES or "__" in tool:
        return {name}
    # Gemini CLI and opencode join a server's name to its tool's with a single underscore.
    words = tool[:200].split("_")
    starts = range(2, len(words)) if words[0] == "mcp" else range(1, min(2, len(words)))
    return {name, *(plain_name("_".join(words[start:])) for start in starts)}


def _programs(command: str) -> Iterator[str]:
    """Each program that a command line runs, alone and with its first argument, as in `git diff`."""
    for part in re.split(r"[;&|()`\n]", _QUOTED.sub(" ", command)):
        words = []
        for word in part.split():
            is_setting = word[0] in "-0123456789" or "=" in word
            if word == "-m" or not is_setting:
                words.append(word)
        while words and words[0] in _WRAPPERS:
            del words[0]
        yield from (*words[:1], " ".join(words[:2]))
        if words[1:2] in (["-m"], ["run"], ["exec"]):
            yield from words[2:3]
