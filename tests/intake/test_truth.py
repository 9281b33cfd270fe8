"""What a transcript does not prove is not shown as a fact, and what is not the user's words is no prompt."""

import json
import os
import subprocess
from threading import Event, Thread

import pytest
from msgspec.structs import replace

from tests.hooks.support import Codex, Opencode, actions, listed, outline
from tests.support import COMMAND, DEADLINE, run_here, run_json, stored, until
from tests.transcripts import ClaudeCodeFile, CodexFile
from thinktui import clients
from thinktui.core.model.diffs import hunks_between
from thinktui.core.model.standing import Surroundings, standing_of
from thinktui.intake.sync import Sync
from thinktui.machines.cache import SessionCache

PASSED = "30 passed in 0.1s"
FAILED = "FAILED tests/test_cart.py::test_total\nFAILED tests/test_tax.py::test_rate\n2 failed, 30 passed in 0.1s"


def turns():
    run_here("sync")
    return run_json("turns", "last")


def diff():
    run_here("sync")
    done = subprocess.run([COMMAND, "diff", "last"], capture_output=True, timeout=DEADLINE, check=True)
    return done.stdout.decode(), done.stderr.decode()


def prompts():
    run_here("sync")
    return [words for kind, words in outline() if kind == "prompt"]


def edit(saved, path, old, new, **result):
    call = saved.call({"file_path": str(saved.folder / path), "old_string": old, "new_string": new}, "Edit")
    saved.result(call, toolUseResult={"oldString": old, "newString": new} | result)


def write(saved, path, content="A\n", **result):
    call = saved.call({"file_path": str(saved.folder / path), "content": content}, "Write")
    saved.result(call, toolUseResult={"type": "create"} | result)


def last_line(saved):
    return json.loads(saved.path.read_text().splitlines()[-1])


@pytest.mark.parametrize(
    ("later", "result"),
    [
        (["pytest"], "passed"),
        (["pytest -k total"], "failed"),
        (["pytest tests/test_cart.py"], "failed"),
        (["pytest tests/test_cart.py tests/test_tax.py"], "passed"),
        (["pytest -k 'total or rate'"], "passed"),
        (["npx jest"], "failed"),
        (["sed -i s/a/b/ cart.py", "pytest -k total"], "unknown"),
        (["pytest", "sed -i s/a/b/ cart.py"], "stale"),
        (["pytest", "cat > cart.py <<EOF\nA\nEOF"], "stale"),
        (["pytest", "git stash"], "stale"),
        (["pytest", "git commit -am 'a > b'", "git checkout -b fix", "ls > /tmp/list", "rm -f run.log"], "passed"),
    ],
)
def test_a_tick_means_that_no_known_failure_is_left_and_the_code_is_as_it_was(shop, later, result):
    saved = ClaudeCodeFile(shop, days_ago=1)
    saved.prompt("Fix it.")
    saved.run("pytest", FAILED, code=1)
    for command in later:
        saved.run(command, PASSED if "pytest" in command else "")
    assert (turns()[0]["tests"], listed()[0]["tests"]) == (result, result)


@pytest.mark.parametrize(
    ("output", "state"),
    [
        ('{"output":"Success.","metadata":{"exit_code":0}}', "ok"),
        ('{"output":"No.","metadata":{"exit_code":1}}', "failed"),
        ("apply_patch verification failed: no such lines", "failed"),
        ("Wall time: 1 seconds\nOutput:\nWho knows", "unknown"),
        ('{"v":9,"outcome":"fine"}', "unknown"),
    ],
)
def test_a_verdict_needs_evidence_and_doctor_notices_when_there_is_none(shop, output, state):
    saved = CodexFile(shop, cli_version="0.999.0")
    saved.prompt("Fix it.")
    call = saved.call({"input": "*** Begin Patch\n*** Add File: a.py\n+A\n*** End Patch"}, "apply_patch")
    saved.item("function_call_output", call_id=call, output=output)
    assert ("1 result not understood" in run_here("sync")) == (state == "unknown")
    assert ([action["state"] for action in actions()], listed()[0]["files_changed"]) == ([state], int(state == "ok"))
    doctor = subprocess.run([COMMAND, "doctor"], capture_output=True, text=True, timeout=DEADLINE, check=False).stdout
    assert ("codex 0.999.0: in its recent transcripts, 1 of 1 result" in doctor) == (state == "unknown")


def test_a_record_of_an_unknown_kind_is_counted_once(kind, shop):
    saved = kind(shop)
    saved.prompt("Fix it.")
    call = saved.call("make")
    saved.write(type="hologram")
    assert "1 unknown record" in run_here("sync")
    saved.result(call)
    assert "unknown" not in run_here("sync")


def test_import_says_what_it_did_not_take_of_a_transcript_and_its_sub_agents(shop):
    saved, helper, locked = (ClaudeCodeFile(shop, agent=agent) for agent in (None, "helper", "locked"))
    saved.turn()
    helper.turn()
    for each in (saved, helper):
        each.write(type="hologram")
    with helper.path.open("a") as file:
        file.write("junk\n")
    locked.path.mkdir()
    said = run_here("import", saved.path)
    assert "passed over 1 damaged line, 2 unknown records, 1 unreadable transcript" in said


def test_a_call_in_a_script_that_codex_refuses_is_shown(shop):
    saved = CodexFile(shop)
    saved.prompt("Clean up.")
    saved.item("custom_tool_call", name="exec", call_id="c", input='await tools.exec_command({cmd: "rm -rf out"})')
    saved.item("custom_tool_call_output", call_id="c", output="Script failed\nScript error:\nexec_command failed: no")
    run_here("sync")
    assert [(action["thought"], action["state"]) for action in actions()] == [("Bash rm -rf out", "failed")]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("<lunch-notification>Soup</lunch-notification>", None),
        ("<new_kind_of_context>page</new_kind_of_context>\nGo on.", "Go on."),
        ("<context>Mine</context> Go on.", "<context>Mine</context> Go on."),
        ("<my-button>Why is it red?</my-button>", "<my-button>Why is it red?</my-button>"),
    ],
)
def test_a_clients_wrappers_are_known_by_their_form(kind, shop, message, words):
    saved = kind(shop)
    saved.turn("First.")
    saved.turn(message)
    assert prompts() == ["First.", *filter(None, [words])]


def test_codex_keeps_the_users_words_and_the_agents_out_of_what_is_for_its_app(shop):
    saved = CodexFile(shop)
    saved.prompt("\n# Open tabs:\ncart.py\n\n## My request:\nFix it.")
    saved.finish(
        '<proposed_plan>\nA plan.\n</proposed_plan>\n::git-push{cwd="a"}\n<oai-mem-citation>m</oai-mem-citation>'
    )
    for _ in range(2):
        saved.event("thread_goal_updated", goal={"objective": "Ship.", "status": "active"})
    saved.finish("Shipped.")
    assert [(turn["prompt"], turn["conclusion"]) for turn in turns()] == [
        ("Fix it.", "A plan."),
        ("/goal Ship.", "Shipped."),
    ]


def test_words_in_mid_turn_show_and_the_work_stays_with_its_prompt(kind, shop):
    saved = kind(shop)
    if kind is CodexFile:
        saved.event("task_started")
    saved.prompt("Fix it.")
    saved.run("ls")
    run_here("sync")
    if kind is CodexFile:
        saved.prompt("No commit yet.")
    else:
        saved.write(type="queue-operation", operation="enqueue", content="No commit yet.")
        saved.write(type="queue-operation", operation="remove")
        saved.line("attachment", attachment={"type": "queued_command", "prompt": "No commit yet."})
    saved.run("ls")
    saved.finish("Done.")
    assert (prompts(), [turn["actions"] for turn in turns()]) == (["Fix it.", "No commit yet."], [2])


def test_a_rewound_turn_is_marked_and_in_no_total(kind, shop):
    saved = kind(shop, days_ago=1)
    saved.prompt("First.")
    saved.finish("One.")
    parent = last_line(saved).get("uuid")
    if kind is CodexFile:
        saved.turn("Second.")
        run_here("sync")
        saved.event("thread_rolled_back", num_turns=1)
        saved.prompt("Third.")
    else:
        saved.prompt("Second.", parentUuid=parent)
        write(saved, "a.py")
        saved.run("make test", "1 failed", code=2)
        saved.finish("Two.")
        run_here("sync")
        saved.prompt("Third.", parentUuid=parent)
    saved.finish("Three.")
    assert [turn["rewound"] for turn in turns()] == [False, True, False]
    assert (listed()[0]["tests"], listed()[0]["files_changed"]) == ("none", 0)
    assert "╰ rewound" in run_here("show", "last")
    assert kind is CodexFile or "rewound turn" in diff()[1]


def test_a_command_that_the_client_runs_itself_is_no_turn_and_a_skill_is_the_title(shop):
    saved = ClaudeCodeFile(shop)
    saved.prompt("<command-name>/clear</command-name>")
    saved.turn("<command-name>/audit</command-name>")
    saved.turn("1")
    assert ([turn["prompt"] for turn in turns()], listed()[0]["title"]) == (["/audit", "1"], "/audit")


def test_a_conversation_that_goes_on_in_the_background_is_one_session(shop):
    first = ClaudeCodeFile(shop, days_ago=1)
    first.prompt("Fix it.")
    first.model({"type": "text", "text": "Looking."}, requestSessionId="first")
    history = first.path.read_text().replace('"sessionId": "first"', '"sessionId": "second"')
    first.write(type="continued-in", continuedInSessionId="second")
    second = ClaudeCodeFile(shop, "second")
    second.path.write_text(history)
    second.finish("Done.")
    run_here("sync")
    assert ([row["status"] for row in listed()], [words for _, words in outline()]) == (
        ["done"],
        ["Fix it.", "Looking.", "Done."],
    )


def test_a_clients_chores_make_no_session_and_no_complaint(shop):
    warm_up = ClaudeCodeFile(shop, agent="a1")
    warm_up.prompt("Warmup")
    warm_up.finish("Ready.")
    guardian = CodexFile(shop, parent_thread_id="other", source={"subagent": {"other": "guardian"}})
    guardian.finish('{"outcome":"allow"}')
    assert ("unreadable" in run_here("sync"), listed()) == (False, [])


def test_a_name_given_in_codex_comes_without_a_change_to_the_transcript(shop, home):
    thread = "01a00000-0000-7000-8000-0000000000a1"
    saved = CodexFile(shop, thread)
    saved.turn()
    saved.path.rename(saved.path.with_name(f"rollout-2026-01-02T09-00-00-{thread}.jsonl"))
    run_here("sync")
    (home / ".codex/session_index.jsonl").write_text(json.dumps({"id": thread, "thread_name": "Mine"}) + "\n")
    run_here("sync")
    assert listed()[0]["title"] == "Mine"


def test_an_edit_is_told_as_claude_code_made_it_or_said_to_be_inexact(shop):
    saved = ClaudeCodeFile(shop)
    saved.prompt("Fix it.")
    edit(saved, "a.py", "one", "", originalFile="one\ntwo\n")
    write(saved, "b.py")
    write(saved, "../.claude/plans/p.md")
    assert diff()[0].startswith("--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,1 @@\n-one\n two\n")
    assert (diff()[1], listed()[0]["files_changed"]) == ("", 2)
    patch = [{"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-  a", "+  b"]}]
    edit(saved, ".claude/worktrees/fix/c.go", "\ta", "\tb", structuredPatch=patch)
    assert diff()[0].endswith("+++ b/c.go\n@@ -1,1 +1,1 @@\n-\ta\n+\tb\n")
    assert "c.go has a diff whose white space" in diff()[1]


def test_a_saved_output_is_read_only_from_the_clients_own_folder(shop, home):
    saved = ClaudeCodeFile(shop)
    saved.prompt("Test it.")
    for path in (saved.path.parent / "first/tool-results/a.txt", home / "tool-results/a.txt"):
        path.parent.mkdir(parents=True)
        path.write_text(f"start\n{FAILED}")
        saved.result(saved.call("pytest | cat"), toolUseResult={"stdout": "start", "persistedOutputPath": str(path)})
    run_here("sync")
    assert [action["tests"]["result"] for action in actions()] == ["failed", "unknown"]


def test_a_turn_whose_calls_are_past_the_cap_says_so_in_every_view(shop):
    saved = ClaudeCodeFile(shop, days_ago=1)
    for number in range(3):
        saved.prompt(f"Task {number}")
        write(saved, f"{number}.py")
        for _ in range(1100):
            saved.run("ls")
        saved.finish("Done.")
    assert [turn["cut"] for turn in turns()] == [True, True, False]
    assert "edits may be missing" in diff()[1]
    for command in ("turns", "show", "export"):
        said = run_here(command, "last")
        assert ("no edits" in said, said.count("no longer kept")) == (False, 2)


def test_a_patch_of_many_files_keeps_them_all(shop):
    saved = CodexFile(shop)
    saved.prompt("Add them.")
    patch = "".join(f"*** Add File: {number}.py\n+A\n" for number in range(2050))
    saved.result(saved.call({"input": patch}, "apply_patch"))
    assert [(len(turn["files"]), turn["files_left_out"]) for turn in turns()] == [(2000, 50)]
    assert "2,050 files" in run_here("turns", "last")


@pytest.mark.parametrize("line", ["line {}\n", "the same\n"])
def test_two_far_changes_in_a_long_file_are_two_lines(line):
    old = [line.format(number) for number in range(30_000)]
    new = [*old[:5], "A\n", *old[6:-5], "B\n", *old[-4:]]
    assert [sum(hunk.count(sign) for hunk in hunks_between(old, new)) for sign in "+-"] == [2, 2]


def test_a_diagram_that_mermaid_would_refuse_comes_with_a_warning(agent):
    for number in range(1, 600):
        agent.step(number, session_id="job")
    done = subprocess.run([COMMAND, "export", "job", "--format", "mermaid"], capture_output=True, text=True, check=True)
    assert "maxTextSize" in done.stderr


def test_a_question_that_does_not_wait_needs_the_user_until_it_is_answered(shop):
    client = Codex(shop)
    client.prompt()
    call = client.call({"questions": [{"title": "Which?"}]}, "request_user_input_async")
    client.before(call)
    client.after(call, '{"accepted":true}')
    client.run("ls")
    assert listed()[0]["need"] == "question"
    answers = json.dumps([{"question": "Which?", "answer": "Mine"}])
    client.prompt(f"<send_user_message_question_reply>{answers}</send_user_message_question_reply>")
    assert (listed()[0]["need"], outline()[-1]) == (None, ("prompt", "Which? → Mine"))


@pytest.mark.parametrize(
    ("lines", "need"),
    [
        ([{"approvals_reviewer": "guardian_subagent"}], None),
        ([{"approvals_reviewer": "user"}, {"thread_settings": {"approvals_reviewer": "auto_review"}}], None),
        ([{"approvals_reviewer": "auto_review"}, {"thread_settings": {"approvals_reviewer": "user"}}], "permission"),
        ([{"approvals_reviewer": "auto_review", "approval_policy": "untrusted"}], "permission"),
    ],
)
def test_a_request_needs_the_user_unless_codexs_own_reviewer_takes_it(shop, lines, need):
    client = Codex(shop)
    client.log(*({"type": "turn_context", "payload": payload} for payload in lines))
    client.prompt()
    client.before(call := client.call("git push"))
    client.ask(call)
    assert listed()[0]["need"] == need


def test_a_long_wait_to_try_again_needs_the_user(shop):
    client = Opencode(shop)
    client.prompt()
    client.send("retry", error="Rate limit", seconds=2940)
    assert listed()[0]["need"] == "error"
    client.run("ls")
    assert listed()[0]["need"] is None


def test_a_request_stands_for_as_long_as_its_client_runs(shop, spool):
    client = Codex(shop)
    client.prompt()
    client.before(call := client.call("git push"))
    client.ask(call)
    digest = replace(SessionCache(spool).digest(client.file_id), runner="a process")
    assert standing_of(digest, Surroundings(digest.updated_at.timestamp() + 70 * 60, True)).need == "permission"


def test_a_line_that_raises_no_file_event_is_read_all_the_same(shop, spool, home):
    saved, stop, outcomes = CodexFile(shop), Event(), []
    saved.turn("First.")
    os.link(saved.path, home / "link")
    saved.path = home / "link"
    follower = Thread(
        target=Sync(spool).follow, args=([clients.named("codex")], stop, lambda *told: outcomes.append(told))
    )
    follower.start()
    try:
        for number in range(3):
            saved.turn(f"Task {number}")
            until(
                lambda count=number + 2: outcomes and len(stored(spool, saved.file_id).activity.numbered_turns) == count
            )
    finally:
        stop.set()
        follower.join()
    assert len(outcomes) >= 3
