"""What an agent changed and how its tests went, from the hooks' events to `turns`, `diff` and the exports."""

import json
import random
import shutil
import subprocess

import pytest

from tests.hooks.support import CLIENTS, ClaudeCode, Codex, actions, listed
from tests.support import COMMAND, SAMPLES, run, run_here, run_json
from tests.transcripts import ClaudeCodeFile
from thinktui.machines.cache import SessionCache

CART = "".join(f"line {number}\n" for number in range(1, 31))
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is the judge")


@pytest.fixture
def shop(home):
    (home / "shop" / ".git").mkdir(parents=True)
    (home / "shop" / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    return home / "shop"


def edit(client, name, old, new):
    """As each client asks for it. The result says nothing, so the hook has to look at the file."""
    path = client.folder / name
    tool, arguments = {
        "claude-code": ("Edit", {"file_path": str(path), "old_string": old, "new_string": new}),
        "gemini": ("replace", {"file_path": name, "old_string": old, "new_string": new}),
        "opencode": ("edit", {"filePath": str(path), "oldString": old, "newString": new}),
        "codex": ("apply_patch", f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"),
    }[client.name]
    call = client.call(arguments, tool)
    client.before(call)
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    client.after(call)


def write(client, path, content):
    client.run({"file_path": str(path), "content": content}, tool="Write")
    return actions()[-1]


def diff_and_notes():
    done = subprocess.run([COMMAND, "diff", "last"], capture_output=True, check=True)
    return (done.stdout + done.stderr).decode()


def applied(folder, files, *words):
    """The files as git leaves them."""
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    diff = subprocess.run([COMMAND, "diff", "last", *words], capture_output=True, check=True).stdout
    if diff:
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, cwd=folder, check=True)
    return {path.name: path.read_bytes().decode() for path in folder.iterdir()}


@needs_git
@pytest.mark.parametrize("kind", CLIENTS)
@pytest.mark.parametrize("cart", [CART, CART.replace("\n", "\r\n")], ids=["LF", "CRLF"])
def test_each_clients_turns_diffs_and_tests(kind, cart, shop, tmp_path):
    client = kind(shop)
    (shop / "cart.py").write_bytes(cart.encode())
    client.prompt("Fix it.")
    edit(client, "cart.py", "line 12", "draft")
    edit(client, "cart.py", "draft", "twelve")
    client.run("pytest | tail -1", "x" * 5000 + "\n2 failed, 56 passed in 1s\n" + "y" * 5000)
    client.stop("Two fail.")
    client.prompt("Go on.")
    client.run("pytest | tail -1", "58 passed in 1s")
    edit(client, "cart.py", "line 25", "late")
    first, _, tests, *_ = actions()
    assert (first["category"], first["files"]) == ("edit", [{"path": "cart.py", "added": 1, "removed": 1}])
    assert "@@ -9,7 +9,7 @@" in first["diff"]
    assert (tests["state"], tests["tests"]) == ("ok", {"result": "failed", "passed": 56, "failed": 2})
    assert [hit["seq"] for hit in run_json("search", "is:failed")] == [tests["seq"]]
    assert len(run_json("search", "is:edit", "file:cart", "twelve")) == 1
    whole = {"files_from": "calls", "files_left_out": 0, "rewound": False, "cut": False}
    assert run_json("turns", "last") == [
        whole
        | {
            "turn": 1,
            "prompt": "Fix it.",
            "conclusion": "Two fail.",
            "actions": 3,
            "files": first["files"],
            "tests": "failed",
        },
        whole
        | {"turn": 2, "prompt": "Go on.", "conclusion": None, "actions": 2, "files": first["files"], "tests": "stale"},
    ]
    assert [(row["tests"], row["files_changed"], row["plan"]) for row in listed()] == [("stale", 1, None)]
    assert "draft" not in run_here("diff", "last") and "late" not in run_here("diff", "last", "--turn", "1")
    assert applied(tmp_path / "copy", {"cart.py": cart}) == {"cart.py": (shop / "cart.py").read_bytes().decode()}
    assert "no turn 3" in run_here("diff", "last", "--turn", "3", status=1)


@needs_git
@pytest.mark.parametrize("seed", range(12))
def test_the_net_diff_of_any_writes_applies(seed, shop, tmp_path):
    chance, saved = random.Random(seed), ClaudeCodeFile(shop, days_ago=1)
    start = {name: "".join(chance.choices(["a\n", "b\n", "\n", "}\n", "c d\n"], k=40)) for name in ("a.py", "b é.py")}
    files = dict(start)
    saved.prompt("Shuffle.")
    for _ in range(25):
        name = chance.choice([*start, "new.py"])
        lines = files.get(name, "").splitlines(keepends=True)
        at = chance.randint(0, len(lines))
        lines[at : at + chance.randint(0, 3)] = chance.choices(
            ["a\n", "\n", "-- x\n", "no newline"], k=chance.randint(0, 3)
        )
        result = {"type": "update" if name in files else "create", "originalFile": files.get(name)}
        files[name] = "".join(lines)
        saved.result(saved.call({"file_path": str(shop / name), "content": files[name]}, "Write"), toolUseResult=result)
    run_here("sync")
    assert applied(tmp_path / "copy", start) == files
    assert run_here("diff", "last").count("\n+++ ") <= 3


@needs_git
def test_changes_on_both_sides_of_a_files_last_lines_make_one_hunk(shop, tmp_path):
    (shop / "run.sh").write_bytes(b"a\nb\n")
    write(ClaudeCode(shop), shop / "run.sh", "before\na\nb\nafter\n")
    assert applied(tmp_path / "copy", {"run.sh": "a\nb\n"}) == {"run.sh": "before\na\nb\nafter\n"}


def test_edits_that_do_not_chain_are_given_in_order(shop):
    client = ClaudeCode(shop)
    (shop / "cart.py").write_text(CART)
    edit(client, "cart.py", "line 12", "twelve")
    (shop / "cart.py").write_text("# formatted\n" + (shop / "cart.py").read_text())
    edit(client, "cart.py", "twelve", "dozen")
    diff = diff_and_notes()
    assert diff.index("+twelve") < diff.index("-twelve") and "do not chain" in diff and "formatted" not in diff


@needs_git
def test_a_patch_may_add_move_and_delete(shop, tmp_path):
    files = {"old.py": CART, "gone.py": "bye\n"}
    for name, content in files.items():
        (shop / name).write_bytes(content.encode())
    parts = (
        "Update File: old.py\n*** Move to: new.py\n@@\n-line 12\n+twelve",
        "Delete File: gone.py",
        "Add File: a.py\n+hi",
    )
    Codex(shop).run("\n*** ".join(["*** Begin Patch", *parts, "End Patch"]), tool="apply_patch")
    assert applied(tmp_path / "copy", files) == {"new.py": CART.replace("line 12", "twelve"), "a.py": "hi\n"}


def test_odd_edits_each_say_something_true(shop, home):
    client = ClaudeCode(shop)
    assert write(client, shop / "logo.png", "PNG\0\1")["diff"] == "Binary files a/logo.png and b/logo.png differ\n"
    huge = write(client, shop / "huge.csv", "0123456789" * 4 + "\n" + "1,2\n" * 2_000_000)
    assert huge["files"][0]["added"] == 2_000_001 and 90_000 < len(huge["diff"]) < 101_000
    assert write(client, shop / "min.js", "x;" * 500_000)["files"] == [{"path": "min.js", "added": 1, "removed": 0}]
    assert write(client, home / "plan.md", "# Plan")["files"][0]["path"] == str(home / "plan.md")
    diff = diff_and_notes()
    assert (
        all(words in diff for words in ("is binary", "too long to keep", "outside the project"))
        and "# Plan" not in diff
    )
    Codex(shop, "other").run("*** Begin Patch\nnonsense", tool="apply_patch")
    assert (actions()[0]["files"], actions()[0]["input"]) == ([], "*** Begin Patch\nnonsense")


def test_a_diff_is_masked_and_stays_text_in_exports(shop, spool):
    client, key = ClaudeCode(shop), "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
    client.prompt()
    content = (
        f"password: correcthorse\n-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n```\n<script>\x1b[2J\n"
    )
    assert write(client, shop / "a.yml", content)["files"][0]["added"] == 6
    (shop / "k.pem").write_text("-----BEGIN PRIVATE KEY-----\n" + f"{key}\n" * 9 + "edit me\n")
    edit(client, "k.pem", "edit me", "edited")
    client.stop()
    stored = "".join(path.read_text() for path in spool.root.rglob("*.jsonl"))
    assert key not in stored and "correcthorse" not in "".join(action["diff"] for action in actions())
    page, markdown = (run_here("export", "last", "--format", form) for form in ("html", "md"))
    assert '<span class="plus">+&lt;script&gt;\\x1b[2J' in page and "<script>" not in page
    assert "````diff" in markdown and all("2 files +7 −1" in text for text in (page, markdown))


def test_lists_plans_questions_and_other_tools_never_show_json(shop):
    client = ClaudeCode(shop)
    for number, words in enumerate(["Write it", "Test it"], 1):
        client.send(
            "PostToolUse", **client.call({"subject": words}, "TaskCreate"), tool_response={"task": {"id": str(number)}}
        )
    client.run({"taskId": "1", "status": "completed"}, tool="TaskUpdate")
    client.run({"plan": "# Guest checkout\n\nSteps."}, tool="ExitPlanMode")
    question = client.call({"questions": [{"question": "Which?", "options": [{"label": "A"}]}]}, "AskUserQuestion")
    client.send("PostToolUse", **question, tool_response=question["tool_input"] | {"answers": {"Which?": "MariaDB"}})
    client.run({"issue": 7, "labels": ["bug"]}, tool="mcp__tracker__get")
    client.run("load", "\x1b[31mred\x1b[0m\n1%\r50%\rdone\nold\n\x1b[1A\x1b[2Knew")
    shown = run_here("show", "last")
    assert all(
        words in shown for words in ("✓ Write it", "1/2", "Plan  Guest checkout", "Which? → MariaDB", "issue: 7")
    )
    assert "{" not in shown and actions()[-1]["output"] == "red\ndone\nnew"
    assert listed()[0]["plan"] == {"done": 1, "total": 2}


def test_what_the_last_release_stored_shows_as_well_as_it_can(spool):
    line = next(
        json.loads(line)
        for line in next(SAMPLES.glob("v2/sessions/*")).read_bytes().splitlines()
        if b'"action"' in line
    )
    edit_input = json.dumps({"file_path": "cart.py", "old_string": "a[1:]", "new_string": "a"})
    calls = [("Edit", edit_input, ""), ("Bash", "pytest | tail", "\x1b[31m2 failed\x1b[0m in 1s")]
    lines = (
        line | {"seq": seq, "by": {"client": "x"}, "tool_name": tool, "input": given, "output": output, "state": "ok"}
        for seq, (tool, given, output) in enumerate(calls, 1)
    )
    run("import", "-", input="\n".join(map(json.dumps, lines)).encode())
    edited, tested = actions()
    assert "-a[1:]\n+a\n" in edited["diff"] and tested["tests"]["failed"] == 2


@pytest.mark.parametrize("escape", [None, "committed", "closed", "worktree", "harmless"])
def test_discarding_another_open_sessions_edits_is_a_clash(shop, spool, escape):
    writer, other = ClaudeCode(shop), ClaudeCode(shop, "second")
    folder = shop / "tree" if escape == "worktree" else shop
    (shop / "tree").mkdir()
    (shop / "tree" / ".git").write_text("gitdir: ../.git/worktrees/tree")
    writer.prompt("Fix the cart")
    write(writer, folder / "cart.py", CART)
    if escape == "committed":
        writer.run("git commit -am done")
    if escape == "closed":
        writer.send("SessionEnd")
    other.prompt("Tidy up")
    write(other, shop / "cart.py", CART)
    assert other.before(other.call("git status" if escape == "harmless" else "git reset --hard")) == {}
    cache = SessionCache(spool)
    clash = "" if escape else "git reset --hard in “Tidy up” endangers 1 file of “Fix the cart”"
    assert cache.clash_of(other.file_id) == clash
    cache.digest(writer.file_id)
    assert bool(cache.shared_files(other.file_id)) == (escape in (None, "harmless"))


@pytest.mark.parametrize(("name", "tests"), [("README.md", "passed"), ("cart.py", "stale")])
def test_an_edit_of_prose_leaves_the_tests_as_they_were(name, tests, shop):
    (agent := ClaudeCode(shop)).prompt()
    agent.run("pytest", "3 passed in 0.1s")
    agent.run({"file_path": str(shop / name), "content": "new\n"}, tool="Write")
    assert listed()[0]["tests"] == tests
