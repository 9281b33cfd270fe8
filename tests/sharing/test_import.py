import json
import shutil
import tracemalloc
from io import BytesIO

import pytest

from tests.activity import ActiveAgent
from tests.support import SAMPLES, STEPS, files_of, path_of, run, run_json, step, stored, texts, thoughts
from thinktui.machines.local import LocalMachine
from thinktui.machines.session_file import SessionFile
from thinktui.sharing.document import Document
from thinktui.sharing.export import write_file
from thinktui.sharing.importing import import_file
from thinktui.sharing.json_file import BadFile

SPOOL_FILE = next(SAMPLES.glob("v1/sessions/*")).read_text(encoding="utf-8")
EXPORT = (SAMPLES / "v1-export.json").read_text(encoding="utf-8")
LINES = SPOOL_FILE.splitlines(keepends=True)


def test_an_export_comes_back_exactly_and_never_over_a_session(agent, spool, home):
    agent.chain("一\u2028\x1b", "two")
    path = path_of(spool)
    path.write_bytes(path.read_bytes().replace(b"{", b'{"later":[1],', 1) + b'{"v":1,"kind":"vote","seq":3}\n')
    before = path.read_bytes()
    run("export", "job", "-o", "job.json")
    shutil.rmtree(spool.root)
    assert path.stem in run("import", "job.json")
    assert f"{path.stem}-2" in run("import", "-", input=(home / "job.json").read_bytes())
    assert list(files_of(spool).values()) == [before, before]


@pytest.mark.parametrize("text", [SPOOL_FILE, EXPORT], ids=["spool file", "export"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_other_encodings_line_ends_and_blank_lines(spool, text, encoding):
    data = ("\n" + text).replace("\n", "\r\n\r\n").rstrip().encode(encoding)
    run("import", "-", "--spool", str(spool.root), input=data)
    session = stored(spool, *spool.sessions.ids())
    assert (len(session.entries), session.entries[1].thought) == (10, "Orders fail under load. 订单失败")


def test_half_a_surrogate_pair_is_replaced(spool):
    file_id, _ = import_file(LocalMachine(spool.root), BytesIO(EXPORT.replace("Orders", "\\ud83d").encode()), "shop")
    assert thoughts(spool, file_id)[0].startswith("\ufffd fail")


def test_activity_comes_back_whole_and_no_longer_waits(spool, home):
    agent = ActiveAgent(spool, cap=7)
    agent.prompt("Tidy up")
    agent.plan(1, "grep", "pytest")
    agent.act("grep TODO", output="none")
    agent.summarise("Nothing is left", agent="helper")
    agent.turn("ended", agent="helper")
    agent.say("Removing the build")
    agent.update(agent.start("rm -r build"), "asking")
    before, [row], lines = run_json("show", "job"), run_json("ls"), path_of(spool).read_bytes()
    run("export", "job", "-o", "job.json")
    shutil.rmtree(spool.root)
    assert "1 thought and 5 events" in run("import", "job.json")
    assert path_of(spool).read_bytes().startswith(lines)
    assert run_json("show", "job") == [*before[:-1], before[-1] | {"state": "unknown"}]
    assert (row["status"], run_json("ls")) == ("waiting", [row | {"status": "done", "need": None}])


def test_a_chain_that_was_live_a_moment_ago_is_not_once_imported(agent, spool):
    agent.step(1)
    exported = run("export", "job", "--format", "json").encode()
    shutil.rmtree(spool.root)
    for data in (exported, b'{"thoughts": [{"thought": "a", "next_thought_needed": true}]}'):
        run("import", "-", input=data)
    assert [row["status"] for row in run_json("ls")] == ["done", "done"]
    assert agent.step(2).history_length == 2
    assert run_json("ls")[0]["status"] == "live"


def test_a_big_session_goes_out_without_a_copy_of_it(agent, spool, home):
    agent.chain(*(f"{number} 😀 " + "x" * 20_000 for number in range(200)))
    size = path_of(spool).stat().st_size
    tracemalloc.start()
    try:
        write_file(Document(SessionFile(str(path_of(spool)), "job")), "json", home / "job.json")
        exporting = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert exporting < size / 2


def test_a_saved_history_reply_gets_its_tree_back(serve, spool):
    server = serve()
    for call in (step(1), step(2, branch_id="b"), step(3, revises_thought=1)):
        server.ok(STEPS, call | {"session_id": "job"})
    result = server.call("get_thinking_history", {"session_id": "job"})
    fields = ("thought", "created_at", "chain", "parent", "revises", "branch_id")
    original = [[entry.get(field) for field in fields] for entry in run_json("show", "job")]
    for saved in (texts(result)[0], json.dumps(result)):
        copy = run("import", "-", input=saved.encode()).split()[-1]
        assert [[entry.get(field) for field in fields] for entry in run_json("show", copy)] == original


BAD_EXPORT = EXPORT.replace('"thought_number": 2', '"thought_number": "two"')
SECOND_RECORD = EXPORT.splitlines().index("    {", 5) + 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "line 1: there are no thoughts"),
        ("# Notes", "line 1: not valid JSON"),
        ("[1]", "line 1: this is not a JSON export"),
        ("[" * 5000, "line 1: not valid JSON"),
        (LINES[0] + "\n" + LINES[1][:-3] + "\n" + LINES[2], "line 3: not valid JSON"),
        (LINES[0] + LINES[0], "line 2: seq 1 is out of order"),
        (LINES[0] + LINES[1].replace('"sample"', '"other"'), "line 2: this record is from another session"),
        (LINES[0].replace('"v":1', '"v":3'), "newer release"),
        (LINES[0].encode() + LINES[1].encode().replace(b"gateway", b"\xe9"), "line 2: .*UTF-8"),
        (EXPORT.replace("    {", "    7, {", 1), "line 5: not a thinktui record"),
        (LINES[0].encode() + b"\xff", "line 2: the text is neither"),
        (BAD_EXPORT, f"line {SECOND_RECORD}: .*thought_number"),
        (EXPORT.replace('"version": 1', '"version": 2'), "export version 2"),
        ('{"thoughts": [\n{"thought": "a"},\n{"thought_number": 2}]}', "line 3: thought is required"),
    ],
    ids=range(14),
)
def test_a_bad_file_is_explained_and_changes_nothing(spool, data, message):
    with pytest.raises(BadFile, match=message):
        import_file(LocalMachine(spool.root), BytesIO(data if isinstance(data, bytes) else data.encode()), "shop")
    assert files_of(spool) == {}


def test_the_command_names_the_file(agent, spool, home):
    agent.step()
    (home / "bad.json").write_text("{")
    assert "bad.json: line 1" in run("import", "bad.json", status=1)
    assert "missing.json" in run("import", "missing.json", status=2)
    assert thoughts(spool) == ["thought 1"]
