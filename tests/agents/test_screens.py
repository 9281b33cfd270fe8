"""Each client's own screen in tmux, beside the monitor: the status after each thing that a user can do."""

import re
import shutil
import time

import pytest

from tests.agents.conftest import User
from tests.agents.packages import CLIENTS
from tests.agents.runner import run_agent
from tests.agents.screen import Tmux
from thinktui.view.answering import SETTLE_SECONDS

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="it needs tmux")
ANSWERED = ("claude-code", "codex", "opencode")
# What its dialog says, and the keys that approve, deny and interrupt.
DIALOGS = {
    "claude-code": ("Do you want to proceed", ["Enter"], ["Up", "Enter"], ["Escape"]),
    "codex": ("Would you like to run", ["y"], ["Escape"], ["Escape"]),
    "copilot": ("Do you want to run this command", ["Enter"], ["Escape"], ["Escape", "Escape"]),
    "pi": ("", [], [], ["Escape"]),
    "gemini": ("Allow execution", ["Enter"], ["Escape"], ["Escape"]),
    "opencode": ("Permission required", ["Enter"], ["Escape"], ["Escape", "Escape"]),
}
WAITS = "touch began; while [ ! -e go ]; do sleep 0.2; done"


class Desk(User):
    def __init__(self, client, home):
        super().__init__(client, home)
        self.dialog, self.approve, self.deny, self.interrupt = DIALOGS[client]
        self.thinktui("install", client, "--hooks", *["--answers"] * (client in ANSWERED))
        self.tmux = Tmux(home)

    def asking(self, command):
        escalated = {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"}
        return (
            {"tool": "exec_command", "arguments": escalated | {"yield_time_ms": 60_000}}
            if self.client == "codex"
            else {"shell": command}
        )

    def start(self, *script, daemon=True, **options):
        self.tmux.start_client(self.client, script, self.project, daemon=daemon, **options)
        if self.client == "codex" and daemon:
            self.tmux.sees("client", "Trust all and continue")
            self.press("2", "Enter")

    def press(self, *keys, window="client"):
        for key in keys:
            time.sleep(SETTLE_SECONDS + 0.2)  # Every one of these programs ignores a key that comes too soon.
            self.tmux.press(window, key)

    def stands(self, status, need):
        self.tmux.until(lambda: [(row["status"], row["need"]) for row in self.records("ls")] == [(status, need)])

    def is_asked(self):
        if self.client == "pi":  # It never asks.
            return
        self.tmux.sees("client", self.dialog)
        self.stands("waiting", "permission")

    def answer(self, shown, *keys):
        self.tmux.sees("monitor", "A Answer")
        self.tmux.press("monitor", "A")
        self.tmux.sees("monitor", "esc later")
        assert shown in self.tmux.screen("monitor")
        self.press(*keys, window="monitor")

    def last_request(self):
        """All that the model has been told."""
        return (self.home / "last-request.json").read_text()

    def got_once(self, words):
        states = [entry["state"] for entry in self.timeline() if entry["kind"] == "reply" and entry["thought"] == words]
        assert (self.last_request().count(words), states) == (1, ["delivered"])

    def modes_told(self):
        """The mode of each turn, as the client has it on record."""
        if self.client == "opencode":
            return ["plan" if "Plan mode" in self.last_request().rpartition('"role": "user"')[2] else "build"]
        [transcript] = self.home.glob(
            ".codex/sessions/*/*/*/*" if self.client == "codex" else ".claude/projects/*/*.jsonl"
        )
        return re.findall(r'"(?:permissionMode|collaboration_mode_kind)":"(\w+)"', transcript.read_text())

    def calls(self):
        return [entry for entry in self.timeline() if entry["kind"] == "action"]

    @property
    def window_in_front(self):
        return self.tmux("display-message", "-p", "#W").strip()


@pytest.fixture(params=CLIENTS)
def desk(request, home):
    desk = Desk(request.param, home)
    yield desk
    desk.tmux.close()


def only(*clients):
    return pytest.mark.parametrize("desk", clients, indirect=True)


ASKING = [client for client in CLIENTS if client != "pi"]


@only(*ASKING)
def test_approving_there_then_the_jump_and_the_end_of_the_turn(desk):
    desk.start(desk.asking(WAITS), {"say": "It ran. Shall I go on?"})
    desk.is_asked()
    desk.tmux.press("monitor", "J")
    desk.tmux.until(lambda: desk.window_in_front == "client")
    desk.press(*desk.approve)
    if desk.client != "gemini":  # It says nothing until the command ends.
        desk.tmux.sees("monitor", "1 working")
        desk.stands("live", None)
        desk.tmux.until(lambda: not list(desk.home.glob(".thinktui/requests/*")))
    (desk.project / "go").touch()
    desk.stands("done", "your_turn")
    desk.tmux.sees("monitor", "Your turn")
    assert [(call["state"], call["answered_by"]) for call in desk.calls()] == [("ok", "client")]
    assert desk.thinktui("status") == "❯1\n"


@only(*ASKING)
def test_denying_there_ends_the_turn(desk):
    desk.start(desk.asking("touch began"))
    desk.is_asked()
    desk.press(*desk.deny)
    desk.stands("done", "your_turn")
    assert desk.calls()[0]["state"] in ("skipped", "unknown") and not (desk.project / "began").exists()


def test_esc_during_a_command_ends_the_turn(desk):
    desk.start(desk.asking(WAITS))
    desk.is_asked()
    desk.press(*desk.approve)
    desk.tmux.until((desk.project / "began").exists)
    desk.press(*desk.interrupt)
    desk.stands("done", "your_turn")
    assert desk.calls()[0]["state"] in ("unknown", "failed")


@only("claude-code", "codex", "gemini", "pi")
def test_esc_during_a_hold_ends_it(desk):
    desk.start({"shell": "echo one"}, {"shell": "echo two", "before": "thinktui hold default"})
    desk.tmux.until(lambda: any("echo two" in path.read_text() for path in desk.home.glob(".thinktui/holds/*")))
    desk.press(*desk.interrupt)
    desk.stands("done", "your_turn")
    assert [call["state"] for call in desk.calls()] == ["ok", "skipped"]


@only(*ANSWERED, "copilot", "pi")
def test_an_api_error_is_a_need(desk):
    desk.start(*[{"error": "The quota is used up."}] * 9)
    desk.stands("done", "error")
    desk.tmux.sees("monitor", "quota is used up")


@only(*ANSWERED)
def test_allowing_and_denying_in_the_monitor_and_then_a_reply(desk):
    # Codex gets the denial's message as a reply, when its turn would end.
    endings = [{"say": "Then what?"}] * (1 + (desk.client == "codex"))
    desk.start(desk.asking("touch allowed"), desk.asking("touch denied"), *endings, {"say": "Awake."})
    desk.is_asked()
    desk.answer("touch allowed", "y")
    desk.tmux.sees("client", "touch denied")
    desk.tmux.sees("monitor", "asks to run touch denied")
    desk.answer("touch denied", "n", "No", "Enter")
    desk.tmux.sees("client", "Then what?")
    desk.stands("done", "your_turn")
    assert [(call["state"], call["answered_by"]) for call in desk.calls()] == [
        ("ok", "monitor"),
        ("skipped", "monitor"),
    ]
    assert [name for name in ("allowed", "denied") if (desk.project / name).exists()] == ["allowed"]
    desk.press("r", "Carry on", "Enter", window="monitor")
    desk.tmux.sees("client", "Awake.")
    desk.tmux.until(lambda: desk.timeline()[-1]["thought"] == "Awake.")
    assert [entry["thought"] for entry in desk.timeline() if entry["kind"] == "prompt"][1:] == ["Carry on"]
    desk.got_once("Carry on")


@only(*ANSWERED)
def test_a_woken_turn_keeps_plan_mode(desk):
    write = {
        "claude-code": {"tool": "Write", "arguments": {"file_path": str(desk.project / "made"), "content": "x"}},
        "opencode": {"tool": "write", "arguments": {"filePath": str(desk.project / "made"), "content": "x"}},
        "codex": {"shell": "true"},
    }[desk.client]
    flags = ["--permission-mode", "acceptEdits"] * (desk.client == "claude-code")
    desk.start({"say": "Ready."}, {"say": "Planned."}, write, {"say": "Awake."}, flags=flags)
    desk.stands("done", "your_turn")
    desk.press("Tab" if desk.client == "opencode" else "BTab", "Plan it", "Enter")
    desk.tmux.sees("client", "Planned.")
    desk.stands("done", "your_turn")
    modes = desk.modes_told()
    assert "plan" in modes[-1].lower()
    desk.thinktui("reply", "last", "Carry on")
    desk.tmux.until(lambda: desk.calls() and desk.calls()[0]["state"] != "running")
    desk.got_once("Carry on")
    assert not (desk.project / "made").exists() and "plan" in desk.modes_told()[-1].lower()


@pytest.mark.parametrize(
    ("desk", "daemon"), [*((client, True) for client in ANSWERED), ("codex", False)], indirect=["desk"]
)
def test_a_reply_after_esc_arrives_once_or_stays_queued(desk, daemon):
    desk.start(desk.asking("touch began"), {"say": "Awake."}, {"say": "Again."}, daemon=daemon)
    desk.is_asked()
    desk.press("Escape")
    desk.stands("done", "your_turn")
    said = desk.thinktui("reply", "last", "Carry on")
    assert said.startswith("Sent" if daemon else "Queued")
    if daemon:
        desk.tmux.sees("client", "Awake.")
        desk.stands("done", "your_turn")
    desk.press("And now?", "Enter")
    desk.tmux.sees("client", "Again." if daemon else "Awake.")
    desk.stands("done", "your_turn")
    desk.got_once("Carry on")


@pytest.mark.parametrize(
    ("desk", "daemon", "keys"),
    [
        *((client, True, ["half a thought"]) for client in (*ANSWERED, "pi")),
        ("codex", False, ["half a thought"]),
        ("claude-code", True, ["C-o"]),
        ("claude-code", True, ["!"]),
    ],
    indirect=["desk"],
)
def test_a_reply_arrives_once_whatever_the_prompt_box_holds(desk, daemon, keys):
    desk.start({"say": "Ready."}, {"say": "Awake."}, daemon=daemon)
    desk.stands("done", "your_turn")
    desk.press(*keys)
    desk.press("r", "touch ran", "Enter", window="monitor")
    desk.tmux.until(lambda: desk.timeline()[-1]["thought"] == "Awake.")
    desk.got_once("touch ran")
    assert "half a thought" not in desk.last_request() and not (desk.project / "ran").exists()
    assert ("half a thought" in desk.tmux.screen("client")) == (keys == ["half a thought"])


@only("claude-code")
def test_a_plan_that_was_edited_is_shown_as_it_now_is(desk):
    write = {"tool": "Write", "arguments": {"file_path": "{plan_file}", "content": "Keep the data."}}
    desk.start(write, {"tool": "ExitPlanMode", "arguments": {}}, {"say": "Go."}, flags=["--permission-mode", "plan"])
    desk.stands("waiting", "permission")
    [plan] = desk.home.glob(".claude/plans/*.md")
    plan.write_text("Drop the data.")
    desk.answer("Drop the data.", "y")
    desk.stands("done", "your_turn")
    assert "Drop the data." in desk.last_request() and "Keep" not in desk.calls()[-1]["thought"]


@only("opencode")
def test_the_words_with_which_a_question_is_declined_reach_the_model(desk):
    question = {"question": "Which?", "header": "Store", "options": [{"label": "Redis", "description": "Use it"}]}
    desk.start({"tool": "question", "arguments": {"questions": [question]}}, {"say": "Noted."})
    desk.stands("waiting", "question")
    desk.answer("Use it", "n", "Neither one", "Enter")
    desk.tmux.sees("client", "Noted.")
    assert "Neither one" in desk.last_request() and desk.calls()[0]["output"] == "Neither one"


@only("claude-code")
def test_without_hooks_a_reply_does_not_reach_the_conversation_after_a_clear(desk):
    desk.thinktui("install", "claude-code", "--no-hooks")
    think = {"mcp": "think", "arguments": {"thought": "A note."}}
    desk.start(think, {"say": "Ready."}, think, {"say": "Anew."})
    desk.tmux.sees("client", "Ready.")
    desk.thinktui("reply", "last", "For the first")
    desk.press("/clear", "Enter", "Begin again", "Enter")
    desk.tmux.sees("client", "Anew.")
    assert "For the first" not in desk.last_request() and len(desk.records("ls")) == 2


@only("claude-code", "opencode")
def test_a_question_is_answered_by_number(desk):
    options = [{"label": label, "description": f"Use {label}"} for label in ("Redis", "Postgres")]
    question = {"question": "Which store?", "header": "Store", "options": options, "multiSelect": False}
    tool = "question" if desk.client == "opencode" else "AskUserQuestion"
    desk.start({"tool": tool, "arguments": {"questions": [question]}}, {"say": "Noted."})
    desk.tmux.sees("client", "Use Postgres")
    desk.stands("waiting", "question")
    desk.answer("Use Postgres", "2")
    desk.stands("done", "your_turn")
    assert desk.calls()[0]["output"] == "Postgres"


@only("claude-code")
def test_a_plan_is_approved(desk):
    write = {
        "tool": "Write",
        "arguments": {"file_path": "{plan_file}", "content": "# Guest checkout\n\nSkip the login."},
    }
    desk.start(
        write, {"tool": "ExitPlanMode", "arguments": {}}, {"say": "Starting."}, flags=["--permission-mode", "plan"]
    )
    desk.stands("waiting", "permission")
    desk.answer("Skip the login.", "y")
    desk.stands("done", "your_turn")
    assert desk.calls()[-1]["state"] == "ok"


@pytest.mark.parametrize("client", ["claude-code", "opencode"])
def test_a_headless_run_never_waits(client, home):
    user = User(client, home)
    user.thinktui("install", client, "--hooks", "--answers")
    outside = str(home / "secret.txt")
    tool = (
        {"tool": "read", "arguments": {"filePath": outside}}
        if client == "opencode"
        else {"tool": "Read", "arguments": {"file_path": outside}}
    )
    run = run_agent(client, [tool, {"say": "Refused."}], home=home, project=user.project, seconds=60)
    assert run.exit == 0 and [row["need"] for row in user.records("ls")] == [None]
    assert [entry["state"] for entry in user.timeline() if entry["kind"] == "action"] != ["ok"]


@only("codex")
def test_a_conversation_that_only_the_daemon_has_is_not_your_turn(desk):
    desk.start({"say": "Ready."})
    desk.stands("done", "your_turn")
    desk.press("/quit", "Enter")
    desk.stands("done", None)
    assert "No window has" in desk.timeline()[-1]["thought"]


@only("pi")
def test_the_jump_reaches_a_client_that_never_asks(desk):
    desk.start({"say": "Ready."})
    desk.stands("done", "your_turn")
    desk.tmux.sees("monitor", "Your turn")
    desk.tmux.press("monitor", "J")
    desk.tmux.until(lambda: desk.window_in_front == "client")
