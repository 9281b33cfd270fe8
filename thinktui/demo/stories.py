"""What the scripted agents say."""

from typing import Any, NamedTuple

STEPS = "sequentialthinking_tools"


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Story(NamedTuple):
    client: str
    project: str
    git_branch: str
    starts_after: float
    pace: float
    calls: list[Call]


def _step(number: int, total: int, thought: str, **more: Any) -> Call:
    counters = {"thought_number": number, "total_thoughts": total, "next_thought_needed": number < total}
    return Call(STEPS, {"thought": thought, **counters, **more})


def _in_session(name: str, calls: list[Call]) -> list[Call]:
    return [Call(tool, arguments | {"session_id": name}) for tool, arguments in calls]


def _note(thought: str, how_hard: str = "hard") -> Call:
    return Call("think", {"thought": thought, "how_hard": how_hard})


_CHECKOUT = [
    _step(
        1,
        6,
        "Orders fail at payment, but only under load. About 4% of checkouts time out above 200 requests a second, "
        "and none below. It began with Tuesday's release.",
    ),
    _step(2, 6, "The timeouts come from the payment gateway, which rate limits us once traffic peaks."),
    _step(
        3,
        8,
        "Another suspect: `db_pool_in_use` climbs to 20 of 20 during the failures, and never comes back down.",
        branch_id="pool",
        branch_from_thought=1,
    ),
    _step(
        4,
        8,
        "Tuesday also bumped the DNS resolver. Lookups take 2 ms at the 99th percentile, so this is a dead end.",
        branch_id="dns",
        branch_from_thought=1,
    ),
    _step(
        5,
        8,
        "Found the leak. `with_retry()` takes a connection for each attempt, but returns only the last one.",
        branch_id="pool",
    ),
    _step(
        6,
        8,
        "The timeouts come from our own connection pool, which runs dry once traffic peaks. The gateway sent no 429s.",
        is_revision=True,
        revises_thought=2,
    ),
    _step(
        7,
        8,
        "Reproduce it with a pool of two before changing anything, then fix the wrapper.",
        available_tools=["bash", "edit", "pytest"],
        recommended_tools=[
            {
                "tool_name": "bash",
                "confidence": 0.9,
                "priority": 1,
                "rationale": "runs the load test",
                "suggested_inputs": {"command": "POOL_SIZE=2 make load-test"},
                "alternatives": ["pytest"],
            },
            {"tool_name": "edit", "confidence": 0.7, "priority": 2, "rationale": "releases in a `finally`"},
        ],
        remaining_steps=["Fix the wrapper", "Add a regression test"],
    ),
    _step(
        8,
        8,
        "**Fixed.** The wrapper now returns its connection after every attempt.\n\n"
        "- With a pool of two it failed on the third retry, and now passes\n"
        "- Ten minutes at 400 requests a second: no timeouts\n"
        "- Added `test_retry_returns_every_connection`",
    ),
]

_TOOLS = ["read_file", "sql_query", "run_benchmark"]


def _plan(tool: str, confidence: float, rationale: str) -> dict[str, Any]:
    recommended = [{"tool_name": tool, "confidence": confidence, "rationale": rationale, "priority": 1}]
    return {"available_tools": _TOOLS, "recommended_tools": recommended}


_MEASURE = "Measure before choosing: how many invoices does the busiest hour really send?"
_QUEUE = [
    _step(
        1,
        5,
        "Pick a queue for invoice emails. Each must go out once, survive a restart, and retry for a day.",
        **_plan("read_file", 0.95, "shows how emails are sent today"),
        remaining_steps=["Measure the load", "Compare the options", "Decide"],
    ),
    _step(2, 5, _MEASURE, **_plan("query_sql", 0.8, "counts invoices by hour")),
    _step(2, 5, _MEASURE, **_plan("sql_query", 0.8, "counts invoices by hour")),
    _step(
        3,
        5,
        "The peak is 9,000 an hour, under three a second. The options:\n"
        "1. A Postgres table with `SKIP LOCKED`: nothing new to run\n"
        "2. Redis streams: fast, but outside the invoice's transaction\n"
        "3. A hosted queue: one more bill and one more outage",
    ),
    _step(4, 5, "Try the table at 100 times the peak.", **_plan("run_benchmark", 0.85, "checks for lock contention")),
    _step(5, 5, "Use the Postgres table. It took 1,400 jobs a second, and a job commits together with its invoice."),
]
ROLLOUT = (
    "Roll the queue out one region at a time. Press r to reply to a step, or h to hold me while you read.",
    "Create the `email_jobs` table, with an index on `run_at`.",
    "Write to both the old sender and the new queue, and compare the counts.",
    "The counts match. Start one worker, and watch for duplicate emails.",
    "No duplicates. Turn off the old sender in this region.",
    "This region is done, with nothing waiting longer than two seconds.",
)

CHECKOUT = Story("claude-code", "shop-api", "fix/checkout-timeouts", 0, 2.6, _in_session("checkout-bug", _CHECKOUT))
QUEUE = Story("codex", "billing", "main", 3, 5, _QUEUE)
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
