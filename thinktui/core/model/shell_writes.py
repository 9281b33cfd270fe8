"""Whether a command line changes files, as far as its words tell. It matters only where git was not asked."""

import re
from functools import lru_cache
from typing import Literal

from thinktui.core.model.shell import Program, programs_of, without_quotations
from thinktui.core.model.test_runs import runs_tests

Effect = Literal["reads", "unknown", "writes"]

_READING = re.compile(
    r"(?:ls|cat|head|tail|grep|egrep|rg|wc|echo|printf|pwd|cd|which|file|stat|diff|sort|uniq|cut|tr|tree|jq|nl|du|df"
    r"|date|sleep|true|false|test|\[|ps|type|basename|dirname|realpath|export|set|sed|awk|find|fd|for|done|fi|mkdir"
    r"|git(?: -C \S+| -c \S+| --[\w=-]+)* (?:status|diff|log|show|blame|branch|add|commit|push|fetch|remote|tag|grep"
    r"|rev-\w+|ls-\w+|stash (?:list|show)))(?: |$)"
)
_WRITING = re.compile(
    r"(?:(?:g?sed|perl|ruby)(?: \S+)*? (?:-[a-zA-Z]*i|--in-place)\S*|mv|cp|rm|patch|apply_patch|tee|truncate|rsync"
    r"|find .* (?:-delete|-exec (?:sed -i\S*|rm|mv))"
    r"|git(?: -C \S+| -c \S+| --[\w=-]+)* (?:apply|am|mv|rm|restore(?! --staged)|reset .*--hard|revert|merge|rebase"
    r"|pull|cherry-pick|clean|stash(?! list| show| drop)|(?:checkout|switch)(?! -[bc] \S+$)))(?: |$)"
)
_REWRITING = re.compile(r"(?!.*--(?:check|diff|dry-run))(?:black|isort|.* (?:--write|--fix)|gofmt.* -w|ruff format)\b")
_SCRIPT_THAT_WRITES = re.compile(r"""write_text\(|writeFileSync\(|open\([^)\n]*, *['"][wa]""")
_REDIRECTED = re.compile(r"(?<![<>=-])>{1,2} *([^\s&>;|)=][^\s;&|)]*)")
_NO_CODE = re.compile(
    r"/(?:private/)?(?:tmp|dev|var)/|\$\{?TMP|.*\.(?:log|out|txt|md|bak|pyc)$|.*(?:cache_*|coverage)/?$"
)


@lru_cache(4096)
def effect_of(command: str) -> Effect:
    programs = programs_of(command)
    if any(map(_writes, programs)) or _SCRIPT_THAT_WRITES.search(command):
        return "writes"
    targets = [path for path in _REDIRECTED.findall(without_quotations(command)) if not path.startswith("/dev/")]
    if not all(map(_NO_CODE.match, targets)):
        return "writes"
    is_harmless = all(_reads(program) or runs_tests(program) for program in programs)
    return "reads" if is_harmless and not targets else "unknown"


def _reads(program: Program) -> bool:
    return bool(_READING.match(program.line)) and not _WRITING.match(program.line)


def _writes(program: Program) -> bool:
    if _REWRITING.match(program.line):
        return True
    if not _WRITING.match(program.line):
        return False
    paths = [word for word in program.line.split()[1:] if not word.startswith("-")]
    if program.name in ("cp", "sed", "rsync"):
        paths = paths[-1:]
    return not paths or not all(map(_NO_CODE.match, paths))
