"""Files written by a release must open whole in every later one. Never edit or regenerate the samples."""

import shutil

import pytest

from tests.support import SAMPLES, Agent, run, run_json, stored
from thinktui.machines.local import LocalMachine
from thinktui.settings.config import Config

ENTRIES = [
    (1, "step", "Orders fail under load. 订单失败"),
    (2, "step", "The gateway limits us."),
    (3, "step", "The pool runs dry."),
    (4, "think", "Check the retry wrapper."),
    (5, "refused", "Search the code."),
    (6, "step", "The gateway is fine."),
    (7, "reply", "Look at the pool."),
    (8, "step", "Plan the fix."),
    (10, "reply", "Never mind."),
    (12, "reply", "Add a test."),
]
TIMELINE = [
    (1, "prompt", "Orders fail under load. 订单失败", None),
    (2, "step", "Check the log for 429s.", None),
    (5, "summary", "Start from the log.", None),
    (3, "action", "Bash grep -c 429 app.log", "ok"),
    (6, "action", "Bash make load-test", "failed"),
    (8, "reply", "Look at the pool.", "delivered"),
    (9, "action", "Read pool.py", "ok"),
    (11, "said", "The pool holds five.", None),
    (13, "action", "Bash git push", "skipped"),
    (17, "step", "The pool runs dry.", None),
    (18, "said", "The pool is too small.", None),
    (22, "prompt", "Clean up.", None),
]


@pytest.fixture(params=["spool", "export", "spool file"])
def source(request):
    return request.param


def load(version, source, spool):
    if source == "spool":
        shutil.copytree(SAMPLES / version, spool.root)
    elif source == "export":
        run("import", SAMPLES / f"{version}-export.json")
    else:
        run("import", next(SAMPLES.glob(f"{version}/sessions/*")))


def test_version_1_opens_whole(source, spool):
    load("v1", source, spool)
    entries = run_json("show", "sample")
    assert [(entry["seq"], entry["kind"], entry["thought"]) for entry in entries] == ENTRIES
    links = [(entry["chain"], entry["parent"], entry["revises"]) for entry in entries if entry["kind"] == "step"]
    assert links == [(1, None, None), (1, 1, None), (1, 1, None), (1, 2, 2), (1, 6, None)]
    states = [entry["state"] for entry in entries if entry["kind"] == "reply"]
    assert states == ["delivered", "withdrawn", "queued" if source == "spool" else "imported"]
    assert entries[2]["recommended_tools"][0]["suggested_inputs"] == {"pattern": "retry"}
    assert entries[7]["current_step"]["expected_outcome"] == "a green build"


def test_an_agent_resumes_a_version_1_session(source, spool):
    load("v1", source, spool)
    result = Agent(spool).step(6, session_id="sample")
    assert (result.history_length, result.branches) == (6, ["pool"])
    assert [message.text for message in result.messages] == (["Add a test."] if source == "spool" else [])


def test_a_version_1_trash_and_config_are_understood(spool):
    shutil.copytree(SAMPLES / "v1", spool.root)
    assert [(row["name"], row["cleared_by"]) for row in run_json("ls", "--trash")] == [("cleared", "agent-tester")]
    run("restore", "cleared")
    assert run_json("show", "cleared")[0]["thought"] == "Cleared by its agent."
    assert (Config(LocalMachine(spool.root)).theme, Config(LocalMachine(spool.root)).keys["clear"]) == (
        "thinktui-light",
        ("d",),
    )


def test_version_2_opens_whole(source, spool):
    load("v2", source, spool)
    entries = run_json("show", "orders fail")
    last = (23, "action", "Bash rm -r build", "asking" if source == "spool" else "unknown")
    assert [(each["seq"], each["kind"], each["thought"], each.get("state")) for each in entries] == [*TIMELINE, last]
    fields = ("input", "output", "duration_ms", "recommended", "exit_code", "agent")
    assert [[entries[index].get(field) for field in fields] for index in (3, 4, 6)] == [
        ["grep -c 429 app.log", "0", 260, True, None, None],
        ["make load-test", "Exit code 2\npool exhausted", 257, False, 2, None],
        ['{"file_path": "pool.py"}', "size = 5", 612, None, None, "scout"],
    ]
    session = stored(spool, "last")
    assert (session.skipped(), session.tools_run(session.step(2))) == ("", {"grep"})


def test_version_3_opens_whole(source, spool):
    load("v3", source, spool)
    [row], entries = run_json("ls"), run_json("show", "last")
    assert (row["title"], row["tests"], row["files_changed"], row["plan"]) == (
        "Cart total",
        "failed",
        1,
        {"done": 1, "total": 2},
    )
    assert [(entry["kind"], entry.get("category"), entry.get("state")) for entry in entries] == [
        ("prompt", None, None),
        ("action", "plan", "ok"),
        ("action", "edit", "ok"),
        ("compaction", None, None),
        ("action", "shell", "ok"),
        ("said", None, None),
    ]
    assert (entries[4]["tests"], entries[4]["answered_by"]) == (
        {"result": "failed", "passed": 56, "failed": 2},
        "client",
    )
    assert (
        run("diff", "last")
        == "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n def total(p):\n-    return sum(p[1:])\n+    return sum(p)\n"
    )
    assert stored(spool, "last").skipped() == ""


def test_version_4_opens_whole(source, spool):
    load("v4", source, spool)
    entries = run_json("show", "last")
    assert [(entry["kind"], entry["thought"][:18]) for entry in entries] == [
        ("prompt", "Pick a queue. 订单"),
        ("step", "Which queue?"),
        ("step", "Redis."),
        ("said", "Use Redis."),
        ("notice", "The client gave up"),
    ]
    assert (entries[2]["parent"], entries[2]["branch_id"]) == (entries[1]["seq"], "redis")
    assert stored(spool, "last").skipped() == ""


def test_version_5_opens_whole(source, spool):
    if source == "spool":
        shutil.copytree(SAMPLES / "v5", spool.root)
    else:
        for file in SAMPLES.glob("v5-*export.json" if source == "export" else "v5/sessions/*"):
            run("import", file)
    [turn] = run_json("turns", "fix the total")
    assert (turn["files"], turn["files_from"], turn["tests"]) == (
        [{"path": "cart.py", "added": 1, "removed": 1}],
        "git",
        "stale",
    )
    assert run("diff", "fix the total").endswith("-    return sum(prices[1:])\n+    return sum(prices)\n")
    rewound = next(row["id"] for row in run_json("ls") if row["client"] == "codex")
    assert [(turn["prompt"], turn["rewound"]) for turn in run_json("turns", rewound)] == [
        ("Try a cache.", True),
        ("Fix the tax.", False),
    ]
    assert [stored(spool, row["id"]).skipped() for row in run_json("ls")] == ["", ""]
