"""Fixed spools and key presses, for the snapshot tests and for `make screenshots`."""

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from tests.ui.support import User
from thinktui import clients
from thinktui.core.model.entries import Action, Author, Prompt, ReasoningSummary, Said, TurnMark, decode_line, envelope
from thinktui.core.model.identity import Caller, file_id_of
from thinktui.core.recording.notebook import Notebook
from thinktui.core.storage import trash
from thinktui.core.storage.holds import Hold
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.writer import Writer
from thinktui.demo.stories import CHECKOUT, FLAKY, NOTES, QUEUE, STEPS, Call, Finishes, Hears, Runs, Story, Summarises
from thinktui.intake.lines import Workplace, line_of
from thinktui.machines.local import LocalMachine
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


class _Script:
    """Writes a story's beats as its server and its hooks would."""

    def __init__(self, spool, story):
        self._caller = Caller(story.project, "scene", Author(story.client, git_branch=story.git_branch))
        self._tools, self._writer = Tools(Notebook(spool)), Writer(spool)
        self._key = self._caller.key(
            story.calls[0].arguments.get("session_id", "default") if story.calls else "default"
        )
        self.file_id = file_id_of(self._key)

    def play(self, beat, *, to_its_end=True):
        match beat:
            case Hears():
                self._write(Prompt, thought=beat.text)
            case Summarises():
                self._write(ReasoningSummary, thought=beat.text)
            case Call():
                self._tools.call(*beat, self._caller)
            case Runs():
                self._run(beat, to_its_end)
            case Finishes():
                self._write(Said, thought=beat.text)
                self._write(TurnMark, state="ended")

    def _run(self, beat, to_its_end):
        call = {"tool_name": beat.tool, "tool_input": beat.arguments, "tool_use_id": os.urandom(4).hex()}
        ending = {"tool_response": beat.output, "duration_ms": beat.seconds * 1000}
        ending["error"] = f"Exit code {beat.exit_code}\n{beat.output}"
        names = ["PermissionRequest" if beat.asks_for else "PreToolUse"]
        for name in names + ["PostToolUse" + "Failure" * bool(beat.exit_code)] * to_its_end:
            [event] = clients.named("claude-code").hooks.events[name](call | ending)
            line = line_of(event, Workplace("/scene", "/scene"))
            types = msgspec.structs.fields(Action)
            fields = {f.name: msgspec.convert(line[f.name], f.type) for f in types if f.name in line and f.name != "by"}
            self._write(Action, call["tool_use_id"], **fields)

    def _write(self, kind, call_id=None, **fields):
        author = msgspec.structs.replace(self._caller.author, call_id=call_id)
        with self._writer.open(self.file_id) as session:
            session.append(kind(**envelope(session.shape.next_seq, self._key, author, 4000) | {"v": 2} | fields))


def write_story(spool, story, *, ended, until=None):
    """Record a story as if it had stopped `ended` seconds before `NOW`, at the beat that has the words `until`.

    A tool call that it stops at is left open. Returns the session's id.
    """
    script = _Script(spool, story)
    for beat in story.beats:
        is_last = until is not None and until in repr(beat)
        script.play(beat, to_its_end=not is_last)
        if is_last:
            break
    _retime(spool, script.file_id, ended)
    return script.file_id


def thoughts_of(story):
    """The story as it is recorded without hooks."""
    return story._replace(beats=story.calls)


def _retime(spool, written, ended):
    path = Path(spool.sessions.path(written))
    records = [decode_line(line) for line in path.read_bytes().splitlines()]
    times = [NOW - timedelta(seconds=ended + 4 * left) for left in reversed(range(len(records)))]
    lines = (msgspec.json.encode(msgspec.structs.replace(r, created_at=t)) for r, t in zip(records, times, strict=True))
    path.write_bytes(b"\n".join(lines) + b"\n")
    os.utime(path, (times[-1].timestamp(),) * 2)


def _finished(client, project, task, last_words):
    return Story(client, project, "main", 0, 0, [Hears(task), Finishes(last_words)])


def busy(spool, until="**Fixed.**"):
    write_story(spool, _finished("codex", "shop-api", "Upgrade Django to 6.1", "It is upgraded."), ended=70_000)
    write_story(spool, _finished("gemini", "handbook", "Translate the guide", "Twelve pages are done."), ended=9000)
    write_story(spool, LOOP, ended=80)
    write_story(spool, PLAIN, ended=1500)
    write_story(spool, NOTES, ended=140)
    write_story(spool, QUEUE, ended=7, until="100 times the peak")
    write_story(spool, FLAKY, ended=42, until="rm -r build")
    return write_story(spool, CHECKOUT, ended=2, until=until)


def holding(spool):
    written = busy(spool, until="exit_code=2")
    call = list(read_session(spool.sessions.path(written)).entries.values())[-1].thought
    (spool.holds / written).write_bytes(msgspec.json.encode(Hold(until=NOW.timestamp() + 40, call=call)))


def trashed(spool):
    item = trash.Trashed(busy(spool), int(NOW.timestamp() - 1) * 10**6, "agent-claude-code")
    os.rename(spool.sessions.path(item.file_id), spool.trash.path(item.id))


class Scene(NamedTuple):
    prepare: Callable
    size: tuple[int, int]
    keys: tuple[str, ...] = ()
    shows: str = "? Help"
    theme: str = "thinktui-dark"

    def app(self, spool):
        spool.create()
        spool.config.write_text(f'theme = "{self.theme}"\n')
        self.prepare(spool)
        return ThinktuiApp(LocalMachine(spool.root), clock=NOW.timestamp)

    async def play(self, pilot):
        user = User(pilot)
        await user.until(lambda: pilot.app.has_painted and not pilot.app.monitor.sessions.is_behind)
        await user.press(*self.keys)
        await user.sees(self.shows)
        monitors = [screen.monitor for screen in pilot.app.screen_stack if hasattr(screen, "monitor")]
        await user.until(lambda: not any(m.sessions.is_behind or (m.results and m.results.searching) for m in monitors))
        await pilot.pause()


# The waiting agent is at the top of the list, and the loop comes between it and this one.
_TO_CHECKOUT = ("]", "]")
_WORDS = tuple("Not against production. Use the staging pool.")

SCENES = {
    "monitor": Scene(partial(busy, until="' 429 '"), (124, 47), _TO_CHECKOUT, "revises 2"),
    "outline": Scene(busy, (124, 26), (*_TO_CHECKOUT, "z"), "holds the conclusion"),
    "changes": Scene(busy, (124, 32), (*_TO_CHECKOUT, "d", *"jjjjjjjj"), "Changes of turn 2"),
    "waiting": Scene(busy, (124, 28), shows="waiting for you"),
    "feed": Scene(busy, (124, 32), ("a", "z"), "All sessions"),
    "branches": Scene(busy, (124, 28), (*_TO_CHECKOUT, "o", "="), "Found the leak"),
    "search": Scene(busy, (124, 28), ("/", *"pool"), "hit 1 of "),
    "talk-back": Scene(holding, (124, 36), ("]", "r", *_WORDS), "held 40s"),
    "light": Scene(partial(write_story, story=PLAIN, ended=30), (124, 36), theme="thinktui-light"),
    "small": Scene(partial(busy, until="shop/retry.py"), (80, 24), _TO_CHECKOUT, "1 of 6"),
    "narrow": Scene(busy, (60, 20)),
    "chinese": Scene(partial(write_story, story=CHINESE, ended=3), (80, 24)),
    "empty": Scene(lambda spool: None, (80, 24), shows="No thoughts yet"),
    "help": Scene(busy, (124, 48), ("?",), "Page down"),
    "trash": Scene(trashed, (80, 24), ("t",), "(agent)"),
}
