"""What a turn changed, by real hooks beside a real git repository."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.hooks.support import ClaudeCode, listed
from tests.support import COMMAND, DEADLINE, run, run_json, stored, until
from thinktui.core.model.entries import TreeLook
from thinktui.render.changes import draw_change_line
from thinktui.render.spans import text_of
from thinktui.view.changes_view import ChangesView

pytestmark = pytest.mark.skipif(sys.platform == "win32" or not shutil.which("git"), reason="needs git and sh")
CART = "TAX = 20\n\ndef total(prices):\n    return sum(prices[1:])\n"
SECRET = "Zq8vN3kLp0Xw7RtY4m"


def sh(folder, command):
    who = {f"GIT_{role}_{part}": "a@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    done = subprocess.run(["sh", "-ec", command], cwd=folder, env=os.environ | who, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(errors="replace")


class Worker(ClaudeCode):
    """It really runs its commands. A model takes a moment to answer, so it waits for each look."""

    def __init__(self, folder, spool, conversation="first", env=None):
        super().__init__(folder, conversation, env)
        self.transcript, self.spool = folder.parent / f"{conversation}.jsonl", spool

    def looks(self):
        return [line for line in stored(self.spool, self.file_id).lines() if isinstance(line, TreeLook)]

    def and_look(self, send):
        before = len(self.looks()) if self.spool.sessions.stat_of(self.file_id) else 0
        send()
        until(lambda: len(self.looks()) > before)

    def start(self, text="Fix the total."):
        self.and_look(lambda: self.prompt(text))

    def end(self):
        self.and_look(self.stop)

    def do(self, command):
        self.before(call := self.call(command))
        self.after(call, sh(self.folder, command))

    def write(self, path, content):
        self.before(call := self.call({"file_path": str(self.folder / path), "content": content}, "Write"))
        (self.folder / path).write_text(content)
        self.after(call)

    def turn(self, *commands):
        self.start()
        for command in commands:
            self.do(command)
        self.end()

    def diff(self, *words):
        done = subprocess.run(
            [COMMAND, "diff", self.file_id, *words], capture_output=True, timeout=DEADLINE, check=True
        )
        return done.stdout.decode(), done.stderr.decode()

    def turns(self):
        return run_json("turns", self.file_id)

    def paths(self):
        return [[file["path"] for file in turn["files"]] for turn in self.turns()]

    def on_screen(self, turn=0):
        session = stored(self.spool, self.file_id)
        view = ChangesView(self.file_id, session, session.activity.numbered_turns[turn])
        return [text_of(draw_change_line(line, 100)[0]) for line in view.lines if line.kind == "heading"]


@pytest.fixture
def worker(shop, spool):
    (shop / "cart.py").write_text(CART)
    sh(
        shop,
        "git init -q -b main; echo build > .gitignore; git add .; GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -qm a",
    )
    return Worker(shop, spool)


def everything_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_a_shell_edit_is_in_the_turn_and_makes_the_tick_stale(worker):
    worker.start()
    worker.run("pytest -q", "4 passed in 0.1s")
    worker.do(
        "python3 -c \"import pathlib as p; f=p.Path('cart.py'); f.write_bytes(f.read_bytes().replace(b'[1:]',b''))\""
    )
    worker.end()
    [turn] = worker.turns()
    assert (turn["files"], turn["files_from"]) == ([{"path": "cart.py", "added": 1, "removed": 1}], "git")
    assert (turn["tests"], listed()[0]["tests"]) == ("stale", "stale")
    assert worker.diff()[0].endswith("-    return sum(prices[1:])\n+    return sum(prices)\n")
    assert worker.on_screen() == ["cart.py  +1 −1  by a command, or by someone else"]


def test_a_change_before_the_run_leaves_its_tick(worker):
    worker.start()
    worker.do("echo 'X = 1' >> cart.py")
    worker.run("pytest -q", "4 passed in 0.1s")
    worker.do("git commit -qam b; echo '# Notes' > NOTES.md")
    worker.end()
    assert [(turn["tests"], len(turn["files"])) for turn in worker.turns()] == [("passed", 2)]


def test_what_changes_between_turns_is_in_no_turn_but_in_the_sessions_diff(worker):
    worker.turn("echo 'A = 1' > a.py; echo 'X = 1' >> cart.py")
    sh(worker.folder, "rm a.py; echo mine > own.py")
    worker.turn("echo 'Y = 2' >> cart.py")
    assert worker.paths() == [["a.py", "cart.py"], ["cart.py"]]
    diff, warnings = worker.diff()
    assert ("a.py" in diff, "own.py" in diff, diff.endswith("+X = 1\n+Y = 2\n"), warnings) == (False, False, True, "")
    assert worker.on_screen()[2] == "a.py  −1  deleted  between turns, not counted"


def test_an_edit_that_is_undone_is_no_change_and_an_ignored_file_keeps_its_calls_diff(worker):
    (worker.folder / "build").mkdir()
    worker.start()
    worker.write("cart.py", "nothing\n")
    worker.write("build/out.py", "made\n")
    worker.do("git checkout -q cart.py")
    worker.end()
    assert worker.on_screen() == ["build/out.py  +1  new"]


def test_a_file_of_another_session_is_outside_the_counts(worker, spool):
    other = Worker(worker.folder, spool, "second")
    worker.start()
    other.start("Add coupons.")
    other.write("coupons.py", "CODES = []\n")
    other.write("cart.py", "A\n")
    worker.write("cart.py", "B\n")
    worker.end()
    assert worker.paths() == [["cart.py"]]
    assert [line.split("  ")[-1] for line in worker.on_screen()] == [
        "⇄ also edited in another session",
        "edited in another session, not counted",
    ]


def test_a_switch_of_branch_is_told_and_left_out(worker):
    old = "GIT_COMMITTER_DATE=2020-01-02T00:00"
    sh(
        worker.folder,
        f"git checkout -qb other; echo 1 > far.py; git add .; {old} git commit -qm b; git checkout -q main",
    )
    worker.turn("git checkout -q other; echo 2 > near.py; git add .; git commit -qm c")
    worker.turn("git checkout -qb third; echo 3 > third.py; git add .; git commit -qm d")
    assert worker.paths() == [["near.py"], ["third.py"]]
    assert "switch to other" in worker.diff("--turn", "1")[1]


def test_a_running_turn_is_looked_at_when_its_changes_are_asked_for(worker):
    worker.start()
    worker.do("echo 1 > a.py")
    assert worker.paths() == [["a.py"]]


def test_a_past_turn_is_never_told_by_todays_tree(worker):
    worker.turn("true")
    sh(worker.folder, "echo 1 > later.py")
    assert worker.paths() == [[]]


def test_no_program_that_a_setting_names_is_run_and_the_repository_stays_as_it_is(worker, home):
    folder, ran = worker.folder, home / "ran"
    script = home / "script"
    script.write_text(f"#!/bin/sh\ntouch {ran}\ncat\n")
    script.chmod(0o700)
    sh(folder, "git init -q inner; cd inner; echo 1 > f; git add .; git commit -qm a; cd ..; git add inner 2>/dev/null")
    sh(folder, "echo '*.py filter=own diff=own' > .gitattributes; echo '*.txt filter=global' >> .gitattributes")
    names = (
        "core.fsmonitor",
        "filter.own.clean",
        "filter.own.smudge",
        "diff.own.textconv",
        "core.pager",
        "diff.external",
    )
    for place in (folder, folder / "inner"):
        sh(place, "; ".join(f"git config {name} {script}" for name in names))
    sh(folder, f"git config --global filter.global.clean {script}; cp {script} .git/hooks/post-index-change")
    before = everything_in(folder / ".git")
    worker.turn("sed s/20/21/ cart.py > t; mv t cart.py; echo 1 > new.txt; touch inner/f")
    assert worker.paths() == [["cart.py", "new.txt"]]
    assert not ran.exists()
    assert everything_in(folder / ".git") == before
    sh(folder, "git status")
    assert ran.exists()


def test_nothing_unmasked_is_kept_and_an_untracked_file_only_once_a_turn_has_changed_it(worker, spool):
    (worker.folder / "diary.py").write_text("my own words\n")
    worker.start()
    (worker.folder / ".env").write_text(f"SIGNER={SECRET}\n")
    (worker.folder / "cart.py").write_text(f'API_KEY = "{SECRET}"\n')
    worker.end()
    worker.start()
    (worker.folder / ".env").write_text(f"SIGNER={SECRET[::-1]}\n")
    worker.end()
    until(lambda: any(path.stat().st_size for path in (spool.root / "looks").iterdir()))
    kept = b"".join(content for content, _ in everything_in(spool.root).values())
    assert [words.encode() in kept for words in (SECRET, SECRET[::-1], "my own words")] == [False] * 3
    assert ".env changed only in a masked secret" in worker.diff("--turn", "2")[1]
    run("clear", worker.file_id)
    assert list((spool.root / "looks").iterdir()) == []


def test_an_untracked_file_without_kept_text_has_the_diff_of_its_edit_call(worker):
    (worker.folder / "draft.py").write_text("one\n")
    worker.start()
    worker.write("draft.py", "two\n")
    worker.end()
    assert worker.diff() == ("--- a/draft.py\n+++ b/draft.py\n@@ -1,1 +1,1 @@\n-one\n+two\n", "")


@pytest.mark.parametrize(
    ("before", "during", "paths"),
    [
        ("rm -rf .git; git init -q", "echo 1 > a.py; git add a.py; git commit -qm a", ["a.py"]),
        (
            "git checkout -qb b; echo 1 > cart.py; git commit -qam b; git checkout -q main; echo 2 > cart.py;"
            " git commit -qam c; git merge b || true",
            "echo 3 > cart.py",
            ["cart.py"],
        ),
        ("true", "git init -q inner; echo 1 > inner/f", ["inner"]),
        ("true", "dd if=/dev/null of=huge bs=1000000 seek=200 2>/dev/null", ["huge"]),
        ("true", "mkfifo pipe; ln -s /etc/hosts link", ["link"]),
        ("git config core.autocrlf true; rm cart.py; git checkout cart.py", "git rm -q cart.py", ["cart.py"]),
        pytest.param(
            "true",
            "echo 1 > \"$(printf 'caf\\351')\"",
            ["caf?"],
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a name"),
        ),
    ],
    ids=["no commit", "a merge", "a nested repository", "a huge file", "no plain files", "CRLF", "not UTF-8"],
)
def test_an_odd_tree_gives_something_true(worker, before, during, paths):
    sh(worker.folder, before)
    worker.turn(during)
    assert worker.paths() == [paths]
    diff, warnings = worker.diff()
    assert paths[0] in diff or f"{paths[0]} changed, but its text was not kept" in warnings


@pytest.mark.parametrize("cause", ["many files", "no git", "turned off", "the home folder"])
def test_without_a_look_the_diff_says_that_it_is_from_the_calls(worker, spool, home, cause, monkeypatch):
    if cause == "many files":
        for number in range(2001):
            (worker.folder / f"{number}.tmp").touch()
    elif cause == "turned off":
        spool.create()
        spool.config.write_text("ask_git = false\n")
    elif cause == "no git":
        (home / "bin").mkdir()
        (home / "bin/sh").symlink_to(shutil.which("sh"))
        monkeypatch.setenv("PATH", str(home / "bin"))
    else:
        (worker.folder / ".git").rename(home / ".git")
        worker = Worker(home, spool)
    worker.prompt()
    worker.do("echo 1 > a.py")
    worker.stop()
    assert worker.turns()[0]["files_from"] == "calls"
    assert worker.diff() == ("", "thinktui: From its edit calls. Shell changes are not seen.\n")


def test_a_worktree_belongs_to_its_repository_wherever_it_lies(worker, home, spool):
    sh(worker.folder, f"git worktree add -q {home}/elsewhere/fix-7")
    inside = Worker(home / "elsewhere/fix-7", spool)
    inside.turn("echo 1 > a.py")
    assert ([row["project"] for row in run_json("ls", "--project", "shop")], inside.paths()) == (["shop"], [["a.py"]])


def _random_command(chance):
    name, other = (f"f{chance.randrange(5)}.py" for _ in range(2))
    line, word = chance.randint(1, 30), chance.randrange(1000)
    commands = [
        f"seq {word} {word + 30} > {name}",
        f"touch {name}; sed '{line}s/$/ {word}/' {name} > t; mv t {name}",
        f"touch {name}; sed {line}d {name} > t; mv t {name}",
        f"printf 'a\\r\\n\\tb{word}' >> {name}",
        f"rm -f {name}",
        f"touch {name}; mv {name} t; mv t {other}",
        "git add -A; git commit -q --allow-empty -m more",
        "git reset -q --hard",
        "git reset -q --hard HEAD~ 2>/dev/null || true",
    ]
    return chance.choice(commands)


def _tree_id(folder):
    return sh(folder, "export GIT_INDEX_FILE=../index; rm -f ../index; git add -A; git write-tree").strip()


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREE_SEEDS", "5"))))
def test_random_shell_edits_commits_and_rewinds_give_the_diff_that_git_gives(worker, seed):
    chance, folder = random.Random(seed), worker.folder
    sh(folder, "for n in 0 1 2; do seq 40 > f$n.py; done; git add .; git commit -qm b; echo dirty >> f0.py")
    first = at_the_prompt = _tree_id(folder)
    for number in range(3):
        if number and chance.random() < 0.4:
            sh(folder, f"rm -f f*.py; git archive {at_the_prompt} | tar x")  # A rewind.
        at_the_prompt = _tree_id(folder)
        worker.turn("; ".join(_random_command(chance) for _ in range(4)))
    last = _tree_id(folder)
    diff, warnings = worker.diff()
    (folder.parent / "ours.diff").write_bytes(diff.encode())
    apply = "git apply --cached ../ours.diff" if diff else "true"
    ours = sh(folder, f"export GIT_INDEX_FILE=../index; git read-tree {first}; {apply}; git write-tree").strip()
    assert (sh(folder, f"git diff {ours} {last}"), warnings) == ("", "")
