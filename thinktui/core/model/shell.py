"""Reads a command line far enough to tell which programs it runs. The hooks use it, so it needs only `re`."""

import re
from collections.abc import Iterator

_READ_CHARACTERS = 20_000
_HEREDOC = r"""(?s)(?<!<)<<-? *\\?(['"]?)([A-Za-z_]\w*)\1([^\n]*)(?:\n.*?(?:^\s*\2\b|\Z))?"""
_TOKEN = (
    r"""(?s)(?P<skip>\\\n|#[^\n]*|\d?[<>]&[\d-]|&?\d?[<>]{1,3} *(?:"[^"]*"|'[^']*'|[^\s;&|()]*))"""
    r"""|(?P<joint>&&|\|[|&]?|[;&\n()`])"""
    r"""|(?P<word>(?:'[^']*'?|"(?:[^"\\]|\\.)*+"?|\\.|[^\s;&|()`<>'"\\])++)"""
)
# What starts another program, with its own options.
_OPTIONS = r"(?: (?:--(?:with|extra|group|project|directory|python|package|filter)|-[pCu]) \S+| -\S*| [\d.]+[smh]?)*"
_WRAPPER = (
    r"(?:\w+=\S*|if|then|else|do|while|until|!|\{|sudo|env|time|g?timeout|nice|nohup|exec|xargs|xvfb-run|stdbuf|rtk"
    r"|npx|bunx|uvx|cross-env|dotenv|(?:uv|poetry|pipenv|pdm|hatch|pixi|coverage)" + _OPTIONS + " run"
    r"|(?:bundle|npm|pnpm|yarn|bun)"
    + _OPTIONS
    + r" (?:exec|dlx|x)|(?:mise (?:exec|x)|nix develop|op run|doppler run)(?: \S+)*? (?:--|-c)"
    r"|docker(?:[ -]compose)?(?: -f \S+)* (?:exec|run)(?: -[evw] \S+| -\S+)* \S+"
    r"|(?:python[\d.]*|py)(?: -[\w.]+)*? -m)" + _OPTIONS + " "
)
_DISCARDING_VERBS = ("stash", "reset", "clean", "restore", "checkout", "switch")
_DISCARDING = (
    r"stash(?: (?:push|save|-)|$)|reset .*--hard|clean (?!.*(?:-\w*n\b|--dry-run))"
    r"|restore (?!.*(?:--staged|-S)\b)|restore .*(?:--worktree|-W)\b"
    r"|checkout (?:.* )?(?:--|\.|-f|--force|\S+\.[A-Za-z]\w*)(?: |$)|switch .*(?:-f|--discard-changes)\b"
)
_GIT = r"git(?: -C (\S+)| -c \S+| --[\w=-]+)* "


class Program:
    """One program of a command line."""

    def __init__(self, words: list[str], joint: str) -> None:
        # A space within a word would pass for the end of it.
        self.line = " ".join(word.replace(" ", "\0").replace("\n", "\0") for word in words)
        """Its name and arguments, without quotes, and without whatever only started it."""
        self.is_tested = words[0] in ("if", "while", "until", "!")
        """Its status is used up, or turned round."""
        self.joint = joint
        """What follows it: `|`, `&&`, `||`, `&`, `;`, or nothing."""
        self.line = _without_folder(self.line)
        while found := re.match(_WRAPPER, self.line):
            self.line = _without_folder(self.line[found.end() :])

    @property
    def name(self) -> str:
        return self.line.partition(" ")[0]


def programs_of(command: str) -> list[Program]:
    """In order. What is only quoted, in a message or a here-document, is none."""
    programs: list[Program] = []
    for words, joint in _split(command[:_READ_CHARACTERS]):
        program = Program(words, joint)
        if re.match(r"(?:ba|z|da)?sh -\w*c ", program.line) and (inner := programs_of(words[-1])):
            inner[-1].joint = joint
            programs += inner
        else:
            programs.append(program)
    if programs and programs[-1].joint == ";":
        programs[-1].joint = ""
    return programs


def where_it_discards(command: str) -> list[str] | None:
    """For a command in which git throws away uncommitted work, the folders that it goes through to get there."""
    if not any(verb in command for verb in _DISCARDING_VERBS):
        return None
    folders = []
    for program in programs_of(command):
        if program.name == "cd":
            folders.append(program.line[3:].replace("\0", " "))
        elif found := re.match(f"{_GIT}(?:{_DISCARDING})", program.line):
            return [*folders, (found[1] or "").replace("\0", " ")]
    return None


def commits_made(command: str, output: str, *, succeeded: bool) -> int:
    if "commit" not in command:
        return 0
    commits = [each for each in programs_of(command) if re.match(_GIT + r"commit\b(?!.* --dry-run)", each.line)]
    if not commits:
        return 0
    announced = len(re.findall(r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ", output))
    # A wrapper may end with status 0 where git did not.
    if announced or not succeeded or re.search("nothing (?:added )?to commit|no changes added|FAILED: git", output):
        return announced
    return sum(program.joint in ("", "&&") for program in commits)


def without_quotations(command: str) -> str:
    """Here-documents go too. A quoted word without spaces stays, since it may be a path."""
    command = re.sub(_HEREDOC, r"\3", command[:_READ_CHARACTERS], flags=re.MULTILINE)
    return re.sub(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)\"""", _plain_word, command)


def _plain_word(quoted: re.Match[str]) -> str:
    word = quoted[1] or quoted[2] or ""
    return word if re.fullmatch(r"[\w./${}~-]+", word) else "_"


def _split(command: str) -> Iterator[tuple[list[str], str]]:
    words: list[str] = []
    pending: list[str] = []
    joint = ""
    for token in re.finditer(
        _TOKEN, re.sub(_HEREDOC, r"\3", command, flags=re.MULTILINE) if "<<" in command else command
    ):
        if token["word"]:
            if pending:
                yield pending, joint or ";"
                pending, joint = [], ""
            words.append(
                re.sub("""['"]""", "", token["word"])
                if token[0][0] not in "'\""
                else token[0][1:].removesuffix(token[0][0])
            )
        elif token["joint"]:
            if words:
                pending, words = words, []
            if not joint and token[0] not in "()`":
                joint = {"\n": ";", "|&": "|"}.get(token[0], token[0]) if pending else ""
    if words or pending:
        yield words or pending, "" if words else joint


def _without_folder(line: str) -> str:
    name, space, rest = line.partition(" ")
    if "=" not in name:
        name = name.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    return name + space + rest
