"""What the scripted agents say and do."""

from collections.abc import Sequence
from typing import Any, NamedTuple

STEPS = "sequentialthinking_tools"


class Hears(NamedTuple):
    """The user's prompt."""

    text: str


class Summarises(NamedTuple):
    """A summary of its reasoning, which goes to the client's transcript."""

    text: str


class Call(NamedTuple):
    """A call of one of our tools."""

    tool: str
    arguments: dict[str, Any]


class Runs(NamedTuple):
    """A call of any other tool. Nothing is really run."""

    tool: str
    arguments: dict[str, Any]
    output: str | dict[str, Any] = ""
    exit_code: int = 0
    seconds: float = 0.05
    """The duration that is reported."""
    asks_for: float = 0
    """How many seconds it first waits for permission."""


class Finishes(NamedTuple):
    """The last words of the turn."""

    text: str


Beat = Hears | Summarises | Call | Runs | Finishes


class Story(NamedTuple):
    client: str
    project: str
    git_branch: str
    starts_after: float
    pace: float
    """The seconds between thoughts."""
    beats: Sequence[Beat]
    for_ever: Sequence[Beat] = ()

    @property
    def has_hooks(self) -> bool:
        return isinstance(self.beats[0], Hears)

    @property
    def calls(self) -> list[Call]:
        return [beat for beat in self.beats if isinstance(beat, Call)]


def _step(number: int, total: int, thought: str, **more: Any) -> Call:
    counters = {"thought_number": number, "total_thoughts": total, "next_thought_needed": number < total}
    return Call(STEPS, {"thought": thought, **counters, **more})


def _in_session(name: str, beats: list[Beat]) -> list[Beat]:
    named = {"session_id": name}
    return [Call(beat.tool, beat.arguments | named) if isinstance(beat, Call) else beat for beat in beats]


def _shell(command: str, output: str = "", **more: Any) -> Runs:
    return Runs("Bash", {"command": command}, output, **more)


def _on_file(tool: str, path: str) -> Runs:
    return Runs(tool, {"file_path": path}, seconds=0.02)


def _edits(path: str, text: str, *changes: tuple[str, str]) -> list[Runs]:
    """One call for each change, with a result in the form that Claude Code gives."""
    calls = []
    for old, new in changes:
        calls.append(Runs("Edit", {"file_path": path, "old_string": old, "new_string": new}, {"originalFile": text}))
        text = text.replace(old, new)
    return calls


def _todos(done: int, *items: str) -> Runs:
    states = ["completed"] * done + ["in_progress"] + ["pending"] * len(items)
    return Runs(
        "TodoWrite", {"todos": [{"content": item, "status": state} for item, state in zip(items, states, strict=False)]}
    )


def _recommends(*tools: str) -> list[dict[str, str]]:
    return [{"tool_name": tool} for tool in tools]


def _note(thought: str, how_hard: str = "hard") -> Call:
    return Call("think", {"thought": thought, "how_hard": how_hard})


_RETRY = """\
import time

from shop.pool import PoolTimeout, pool


def with_retry(work, attempts=3):
    for attempt in range(attempts):
        connection = pool.take()
        try:
            result = work(connection)
        except TimeoutError:
            time.sleep(0.1 * attempt)
            continue
        pool.give_back(connection)
        return result
    raise PoolTimeout(f"gave up after {attempts} attempts")
"""
_RETRY_TEST = """\
def test_retry_returns_every_connection(pool, flaky_gateway):
    with_retry(flaky_gateway.charge)
    assert pool.in_use == 0
"""
_FIXES = _edits(
    "shop/retry.py",
    _RETRY,
    (
        "            continue\n        pool.give_back(connection)\n",
        "            continue\n        finally:\n            pool.give_back()\n",
    ),
    ("give_back()", "give_back(connection)"),
    ("0.1 * attempt", "0.1 * 2**attempt"),
)
_CHECKOUT: list[Beat] = [
    Hears("Where do we log slow checkouts?"),
    Runs("Grep", {"pattern": "slow_checkout"}, "shop/checkout.py:88"),
    _on_file("Read", "shop/checkout.py"),
    Finishes("In `logs/app.log`, from `shop/checkout.py`, for any that takes over two seconds."),
    Hears("Checkouts time out at busy times. Find out why, and fix it."),
    Summarises("The user has no theory yet, so I should start from what the log says and not from a guess."),
    _step(
        1,
        6,
        "Orders fail at payment, but only under load. Before I read any code, here is what the dashboards already "
        "say:\n\n"
        "1. About 4% of checkouts time out above 200 requests a second, and none do below that\n"
        "2. It began with Tuesday's release, which changed the retry wrapper and bumped the DNS resolver\n"
        "3. Every failed checkout takes almost exactly 30 seconds, so a limit is ending them and not slow work\n"
        "4. Restarting a worker cures it for about ten minutes\n\n"
        "The last point is the odd one. An overloaded service does not recover because *we* restart, so something "
        "may be used up on our side. Still, the payment gateway is the only outside call in a checkout, and it is "
        "cheap to rule out. I will search the log for its errors, and then read the checkout path from top to bottom.",
        recommended_tools=_recommends("Grep", "Read"),
    ),
    _shell("grep -c Timeout logs/app.log", "1841", seconds=0.1),
    *(_on_file("Read", f"shop/{name}.py") for name in ("checkout", "payments", "pool", "retry")),
    _step(
        2,
        6,
        "All 1,841 timeouts are raised while `charge()` is waiting, so they come from the payment gateway, which "
        "rate limits us once traffic peaks. If that is right, the fix is to slow our requests down.",
    ),
    _step(
        3,
        8,
        "Tuesday also bumped the DNS resolver, and a slow lookup would look just like a slow gateway. But lookups "
        "take 2 ms at the 99th percentile, and that does not rise with the load. This is a dead end.",
        branch_id="dns",
        branch_from_thought=2,
    ),
    _step(
        4,
        8,
        "The other suspect is on our side. `db_pool_in_use` climbs to 20 of 20 during the failures, and never comes "
        "back down. Found the leak, in `with_retry()`:\n\n"
        "- Each attempt takes a connection with `pool.take()`\n"
        "- An attempt that times out reaches `continue` before `give_back()`\n"
        "- So every retry loses one connection for good, until a restart\n\n"
        "That explains the 30 seconds too: it is the pool's own limit on waiting.",
        branch_id="pool",
        branch_from_thought=2,
    ),
    _step(
        5,
        8,
        "All 1,841 timeouts are raised while `charge()` is waiting, but they come from our own connection pool, "
        "which runs dry once traffic peaks. If that is right, the fix is to return every connection.",
        is_revision=True,
        revises_thought=2,
        branch_id="pool",
        recommended_tools=_recommends("Bash"),
    ),
    _shell("grep -c ' 429 ' logs/app.log", "0", seconds=0.1),
    _step(
        6,
        8,
        "The gateway sent no 429 at all, which settles it. I could raise the pool to 100 and be done in one line, "
        "but the leak would only take five times as long to drain it, and the next person would have a harder "
        "puzzle.\n\n"
        "I want to see it fail before I change anything:\n\n"
        "1. Run the load test with a pool of two, which should fail on the third retry\n"
        "2. Move `give_back()` into a `finally`, so that it runs however an attempt ends\n"
        "3. Add a test that counts the connections in use after a retry\n\n"
        "If the first run does *not* fail, then my reading of the wrapper is wrong, and I should go back to the log.",
        branch_id="pool",
        available_tools=["Bash", "Edit", "pytest"],
        recommended_tools=[
            {
                "tool_name": "Bash",
                "confidence": 0.9,
                "priority": 1,
                "rationale": "runs the load test",
                "suggested_inputs": {"command": "POOL_SIZE=2 make load-test"},
                "alternatives": ["pytest"],
            },
            {"tool_name": "Edit", "confidence": 0.7, "priority": 2, "rationale": "releases in a `finally`"},
        ],
        remaining_steps=["Fix the wrapper", "Add a regression test"],
    ),
    _shell(
        "POOL_SIZE=2 make load-test",
        "PoolTimeout: no connection after 30 s, on the third retry",
        exit_code=2,
        seconds=41,
    ),
    _FIXES[0],
    Runs("Write", {"file_path": "tests/test_pool.py", "content": _RETRY_TEST}, {"type": "create"}),
    _shell("pytest -q | tail -3", "FAILED tests/test_pool.py - TypeError\n2 failed, 56 passed in 3.1s", seconds=3.4),
    *_FIXES[1:],
    _shell("pytest -q | tail -3", "58 passed in 3.0s", seconds=3.3),
    Runs(
        "WebFetch", {"url": "https://example.com/docs/pooling"}, "Return a connection in a finally block.", seconds=0.8
    ),
    _shell("POOL_SIZE=2 make load-test", "240,000 checkouts, 0 timeouts\n6 passed in 37.92s", seconds=38),
    _step(
        7,
        7,
        "**Fixed.** The wrapper now returns its connection after every attempt, however that ends.\n\n"
        "| Load test, with a pool of two | Before | After |\n"
        "|---|---|---|\n"
        "| Checkouts | 3 | 240,000 |\n"
        "| Timeouts | All from the third retry on | None |\n\n"
        "Two things that I changed on the way:\n\n"
        "- The pause between attempts now doubles, since the first retry used to come with no pause at all\n"
        "- `test_retry_returns_every_connection` fails on the old wrapper, so this cannot come back unseen\n\n"
        "I left the pool at 20. It never held more than 6 connections at 400 requests a second.",
        branch_id="pool",
    ),
    Finishes("The retry wrapper leaked a connection on each attempt. It is fixed, and has a test. Shall I commit it?"),
]

_TOOLS = ["read_file", "sql_query", "run_benchmark"]


def _plan(tool: str, confidence: float, rationale: str) -> dict[str, Any]:
    recommended = [{"tool_name": tool, "confidence": confidence, "rationale": rationale, "priority": 1}]
    return {"available_tools": _TOOLS, "recommended_tools": recommended}


_MEASURE = "Measure before choosing: how many invoices does the busiest hour really send?"
_QUEUE: list[Beat] = [
    Hears("Pick a queue for the invoice emails, and roll it out."),
    _step(
        1,
        5,
        "Pick a queue for invoice emails. The request is short, so I should spell out what it has to do:\n\n"
        "1. Each email goes out **once**. A customer who gets two invoices may pay both.\n"
        "2. A queued email survives a restart, since we deploy several times a day\n"
        "3. A failed send is tried again for a day, because mail servers do go down overnight\n\n"
        "Speed is not on that list, and I should be wary of choosing for it. The hard part is the first point: if "
        "the invoice is saved in one system and the email is queued in another, a crash between the two either "
        "loses the email or sends it for an invoice that does not exist. I will look at how they are sent today.",
        **_plan("read_file", 0.95, "shows how emails are sent today"),
        remaining_steps=["Measure the load", "Compare the options", "Decide"],
    ),
    _on_file("read_file", "billing/mailer.py"),
    _step(2, 5, _MEASURE, **_plan("query_sql", 0.8, "counts invoices by hour")),
    _step(2, 5, _MEASURE, **_plan("sql_query", 0.8, "counts invoices by hour")),
    Runs("mcp__db__sql_query", {"query": "select max(sent) from invoices_by_hour"}, "9012", seconds=0.4),
    _step(
        3,
        5,
        "The peak is 9,000 an hour, under three a second. Any queue can do that, so the choice is about failure:\n\n"
        "1. **A Postgres table** with `SKIP LOCKED`. There is nothing new to run, and a job commits together with "
        "its invoice. The risk is lock contention, if workers poll too eagerly.\n"
        "2. **Redis streams.** They are fast, but outside the invoice's transaction, so we would need an outbox "
        "table anyway, and would then have both.\n"
        "3. **A hosted queue.** It has the same gap as Redis, and is one more bill and one more outage.\n\n"
        "The table wins unless it is too slow. That is a claim I can test in a minute, so I will not argue it.",
    ),
    _step(4, 5, "Try the table at 100 times the peak.", **_plan("run_benchmark", 0.85, "checks for lock contention")),
    _step(5, 5, "Use the Postgres table. It took 1,400 jobs a second, and a job commits together with its invoice."),
]
_REGION = (
    "Roll the queue out one region at a time, so that a mistake reaches few customers. Each has the same stages:\n\n"
    "1. Create the table\n2. Write to both senders, and compare\n3. Start a worker\n4. Stop the old sender\n\n"
    "Press r to reply, or h to hold my next call.",
    "Create the `email_jobs` table, with an index on `run_at`. It is a new table, so the migration locks nothing that "
    "is in use, and it can run in the middle of the day. To undo it, I would only have to drop it.",
    "Write to both the old sender and the new queue, with no worker running yet. If the two counts differ after a few "
    "minutes, then some path that creates invoices goes round the new code, and I have to find it first.",
    "The counts match, so every invoice reaches the queue. Start one worker. It marks as sent whatever the old sender "
    "has already handled, so what to watch for now is a duplicate email.",
    "No duplicates. Turn off the old sender in this region, but leave its code in place until every region is done. "
    "If anything goes wrong, switching it back on takes one flag.",
    "This region is done, with nothing waiting longer than two seconds. Nothing here changes the plan for the next.",
)
_COMMANDS = ("make next-region", "make migrate", "make compare-counts", "make start-worker", "make stop-sender")
_ROLLOUT: list[Beat] = []
for _number, _thought in enumerate(_REGION, 1):
    _ROLLOUT.append(_step(_number, len(_REGION), _thought))
    _ROLLOUT += [_shell(command, "ok", seconds=2) for command in _COMMANDS[_number - 1 : _number]]

_FAILS = _shell(
    "pytest -k retry 2>&1 | tail -2",
    "FAILED tests/test_retry.py::test_backs_off - expected 3 calls, got 2\n1 failed, 3 passed in 3.0s",
    seconds=3.2,
)
_TRIES = _edits(
    "tests/test_retry.py",
    "def test_backs_off(client):\n    client.send(retries=3)\n    time.sleep(0.2)\n    assert client.calls == 3\n",
    ("time.sleep(0.2)", "time.sleep(0.5)"),
    ("time.sleep(0.5)", "time.sleep(1.0)"),
    ("time.sleep(1.0)", "client.wait_until_idle()"),
)
_TASKS = ("Reproduce the failure", "Remove the race from the test", "Run it twenty times")
# This agent never calls a thinking tool.
_FLAKY: list[Beat] = [
    Hears("Fix the flaky retry test"),
    Summarises(
        "It fails one run in five, which points at timing. The test sleeps for a fixed time and then counts the "
        "calls, so on a slow machine the last retry may not have happened yet. I should see it fail before I touch it."
    ),
    _todos(0, *_TASKS),
    _FAILS,
    _todos(1, *_TASKS),
    *(beat for attempt in _TRIES for beat in (attempt, _FAILS)),
    Summarises(
        "Three different edits gave exactly the same failure, down to the count. Even a wrong fix should have changed "
        "something. So the file that I am editing may not be the one that runs, and a stale build would do that."
    ),
    _shell("rm -r build", asks_for=40),
    _todos(2, *_TASKS),
    _shell("pytest -k retry --count 20", "80 passed in 41.2s", seconds=41.5),
    _todos(3, *_TASKS),
    Finishes("An old copy in build/ was shadowing the package. The test now passes every time."),
]

CHECKOUT = Story("claude-code", "shop-api", "fix/checkout-timeouts", 0, 4.5, _in_session("checkout-bug", _CHECKOUT))
# It works on for ever, so that there is always someone to talk to.
QUEUE = Story("codex", "billing", "main", 3, 7, _QUEUE, _ROLLOUT)
FLAKY = Story("claude-code", "mobile-app", "main", 20, 3, _FLAKY)
NOTES = Story(
    "cursor",
    "dotfiles",
    "main",
    6,
    6,
    [
        _note("Rename the config keys to snake_case. Check who reads them first."),
        _note("Three scripts read `fontSize`. A plain rename would break them silently.", "harder"),
        _note("Read both spellings for one release, and warn on the old one. Nothing breaks on upgrade.", "ultra"),
        _note("All twelve keys are renamed, and the old names still load."),
    ],
)
STORIES = (CHECKOUT, QUEUE, NOTES, FLAKY)
