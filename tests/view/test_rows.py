"""What holds of the rows of any session, however it is folded."""

import random
from datetime import timedelta

import pytest

from tests.view.support import Scribe, page, picture
from thinktui.view.past import Room
from thinktui.view.rows import build_rows, entry_key
from thinktui.view.tree_view import TreeView


def write_something(scribe, chance, weights, agents=(*[None] * 8, "helper", "other")):
    session = scribe.session
    agent = chance.choice(agents)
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
        case "end" if calls := [call for call in session.activity.turns[-1].calls if call.is_open]:
            scribe.end(chance.choice(calls), chance.choice(["ok", "failed"]))
        case "reply" if session.entries:
            scribe.reply(chance.choice(list(session.entries)))
        case "delivery" if session.queued:
            scribe.deliver(chance.choice(list(session.queued)))
        case "wait":
            scribe.now += timedelta(minutes=11)


KINDS = "step branch revision repeat note prompt words actions end reply delivery wait"


@pytest.mark.parametrize("seed", range(25))
def test_each_entry_has_one_row_that_can_be_reached_and_keeps_still_under_a_reader(seed):
    chance = random.Random(seed)
    weights = {kind: chance.choice([0, 1, 1, 5]) for kind in KINDS.split()} | {"step": 3}
    scribe = Scribe(keep=chance.choice([2, 8, 20, 1000]), keep_activity=chance.choice([3, 15, 40, 4000]))
    tree = TreeView("job", scribe.session, only_standing=seed % 4 == 0, show_activity=seed % 7 > 0)
    for _ in range(70):
        for _ in range(chance.choice([1, 1, 1, 4])):
            write_something(scribe, chance, weights)
        tree.folds.only_standing ^= chance.random() < 0.05
        tree.folds.show_activity ^= chance.random() < 0.05
        if chance.random() < 0.6 or not tree.rows:
            tree.show_newest()
        else:
            tree.move_to(chance.randrange(len(tree.rows)))
            above = [(row.key, row.graph.above) for row in tree.rows[: tree.cursor + 1]]
            tree.take_in_arrivals()
            assert [(row.key, row.graph.above) for row in tree.rows[: tree.cursor + 1]][-100:] == above[-100:]
            picture(tree.rows)
            chance.choice([tree.rebuild, tree.toggle_fold])()
        assert len({row.key for row in tree.rows}) == len(tree.rows)
    kept = sorted(scribe.session.entries)
    assert sorted(row.entry.seq for row in build_rows("job", scribe.session) if not row.heading) == kept
    for seq in chance.sample(kept, min(len(kept), 10)):
        assert tree.reveal(seq)
        assert (tree.selected.key, tree.selected.entry.seq, tree.selected.actions) == (entry_key(seq), seq, ())


def test_the_end_of_a_long_session_looks_the_same_built_alone():
    compared = 0
    for chance in map(random.Random, range(40)):
        weights = {kind: chance.choice([0, 0, 1, 5]) for kind in KINDS.split()} | {"step": 3, "words": 1}
        scribe, agents = Scribe(), [None] * chance.choice([8, 500]) + ["helper"]
        for _ in range(100):
            write_something(scribe, chance, weights, agents)
            tree = TreeView("job", scribe.session, room=Room(60, 8))
            if tree.share_built < 1:
                alone, compared = page(tree.rows)[-8:], compared + 1
                tree.build_the_rest()
                assert alone == page(tree.rows)[-8:]
    assert compared > 100


def test_only_the_end_of_a_long_session_is_built_until_the_user_moves():
    scribe = Scribe()
    for number in range(1, 1000):
        scribe.step(number)
    tree = TreeView("job", scribe.session, room=Room(60, 20))
    assert len(tree.rows) < 50
    tree.build_the_rest()
    assert (len(tree.rows), tree.selected.entry.thought_number) == (999, 999)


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
