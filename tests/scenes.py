"""Fixed spools and key presses, for the snapshot tests and for `make screenshots`."""

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from tests.ui.support import User
from thinktui.core.model.entries import Author, decode_line
from thinktui.core.model.identity import Caller, file_id_of
from thinktui.core.recording import talkback
from thinktui.core.recording.recorder import Recorder
from thinktui.core.storage import trash
from thinktui.core.storage.holds import Hold
from thinktui.demo.stories import CHECKOUT, NOTES, QUEUE, STEPS, Call, Story
from thinktui.ui.app import ThinktuiApp
from thinktui_server.tools import Tools

# Far ahead, so that neither a hold nor the trash expires by the real clock.
NOW = datetime(2100, 1, 15, 14, 3, tzinfo=UTC)


def _chain(client, project, *texts, total=None):
    total = total or len(texts)
    counters = ({"thought_number": n, "total_thoughts": total, "next_thought_needed": n < total} for n in range(1, 999))
    return Story(client, project, "main", 0, 0, [Call(STEPS, {"thought": t, **next(counters)}) for t in texts])


PLAIN = _chain(
    "claude-code",
    "warehouse",
    "Why does the nightly build time out?\n\nIt has hit the 60-minute limit on four of the last five nights, and took "
    "about 35 minutes before that. Nothing in the pipeline's own definition changed that week, so the cause is in the "
    "code, the data or the runners. I will compare a slow night with a fast one, stage by stage, before guessing.",
    "The stage timings narrow it down:\n- checkout and install: 4 minutes on both nights\n- unit tests: 9 minutes on "
    "both\n- `rebuild_search_index`: 18 minutes on the fast night, and still running at 45 on the slow one\n\nSo the "
    "runners are not slower in general. One stage has changed.",
    "That stage reads the whole product table in pages of 1,000, using `OFFSET`. The table passed two million rows "
    "when the new supplier's catalogue was loaded. Each page makes the database skip every row before it, so the "
    "total work grows with the square of the table: 1.6 times the rows is about 2.5 times the time, which fits.",
    "Paging by key would make each page cost the same: `WHERE id > :last ORDER BY id LIMIT 1000`. The one risk is "
    "that the present query sorts by name, and something downstream might rely on that. The indexer hashes documents "
    "into shards, and nothing else reads its output, so the order does not matter.",
    "**Conclusion:** switch the rebuild to paging by key.\n\nOn a copy of last night's data it takes 6 minutes, and "
    "the index is byte for byte the same. I will also make the stage print its rows per second, so that the next "
    "slowdown shows up in the log well before it reaches the limit.",
)
CHINESE = _chain(
    "gemini",
    "商城",
    "订单在高峰期支付失败，先确认影响范围。\n"
    "1. 每秒超过两百个请求时，约百分之四的订单超时\n2. 低峰期没有任何失败\n3. 问题从周二发布之后开始",
    "查看监控发现 `db_pool_in_use` 在故障期间一直是满的，而且之后也没有回落。"
    "这说明连接被借出后没有归还，而不是数据库本身变慢。",
    "原因在重试逻辑：每次重试都会申请一个新连接，但只归还最后一个。"
    "修复方法是在 `finally` 中释放连接，并补充一个回归测试，用大小为二的连接池来复现。",
    total=4,
)
LOOP = _chain("opencode", "docs-site", "Fix the broken link check.", *["Let me run the checker again."] * 38, total=60)


def write_story(spool, story, *, ended, calls=None):
    """Record a story as if its last call came `ended` seconds before `NOW`. Returns the session's id."""
    caller = Caller(story.project, "scene", Author(story.client, git_branch=story.git_branch))
    tools = Tools(Recorder(spool))
    for call in story.calls[:calls]:
        tools.call(*call, caller)
    written = file_id_of(caller.key(story.calls[0].arguments.get("session_id", "default")))
    _retime(spool, written, ended)
    return written


def _retime(spool, written, ended):
    path = Path(spool.sessions.path(written))
    records = [decode_line(line) for line in path.read_bytes().splitlines()]
    times = [NOW - timedelta(seconds=ended + 9 * left) for left in reversed(range(len(records)))]
    lines = (msgspec.json.encode(msgspec.structs.replace(r, created_at=t)) for r, t in zip(records, times, strict=True))
    path.write_bytes(b"\n".join(lines) + b"\n")
    os.utime(path, (times[-1].timestamp(),) * 2)


def busy(spool, calls=7):
    write_story(spool, LOOP, ended=80)
    write_story(spool, PLAIN, ended=1500)
    write_story(spool, NOTES, ended=25)
    write_story(spool, QUEUE, ended=7, calls=4)
    return write_story(spool, CHECKOUT, ended=2, calls=calls)


def talking(spool):
    written = busy(spool, calls=2)
    talkback.send_reply(spool, written, "The gateway was fine on Tuesday. Look at our connection pool first.")
    talkback.deliver(Recorder(spool).writer, written, Author("claude-code"))
    write_story(spool, CHECKOUT._replace(beats=CHECKOUT.calls[2:3]), ended=5)
    (spool.holds / written).write_bytes(msgspec.json.encode(Hold(until=NOW.timestamp() + 40)))


def trashed(spool):
    item = trash.Trashed(busy(spool), int(NOW.timestamp() - 1) * 10**6, "agent-claude-code")
    os.rename(spool.sessions.path(item.file_id), spool.trash.path(item.id))


class Scene(NamedTuple):
    prepare: Callable
    size: tuple[int, int]
    keys: tuple[str, ...] = ()
    shows: str = "Step"
    theme: str = "thinktui-dark"

    def app(self, spool):
        spool.create()
        spool.config.write_text(f'theme = "{self.theme}"\n')
        self.prepare(spool)
        return ThinktuiApp(spool, clock=NOW.timestamp)

    async def play(self, pilot):
        await pilot.press(*self.keys)
        await User(pilot).sees(self.shows)
        for box in pilot.app.screen.query("Input"):
            box.cursor_blink = False
        await pilot.pause()


SCENES = {
    "monitor": Scene(busy, (124, 34)),
    "feed": Scene(busy, (124, 32), ("a",), "All sessions"),
    "revision": Scene(lambda spool: busy(spool, calls=6), (124, 32), shows="Changes from"),
    "search": Scene(busy, (124, 28), ("/", *"pool"), "hit 1 of 4 "),
    "talk-back": Scene(talking, (124, 28), shows="held 40s"),
    "light": Scene(lambda spool: write_story(spool, PLAIN, ended=30), (160, 45), theme="thinktui-light"),
    "small": Scene(busy, (80, 24)),
    "chinese": Scene(lambda spool: write_story(spool, CHINESE, ended=3), (80, 24)),
    "empty": Scene(lambda spool: None, (80, 24), shows="No thoughts yet"),
    "help": Scene(busy, (124, 40), ("?",), "Page down"),
    "trash": Scene(trashed, (80, 24), ("t",), "(agent)"),
}
