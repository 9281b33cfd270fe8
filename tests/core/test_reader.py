import json
import tracemalloc

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import SAMPLES, Agent, path_of, stored, thoughts
from thinktui.core.model.session import Session
from thinktui.core.storage.reader import Reader, read_session

NOISE = [
    b"\n",
    b"\r\n",
    b"{broken\n",
    b"\xff\xfe\n",
    b'{"v":2,"seq":3}\n',
    b'{"v":1,"kind":"vote"}\n',
    b"[" * 2000 + b"\n",
]
LINES = next((SAMPLES / "v1" / "sessions").glob("*.jsonl")).read_bytes().splitlines(keepends=True)


def state(session):
    return session.entries, session.queued, session.tree.branches, session.next_seq, session.skipped()


@settings(max_examples=60)
@given(st.data())
def test_reading_in_any_pieces_equals_reading_whole(tmp_path, data):
    noise = data.draw(st.lists(st.sampled_from([b"", *NOISE]), min_size=len(LINES), max_size=len(LINES)))
    content = b"\xef\xbb\xbf" + b"".join(line + extra for line, extra in zip(LINES, noise, strict=True))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(content)), max_size=30)))
    path = tmp_path / "session.jsonl"
    reader, seen = Reader(str(path), Session), []
    for cut in [*cuts, len(content)]:
        path.write_bytes(content[:cut])
        seen += reader.refresh()
    assert state(reader.session) == state(read_session(str(path)))
    assert [record.id for record in seen] == [json.loads(line)["id"] for line in LINES]


def test_only_a_newline_ends_a_line(agent, spool):
    agent.step(1, "a\u2028b\x85c\rd")
    path_of(spool).write_bytes(path_of(spool).read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert (thoughts(spool), stored(spool).skipped()) == (["a\u2028b\x85c\rd"], "")


def test_a_replacement_of_the_same_length_and_head_is_noticed(agent, spool):
    agent.chain("one", "two")
    path = path_of(spool)
    reader = Reader(str(path), Session)
    reader.refresh()
    path.write_bytes(path.read_bytes().replace(b'"two"', b'"TWO"'))
    reader.refresh()
    assert reader.session.entries[2].thought == "TWO"


def test_a_huge_line_is_skipped_without_being_held(agent, spool):
    agent.step(1)
    with path_of(spool).open("ab") as file:
        file.write(b"x" * 60_000_000 + b"\n")
    tracemalloc.start()
    Agent(spool).step(2)
    session = stored(spool)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(session.entries), session.skipped()) == (2, "1 damaged line skipped")
    assert peak < 25_000_000
