"""A far end that misbehaves ends its own link, with a message, and harms nothing here."""

import base64
import json
import sys
import time
import zlib
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import run_here, run_json
from thinktui.core.storage.spool import Spool
from thinktui.machines.link import mirror_writer
from thinktui.machines.link.messages import FromFar, Greeting, Misbehaved, Piece, kinds_from_near
from thinktui.machines.link.mirror_writer import MirrorWriter
from thinktui.machines.link.parser import Parser, arguments_in
from thinktui.machines.mirror import Mirror

NAME = "job-0123456789abcd"


def piece(name=NAME, data=b"{}\n", **more):
    deflated = base64.b64encode(zlib.compress(data)).decode()
    return {"kind": "piece", "name": name, "offset": 0, "deflated": deflated, "modified": 1e9, "is_last": True} | more


def line(message):
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def greeting(**more):
    return line({"kind": "thinktui-link", "version": "9", "now": time.time(), "can": kinds_from_near()} | more)


# What is sent after the greeting, again and again, and on which stream.
MISDEEDS = {
    "junk": (b"\xff\x1b[2J junk\n", 1, "what is not understood"),
    "endless line": (b"x" * 65536, 1, "a line of over 8 MB"),
    "path": (line(piece("../../config")), 1, "what is not understood"),
    "removal": (line({"kind": "removed", "name": f"../../../sessions/{NAME}"}), 1, "what is not understood"),
    "bomb": (line(piece(data=bytes(50_000_000))), 1, "too large"),
    "hole": (line(piece(offset=2**39)), 1, "out of order"),
    "flood": (line({"kind": "stands", "id": NAME, "facts": None}) * 1000, 1, "floods"),
    "flood of complaints": (b"x" * 65536, 2, "floods"),
    "order": (line({"kind": "clear", "ids": [NAME], "by": "monitor"}), 1, "what is not understood"),
}


def test_each_misdeed_ends_its_own_link_and_no_other(far, make_far, spool, home):
    far.agent.step()
    far.add()
    script = "import os, sys; os.write(1, sys.argv[1].encode()); data = open(sys.argv[2], 'rb').read()\n"
    script += "while True: os.write(int(sys.argv[3]), data)"
    with spool.config.open("a") as config:
        for number, (data, stream, _) in enumerate(MISDEEDS.values()):
            (path := make_far(f"bad{number}").folder / "data").write_bytes(data)
            command = [sys.executable, "-c", script, f"Last login: today{greeting().decode()}", str(path), str(stream)]
            config.write(f"\n[machines.bad{number}]\ncommand = {json.dumps(command)}\n")
    outside = {
        path: path.read_bytes() for path in home.rglob("*") if path.is_file() and spool.mirrors not in path.parents
    }
    good, *bad = run_json("machine", "ls")
    for (misdeed, (_, _, cause)), row in zip(MISDEEDS.items(), bad, strict=True):
        assert cause in row["cause"], misdeed
    assert good["is_up"] and [row["status"] for row in run_json("ls")] == ["live"]
    assert outside == {
        path: path.read_bytes() for path in home.rglob("*") if path.is_file() and spool.mirrors not in path.parents
    }


def test_a_release_that_cannot_follow_is_told_to_upgrade(make_far):
    script = f"import os, sys; os.write(1, {greeting(can=['hold'], later=1)!r}); sys.stdin.read()"
    assert "its thinktui 9 has no `follow`, so upgrade it" in make_far("old").add(sys.executable, "-c", script)
    assert "unreachable" in run_here("machine", "ls")


def writer_in(folder):
    mirror = Mirror(Spool(folder), "box")
    mirror.root.mkdir(parents=True)
    writer = MirrorWriter(mirror)
    writer.take_stock()
    writer.begin(Greeting("9", time.time(), []))
    return mirror, writer


@pytest.mark.parametrize("is_last", [True, False])
@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"LARGEST_FILE": 99}, "a session of over"),
        ({"MOST_BYTES": 500, "_SLACK_BYTES": 0}, "GB of sessions"),
        ({"MOST_FILES": 5, "_SLACK_FILES": 0}, "over 5 sessions"),
    ],
)
def test_the_disk_that_it_can_fill_has_a_limit(tmp_path, monkeypatch, limits, cause, is_last):
    mirror, writer = writer_in(tmp_path / "near")
    for name, value in limits.items():
        monkeypatch.setattr(mirror_writer, name, value)
    with pytest.raises(Misbehaved, match=cause):
        for number in range(2, 9):
            writer.take(Piece(f"{NAME}-{number}", 0, zlib.compress(bytes(100)), 1e9, is_last))
    assert sum(path.stat().st_size for path in mirror.root.glob("*/job-*")) <= 500


def test_a_request_that_is_nested_too_deeply_is_refused():
    with pytest.raises(Misbehaved, match="nested"):
        arguments_in('{"edits": [' * 100 + "]}" * 100)


_VALUES = st.sampled_from([None, True, -1, 0, 3, 2**35, 1e308, "", "..", f"{NAME}\n", f"{NAME}@1@a", NAME, "/", [], {}])
_MESSAGES = [
    piece(),
    piece(offset=3, is_last=False),
    {"kind": "pong", "sent_at": 1e9, "now": 1e9},
    {"kind": "removed", "name": NAME, "moved_to": f"{NAME}-2"},
    {"kind": "stands", "id": NAME, "facts": {"is_running": True, "hold": {"until": 1e308, "call": "x"}}},
    {"kind": "summary", "is_whole": True, "left_out": 0, "servers": []},
]
_CHANGED = st.sampled_from(_MESSAGES).flatmap(
    lambda message: st.dictionaries(st.sampled_from(list(message)), _VALUES, max_size=1).map(message.__or__)
)


@settings(max_examples=100)
@given(st.lists(_CHANGED, max_size=8), st.integers(1, 300))
def test_whatever_it_sends_stays_in_its_mirror(tmp_path_factory, messages, chunk_size):
    folder = tmp_path_factory.mktemp("near")
    mirror, writer = writer_in(folder)
    parser, data = Parser(msgspec.json.Decoder(FromFar)), b"".join(map(line, messages))
    with suppress(Misbehaved):
        for start in range(0, len(data), chunk_size):
            for message in parser.feed(data[start : start + chunk_size]):
                writer.take(message)
    writer.save()
    assert all(mirror.root in path.parents for path in folder.rglob("*") if path.is_file())
    assert Mirror(Spool(folder), "box").saved_state() == writer.state
