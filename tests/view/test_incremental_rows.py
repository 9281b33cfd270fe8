"""Rows that are kept up to date entry by entry must be the rows that a fresh start would give."""

import random
import sys
from copy import deepcopy
from datetime import timedelta

import pytest

from tests.view.support import Scribe, picture
from thinktui.view.outline import Outline
from thinktui.view.rows import TreeRows, build_rows, entry_key
from thinktui.view.tree_view import TreeView


def write_something(scribe, chance, weights):
    session = scribe.session
    agent = chance.choice([None] * 8 + ["helper", "other"])
    latest = session.tree.latest_of(agent)
    following = latest.nodes[-1].number + 1 if latest else 1
    match chance.choices(list(weights), list(weights.values()))[0]:
        case "step":
            scribe.step(chance.choice([following] * 6 + [1, 2, 3]), agent=agent, goes_on=chance.random() < 0.85)
        case "branch":
            origin = chance.choice([None, chance.randint(1, following)])
            scribe.step(following, agent=agent, branch_id=chance.choice("abcdefg"), branch_from_thought=origin)
        case "revision":
            scribe.step(following, agent=agent, revises_thought=chance.randint(1, following))
        case "repeat":
            for _ in range(chance.randint(1, 5)):
                scribe.step(chance.choice([1, following]), "again") if latest else scribe.note("again")
        case "note":
            scribe.note(f"note {session.next_seq}", agent)
        case "prompt":
            scribe.prompt()
        case "words":
            scribe.say(agent=agent, seconds_ago=chance.choice([0, 2, 5]))
        case "actions":
            for _ in range(chance.randint(1, 6)):
                scribe.act(chance.choice("xy"), chance.choice(["ok"] * 5 + ["running", "running", "failed"]), agent)
        case "end" if calls := session.activity.calls.open():
            scribe.end(chance.choice(calls).action, chance.choice(["ok", "failed"]))
        case "reply" if session.entries:
            scribe.reply(chance.choice(list(session.entries)))
        case "delivery" if session.queued:
            scribe.deliver(chance.choice(list(session.queued)))
        case "wait":
            scribe.now += timedelta(minutes=11)


def rebuilt(tree):
    return list(TreeRows("job", Outline(tree.session, deepcopy(tree.folds))))


KINDS = "step branch revision repeat note prompt words actions end reply delivery wait"


@pytest.mark.parametrize("seed", range(25))
def test_rows_kept_up_to_date_equal_rows_rebuilt(seed):
    chance = random.Random(seed)
    weights = {kind: chance.choice([0, 1, 1, 5]) for kind in KINDS.split()} | {"step": 3}
    scribe = Scribe(keep=chance.choice([2, 8, 20, 1000]), keep_activity=chance.choice([3, 15, 40, 4000]))
    tree = TreeView("job", scribe.session, only_standing=seed % 4 == 0, show_activity=seed % 7 > 0)
    outline = tree.rows.outline
    for _ in range(70):
        for _ in range(chance.choice([1, 1, 1, 4])):
            write_something(scribe, chance, weights)
        tree.only_standing ^= chance.random() < 0.05
        tree.show_activity ^= chance.random() < 0.05
        if chance.random() < 0.6 or not tree.rows:
            tree.show_newest()
        else:
            tree.move_to(chance.randrange(len(tree.rows)))
            above = [(row.key, row.graph.above) for row in tree.rows[: tree.cursor + 1]]
            tree.take_in_arrivals()
            assert [(row.key, row.graph.above) for row in tree.rows[: tree.cursor + 1]][-100:] == above[-100:]
            picture(tree.rows)
            chance.choice([tree.rebuild, tree.toggle_fold])()
        rows = list(tree.rows)
        assert rows == rebuilt(tree)
        assert [tree.index_of(row.key) for row in rows] == list(range(len(rows)))
    assert tree.rows.outline is outline, "it was built afresh, which proves nothing"
    kept = list(scribe.session.entries)
    assert sorted(row.entry.seq for row in build_rows("job", scribe.session) if not row.heading) == kept
    for seq in chance.sample(kept, min(len(kept), 10)):
        assert tree.reveal(seq)
        assert (tree.selected.key, tree.selected.entry.seq, tree.selected.actions) == (entry_key(seq), seq, None)
        assert list(tree.rows) == rebuilt(tree)


def test_what_followed_a_prompt_joins_the_open_chain_when_the_prompt_is_dropped():
    scribe = Scribe(keep_activity=1)
    scribe.step(1)
    scribe.prompt()
    for number in range(20):
        scribe.note(f"note {number}")
    tree = TreeView("job", scribe.session)
    scribe.prompt()
    tree.show_newest()
    assert list(tree.rows) == rebuilt(tree)


def test_a_folded_branch_keeps_a_row_when_its_first_step_is_dropped():
    scribe = Scribe(keep=3)
    for number in (2, 3, 4):
        for _ in range(20):
            scribe.act()
        scribe.step(number, branch_id="a")
    tree = TreeView("job", scribe.session)
    tree.toggle_fold()
    scribe.step(5)
    tree.show_newest()
    assert [row.folded_steps for row in tree.rows if row.folded_steps] == [2]


@pytest.mark.parametrize("seed", range(4))
def test_lanes_kept_up_to_date_at_the_cap_equal_lanes_rebuilt(seed):
    chance, scribe = random.Random(seed), Scribe(keep=25)
    tree = TreeView("job", scribe.session)
    for number in range(2, 120):
        scribe.step(number, branch_id=f"b{(number + chance.randrange(8)) // 4}", branch_from_thought=number - 2)
        tree.show_newest()
        assert list(tree.rows) == rebuilt(tree)


def test_more_than_the_session_remembers_is_built_afresh():
    scribe = Scribe(keep=5)
    tree = TreeView("job", scribe.session)
    for burst in (3, 1100):
        for number in range(burst):
            scribe.step(number + 2)
        tree.show_newest()
        assert list(tree.rows) == rebuilt(tree)


def test_a_run_that_the_session_has_forgotten_is_shown_whole():
    scribe = Scribe(keep=5000)
    tree = TreeView("job", scribe.session)
    for run in range(1002):
        for _ in range(4):
            scribe.note(f"loop {run}")
        tree.show_newest()
    assert list(tree.rows) == rebuilt(tree)
    assert len(tree.rows) == 1000 + 2 * 4


def calls_made_by(work):
    count = 0

    def tally(*_):
        nonlocal count
        count += 1

    sys.setprofile(tally)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("at_cap", [False, True])
def test_the_work_for_a_new_entry_does_not_grow_with_the_session(at_cap):
    def work_in(rounds):
        scribe = Scribe(*([2 * rounds, 3 * rounds] if at_cap else [10**6, 10**6]))

        def write_a_round(number, after_each):
            for write in (
                lambda: scribe.step(number + 2),
                lambda: scribe.step(number + 2, branch_id=f"b{number // 3}"),
                lambda: scribe.act(state="running"),
                lambda: scribe.end(scribe.session.activity.calls.open()[-1].action),
                scribe.say,
            ):
                write()
                after_each()

        for number in range(rounds):
            write_a_round(number, lambda: None)
        tree, counts = TreeView("job", scribe.session), []
        for number in range(rounds, rounds + 6):
            write_a_round(number, lambda: counts.append(calls_made_by(lambda: (tree.show_newest(), tree.rows[-9:]))))
        return sum(counts)

    assert work_in(1500) < 1.3 * work_in(30)
