import pytest

from tests.view.support import Scribe, picture
from thinktui.view.rows import entry_key
from thinktui.view.tree_view import TreeView


@pytest.fixture
def scribe():
    return Scribe()


def view(scribe, **options):
    return TreeView("job", scribe.session, **options)


def brief(tree):
    return [" ".join(line.split()) for line in picture(tree.rows)]


def test_actions_sit_under_the_thought_before_them_with_the_plan_beside_it(scribe):
    scribe.prompt("Why do orders fail?")
    scribe.step(1, "Check the log.", recommended_tools=[{"tool_name": "grep"}, {"tool_name": "pytest"}])
    scribe.end(scribe.act("grep 429 app.log", "running"))
    scribe.end(scribe.act("make", "running"), "failed")
    scribe.step(2, "It is the pool.", goes_on=False)
    scribe.act("rm -r build", "asking")
    assert picture(view(scribe).rows) == [
        "❯ Why do orders fail?",
        "●  1  Check the log.                  tools: grep ✓ pytest ○",
        "│     ✓ Bash  grep 429 app.log",
        "│     ✗ Bash  make                      failed · not in plan",
        "●  2  It is the pool.                             conclusion",
        "  ? Bash  rm -r build                          waits for you",
    ]


def test_words_from_a_transcript_go_before_the_action_that_they_led_to(scribe):
    scribe.prompt()
    scribe.act("make")
    scribe.say("I will build it.", seconds_ago=1)
    tree = view(scribe)
    assert brief(tree)[1:] == ["« I will build it.", "✓ Bash make"]
    assert tree.selected.entry.thought == "I will build it."


def test_a_prompt_is_in_a_chain_only_if_the_chain_goes_on_after_it(scribe):
    scribe.step(1)
    scribe.prompt("Go on.")
    tree = view(scribe)
    assert tree.rows[-1].block is None
    scribe.step(2)
    tree.show_newest()
    assert brief(tree) == ["● 1 thought 1", "│ ❯ Go on.", "● 2 thought 3"]


def test_lookups_fold_but_for_failures(scribe):
    for number in range(20):
        scribe.act(f"f{number}", "failed" if number == 6 else "ok", tool="Read" if number % 3 else "Grep")
    tree = view(scribe)
    folded = brief(tree)
    assert folded[:2] == ["▸ read 4 files, 2 searches f0, f1, f2, f3, f4, f5", "✗ Grep f6 failed"]
    assert folded[2].startswith("▸ read 9 files, 4 searches") and len(folded) == 3
    tree.move_to(0)
    tree.toggle_fold()
    assert brief(tree)[:7] == [*(f"✓ {'Read' if n % 3 else 'Grep'} f{n}" for n in range(6)), "✗ Grep f6 failed"]
    tree.move_to(4)
    tree.toggle_fold()
    assert (brief(tree), tree.cursor) == (folded, 0)


def test_nothing_folds_away_while_the_user_is_reading(scribe):
    tree = view(scribe)
    for number in range(20):
        scribe.act(f"f{number}")
        tree.take_in_arrivals()
    tree.rebuild()
    assert (len(tree.rows), tree.cursor) == (20, 0)
    tree.show_newest()
    assert len(tree.rows) == 9


def test_an_action_that_keeps_failing_is_marked_folded_or_not(scribe):
    for _ in range(14):
        scribe.act("pytest", "failed")
    rows = brief(view(scribe))
    assert rows[:2] == ["✗ Bash pytest failed", "▸ 5 commands pytest repeats ×6 · 5 failed"]
    assert rows[-1] == "✗ Bash pytest repeats ×14 · failed"


def test_a_sub_agent_has_a_heading_and_lanes_of_its_own(scribe):
    scribe.step(1, "Delegate.")
    scribe.act("look", agent="explorer")
    scribe.step(1, "Mine.", agent="explorer")
    scribe.step(2, "Back.")
    scribe.act("more", agent="explorer")
    tree = view(scribe)
    rows = brief(tree)
    assert rows[:2] == ["● 1 Delegate.", "● 2 Back."]
    assert rows[2].startswith("▾ sub-agent explorer")
    assert rows[3:] == ["┆ ✓ Bash look", "┆ ● 1 Mine.", "┆ ✓ Bash more"]
    tree.move_to(5)
    tree.toggle_fold()
    assert brief(tree)[2:] == ["▸ sub-agent explorer Bash look 1 step · 2 calls · done"]


def test_hidden_actions_come_back_when_one_is_gone_to(scribe):
    scribe.prompt()
    action = scribe.act()
    scribe.say()
    tree = view(scribe, show_activity=False)
    assert brief(tree) == ["❯ prompt", "« said"]
    assert tree.reveal(action.seq)
    assert tree.folds.show_activity and tree.selected.entry.id == action.id


def test_a_branch_folds_into_its_first_step(scribe):
    scribe.step(1, "Choose.")
    scribe.step(2, "Try.", branch_id="a", branch_from_thought=1)
    inner = scribe.step(3, "More.", branch_id="a")
    scribe.act()
    scribe.step(4, "Done.")
    tree = view(scribe)
    whole = picture(tree.rows)
    tree.select(entry_key(inner.seq))
    tree.toggle_fold()
    assert brief(tree) == ["● 1 Choose.", "├─╮", "│ ● 2 Try. a · ▸ 2 steps · from 1", "● 4 Done."]
    assert tree.selected.entry.thought == "Try."
    tree.toggle_fold()
    assert picture(tree.rows) == whole


def test_a_fork_is_drawn_after_what_its_step_led_to(scribe):
    first = scribe.step(1, "Choose.")
    scribe.act()
    scribe.reply(first.seq)
    scribe.step(2, "Try.", branch_id="a", branch_from_thought=1)
    assert brief(view(scribe)) == ["● 1 Choose.", "│ » you reply queued", "│ ✓ Bash ls", "╰─╮", "● 2 Try. a · from 1"]


def test_a_lane_is_free_again_once_its_branch_has_ended(scribe):
    scribe.step(1)
    for number in range(2, 20):
        scribe.step(number, branch_id=f"b{number}", branch_from_thought=number - 1)
    assert {row.graph.width for row in view(scribe).rows[1:]} == {2}


def test_a_replay_has_the_chains_actions_and_outside_a_chain_the_turn(scribe):
    scribe.prompt("One.")
    first = scribe.step(1)
    scribe.act("make")
    scribe.step(2, goes_on=False)
    scribe.prompt("Two.")
    scribe.act("ls")
    tree = view(scribe)
    assert tree.start_replay()
    assert brief(tree) == ["❯ Two."]
    tree.replay = None
    tree.reveal(first.seq)
    assert tree.start_replay()
    tree.replay.step(1)
    tree.show_newest()
    assert (brief(tree), len(tree.replay.entries)) == (["● 1 thought 2", "✓ Bash make"], 3)
