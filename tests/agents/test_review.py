"""Diffs and test results, from the real clients' own tools."""

import subprocess

import pytest

CART = "def total(prices):\n\treturn sum(prices[1:])\n" + "".join(f"# note {number}\n" for number in range(9))
# Headless, Gemini CLI refuses a command with `2>&1` in it.
TEST = "import sys, unittest\nsys.stderr = sys.stdout\n\nclass T(unittest.TestCase):\n\tdef test(self): self.fail()\n"
OLD, NEW = "\treturn sum(prices[1:])", "\treturn sum(prices)"


def edits(client, project):
    cart, test = str(project / "cart.py"), str(project / "test_cart.py")
    if client == "codex":
        added = "".join(f"+{line}\n" for line in TEST.splitlines())
        patch = f"*** Update File: cart.py\n@@\n-{OLD}\n+{NEW}\n*** Add File: test_cart.py\n{added}"
        return [("apply_patch", f"*** Begin Patch\n{patch}*** End Patch")]
    if client == "opencode":
        change = {"filePath": cart, "oldString": OLD, "newString": NEW}
        return [("read", {"filePath": cart}), ("edit", change), ("write", {"filePath": test, "content": TEST})]
    if client == "copilot":
        return [("edit", {"path": cart, "old_str": OLD, "new_str": NEW}), ("create", {"path": test, "file_text": TEST})]
    if client == "pi":
        change = {"path": "cart.py", "edits": [{"oldText": OLD, "newText": NEW}]}
        return [("edit", change), ("write", {"path": "test_cart.py", "content": TEST})]
    read, edit, write = ("read_file", "replace", "write_file") if client == "gemini" else ("Read", "Edit", "Write")
    change = {"file_path": cart, "old_string": OLD, "new_string": NEW} | (
        {"instruction": "Fix."} if client == "gemini" else {}
    )
    return [(read, {"file_path": cart}), (edit, change), (write, {"file_path": test, "content": TEST})]


@pytest.mark.parametrize("source", ["hooks", "transcript"])
def test_an_edits_diff_applies_and_a_piped_failure_is_failed(user, source, tmp_path):
    if source == "hooks":
        user.thinktui("install", user.client, "--hooks")
    copy = tmp_path / "copy"
    copy.mkdir()
    for folder in (user.project, copy):
        (folder / "cart.py").write_text(CART)
    calls = [{"tool": tool, "arguments": arguments} for tool, arguments in edits(user.client, user.project)]
    user.ask_agent(*calls, {"shell": "python3 -B -m unittest | tail -3"}, {"say": "It fails."})
    if source == "transcript":
        user.thinktui("sync")
    subprocess.run(["git", "apply"], input=user.thinktui("diff", "last").encode(), cwd=copy, check=True)
    assert {path.name: path.read_text() for path in copy.iterdir()} == {
        "cart.py": CART.replace(OLD, NEW),
        "test_cart.py": TEST,
    }
    [turn] = user.records("turns", "last")
    assert (turn["tests"], len(turn["files"])) == ("failed", 2)
    assert "✗" in user.thinktui("show", "last")


def test_a_shell_edit_shows_in_the_turn_and_its_tick_goes_stale(user):
    user.thinktui("install", user.client, "--hooks")
    (user.project / "cart.py").write_text(CART)
    (user.project / "test_cart.py").write_text(TEST.replace("self.fail()", "pass"))
    commit = "git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first"
    subprocess.run(["sh", "-ec", commit], cwd=user.project, check=True)
    # Unlike a real model, this one would answer before the first look has ended.
    looked = "until grep -qrs ended_at ~/.thinktui/sessions; do sleep 0.05; done".replace("~", str(user.home))
    tests = {"shell": "python3 -B -m unittest", "before": looked}
    user.ask_agent(tests, {"shell": "sed -i 's/prices.1:.)/prices)/' cart.py"}, {"say": "Fixed."})
    [turn] = user.records("turns", "last")
    assert (turn["files_from"], turn["files"]) == ("git", [{"path": "cart.py", "added": 1, "removed": 1}])
    assert turn["tests"] == "stale"
    assert f"-{OLD}\n+{NEW}\n" in user.thinktui("diff", "last")
