"""Files written by a release must open whole in every later one. Never edit or regenerate the samples."""

import shutil

import pytest

from tests.support import SAMPLES, Agent, run, run_json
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


@pytest.fixture(params=["spool", "export", "spool file"])
def source(request, spool):
    if request.param == "spool":
        shutil.copytree(SAMPLES / "v1", spool.root)
    else:
        run("import", SAMPLES / "v1-export.json" if request.param == "export" else next(SAMPLES.glob("v1/sessions/*")))
    return request.param


def test_version_1_opens_whole(source):
    entries = run_json("show", "sample")
    assert [(entry["seq"], entry["kind"], entry["thought"]) for entry in entries] == ENTRIES
    links = [(entry["chain"], entry["parent"], entry["revises"]) for entry in entries if entry["kind"] == "step"]
    assert links == [(1, None, None), (1, 1, None), (1, 1, None), (1, 2, 2), (1, 6, None)]
    states = [entry["state"] for entry in entries if entry["kind"] == "reply"]
    assert states == ["delivered", "withdrawn", "queued" if source == "spool" else "imported"]
    assert entries[2]["recommended_tools"][0]["suggested_inputs"] == {"pattern": "retry"}
    assert entries[7]["current_step"]["expected_outcome"] == "a green build"


def test_an_agent_resumes_a_version_1_session(source, spool):
    result = Agent(spool).step(6, session_id="sample")
    assert (result.history_length, result.branches) == (6, ["pool"])
    assert [message.text for message in result.messages] == (["Add a test."] if source == "spool" else [])


def test_a_version_1_trash_and_config_are_understood(spool):
    shutil.copytree(SAMPLES / "v1", spool.root)
    assert [(row["name"], row["cleared_by"]) for row in run_json("ls", "--trash")] == [("cleared", "agent-tester")]
    run("restore", "cleared")
    assert run_json("show", "cleared")[0]["thought"] == "Cleared by its agent."
    assert (Config(spool).theme, Config(spool).keys["clear"]) == ("thinktui-light", ("d",))
