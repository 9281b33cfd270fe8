"""The rows for a look at a git working tree."""

import subprocess
import time

from tests.benchmarks.report import ratio
from tests.hooks.support import ClaudeCode
from thinktui import clients
from thinktui.clients.contract import Origin
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.intake.conversation import Conversation
from thinktui.intake.tree.asking import note_a_look
from thinktui.intake.tree.looking import look

_DIRTY_FILES, _ROUNDS = 10, 21


def cost(bench):
    for files in (400, 80_000):
        folder, spool = _repository(bench.folder / f"tree-{files}", files), HookSpool(str(bench.folder / "looks"))
        (plain := bench.folder / f"plain-{files}").mkdir()
        flags = ["--spool", spool.root]
        inside, outside = ClaudeCode(folder, f"in-{files}", flags=flags), ClaudeCode(plain, f"out-{files}", flags=flags)
        times = {"in a repository": [], "outside one": [], "a look": [], "`git status`": []}
        for _ in range(_ROUNDS):
            times["outside one"].append(_seconds(outside.prompt))
            times["in a repository"].append(_seconds(inside.prompt))
            time.sleep(0.3 if files < 1000 else 1.2)  # For the look that the hook has started.
            with Conversation(spool, clients.named(inside.name), Origin(inside.conversation, ""), None) as conversation:
                note_a_look(conversation, "glance")
            times["a look"].append(_seconds(look, spool, conversation.client, inside.conversation))
            times["`git status`"].append(_seconds(_git, folder, "--no-optional-locks", "status"))
        yield ratio(f"A prompt's hook, with {files:,} files", times, "in a repository", "outside one", 1.05)
        yield ratio(f"A look at {files:,} files, without the start of Python", times, "a look", "`git status`", 2)


def _repository(folder, files):
    for number in range(files):
        path = folder / f"part{number // 100}" / f"file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"NUMBER = {number}\n" * 50)
    time.sleep(1)  # Or git would read each file again, at every status.
    _git(folder, "init")
    _git(folder, "add", ".")
    _git(folder, "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0", "commit", "-m", "First")
    for number in range(_DIRTY_FILES):
        (folder / "part0" / f"file{number}.py").write_text("CHANGED = True\n" * 50)
    return folder


def _git(folder, *words):
    subprocess.run(["git", *words], cwd=folder, capture_output=True, check=True)


def _seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started
