"""The page, the lower pane and the branches side by side."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.view.support import Scribe, drawn_page, page, picture
from thinktui.core.model.entries import Action, ReasoningSummary, Refusal
from thinktui.render.call import call_title, draw_call
from thinktui.render.compare import draw_branches
from thinktui.render.outline import Look, lone_line, outline_lines
from thinktui.render.spans import text_of, width_of
from thinktui.view.feed import Label
from thinktui.view.past import Room
from thinktui.view.tree_view import TreeView


@pytest.fixture
def scribe():
    return Scribe()


def texts(lines):
    return [text_of(line).rstrip() for line in lines]


def rows_of(scribe, **options):
    return TreeView("job", scribe.session, **options).rows


def test_thoughts_are_whole_under_headings_of_their_facts_and_a_call_is_one_line(scribe):
    scribe.prompt("Why do orders fail?")
    tools = [{"tool_name": "grep", "alternatives": ["rg", "ag"]}, {"tool_name": "pytest"}]
    scribe.step(1, "Two things:\n1. **Read** the log\n2. Test", recommended_tools=tools)
    scribe.act("grep 429 app.log")
    scribe.step(2, "It is the pool.", goes_on=False)
    scribe.say("Fixed.")
    assert page(rows_of(scribe)) == [
        "❯ Why do orders fail?",
        "",
        "● 1 of 9                              tools: grep ✓ pytest ○",
        "│ Two things:",
        "│ 1. Read the log",
        "│ 2. Test",
        "│ ↳ grep: or rg, ag",
        "│ ✓ Bash  grep 429 app.log",
        "│",
        "● 2 of 9  conclusion",
        "  It is the pool.",
        "",
        "« Fixed.",
    ]


def test_without_hooks_tools_are_named_and_those_that_do_not_fit_get_a_line(scribe):
    scribe.step(1, "Look.", recommended_tools=[{"tool_name": name} for name in ("read_file", "sql_query", "grep")])
    assert page(rows_of(scribe), 90)[0].endswith("tools: read_file, sql_query, grep")
    assert page(rows_of(scribe), 40) == ["● 1 of 9", "  tools: read_file, sql_query, grep", "  Look."]


def test_text_is_never_wider_than_100_columns(scribe):
    scribe.step(1, "word " * 200)
    assert 95 < max(len(line.strip()) for line in page(rows_of(scribe), 200)) <= 100


def headings(scribe):
    return [" ".join(line.strip("│ ●↻○").split()) for line in page(rows_of(scribe)) if " of 9" in line]


def test_a_fork_says_what_became_of_each_branch_once_the_chain_has_concluded(scribe):
    scribe.step(1)
    scribe.step(2, branch_id="redis", branch_from_thought=1)
    scribe.step(2, branch_id="table", branch_from_thought=1)
    scribe.step(3, branch_id="table")
    scribe.step(3, branch_id="index", branch_from_thought=2)
    assert not [heading for heading in headings(scribe) if "con" in heading]
    scribe.step(4, branch_id="index", goes_on=False)
    assert headings(scribe) == [
        "1 of 9",
        "2 of 9 redis not continued · from 1",
        "2 of 9 table leads to the conclusion · from 1",
        "3 of 9 table not continued",
        "3 of 9 index holds the conclusion · from 2",
        "4 of 9 index conclusion",
    ]


def test_a_conclusion_on_the_main_line_is_found_there(scribe):
    scribe.step(1)
    scribe.step(2, branch_id="side", branch_from_thought=1)
    scribe.step(2)
    scribe.step(3, goes_on=False)
    assert headings(scribe)[1:3] == ["2 of 9 side not continued · from 1", "2 of 9 holds the conclusion"]
    assert "not continued" in texts(draw_branches(TreeView("job", scribe.session).fork(), scribe.session, 60))[3]


def test_a_reference_that_leads_nowhere_says_so(scribe):
    scribe.step(1)
    scribe.step(2, branch_id="a", branch_from_thought=7)
    scribe.step(3, revises_thought=8)
    assert headings(scribe)[1:] == ["2 of 9 a from 7 (not found)", "3 of 9 revises 8 (not found)"]


def test_a_folded_chain_shows_its_conclusion_and_goes_on_past_a_colon(scribe):
    scribe.step(1, "The user is asking for a queue.")
    lead_in = "Having weighed all of the options that were set out above against each other, I would recommend this:"
    scribe.step(2, f"{lead_in}\n\nUse the **table**.", goes_on=False, branch_id="table", branch_from_thought=1)
    scribe.step(1, "Another matter.")
    heading, ending = page(rows_of(scribe))[:2]
    assert heading.startswith("▸ 2 steps  1 branch · concluded on table")
    assert ending == "  Having weighed all of the options…: Use the table."
    assert "Use the table." in picture(rows_of(scribe), 100)[0]


def test_a_folded_chain_that_was_left_says_that_it_has_no_conclusion(scribe):
    scribe.step(1, "Begun.")
    scribe.step(1, "Another matter.")
    assert page(rows_of(scribe))[0].startswith("▸ 1 step  no conclusion")


def two_turns(scribe):
    scribe.prompt("Is the total right?")
    answer = scribe.say("It was one item short.")
    scribe.prompt("And the tax?")
    scribe.say("\n".join(["That is right."] * 10))
    return answer


def test_a_folded_turn_shows_its_answer(scribe):
    two_turns(scribe)
    first, second = page(rows_of(scribe, room=Room(60, 12)))[:2]
    assert (first[:23], second) == ("▸ ❯ Is the total right?", "  « It was one item short.")


def test_nothing_folds_while_the_pane_has_room_or_it_is_unread(scribe):
    answered_at = two_turns(scribe).created_at.timestamp()
    for options in ({"room": Room(60, 20)}, {"room": Room(60, 12), "unread_after": answered_at - 0.5}):
        assert page(rows_of(scribe, **options))[:3] == ["❯ Is the total right?", "", "« It was one item short."]
    assert rows_of(scribe, room=Room(60, 12), unread_after=answered_at)[0].folded_turn


def test_the_outline_folds_the_calls_between_steps(scribe):
    for number in (1, 2):
        scribe.step(number, "Go on.")
        for state in ("ok", "failed", "ok"):
            scribe.act(f"make {number}", state)
    scribe.step(3, "Done.")
    outline = picture(rows_of(scribe, room=Room(60, 20, is_outline=True)))
    assert [" ".join(line.split()) for line in outline[:3]] == [
        "● 1 Go on.",
        "│ ▸ 3 commands make 1 1 failed",
        "● 2 Go on.",
    ]


def test_a_call_shows_its_result_input_and_output(scribe):
    fields = {"thought": "Bash make", "tool_name": "Bash", "subject": "make", "input": "make **all**"}
    scribe.write(Action, **fields, state="failed", exit_code=2, duration_ms=41_000, output="# no\n\x1b[31m")
    assert texts(draw_call(rows_of(scribe)[0], 60)) == ["✗ exit 2 · 41s", "│ make **all**", "", "Output", "│ # no"]


def test_a_forks_branches_stand_side_by_side(scribe):
    scribe.step(1, "Which queue?")
    assert TreeView("job", scribe.session).fork() is None
    scribe.step(2, "**Fast**", branch_id="redis", branch_from_thought=1)
    scribe.step(2, "Safe", branch_id="postgres", branch_from_thought=1)
    scribe.step(3, "Known", branch_id="postgres")
    fork = TreeView("job", scribe.session).fork()
    assert texts(draw_branches(fork, scribe.session, 55)) == [
        "From step 1  Which queue?",
        "",
        "redis               1 step │ postgres           2 steps",
        "────────────────────────── │ ──────────────────────────",
        "● 2 Fast                   │ ● 2 Safe",
        "                           │",
        "                           │ ● 3 Known",
    ]
    assert [line for line in texts(draw_branches(fork, scribe.session, 40)) if "●" in line] == [
        "● 2 Fast",
        "● 2 Safe",
        "● 3 Known",
    ]


HOSTILE = st.lists(st.sampled_from(["word ", "\n", "\x1b]0;", "\u202e", "中文", "⚠️", "`", "- ", "x" * 70]), max_size=8)


@settings(max_examples=60)
@given(HOSTILE.map("".join), st.integers(44, 160))
def test_every_kind_of_entry_fits_and_is_harmless_wherever_it_is_drawn(text, width):
    scribe = Scribe()
    scribe.prompt(text)
    scribe.write(ReasoningSummary, thought=text)
    tool = {"tool_name": text, "rationale": text, "alternatives": [text], "suggested_inputs": {text: text}}
    scribe.step(1, text, recommended_tools=[tool], remaining_steps=[text])
    for state in ["ok"] * 5 + ["failed", "running", "skipped", "asking"]:
        scribe.write(Action, thought=text, tool_name=f"t{text}", subject=text, input=text, output=text, state=state)
    for name in "ab":
        scribe.step(2, text, branch_id=name + text, branch_from_thought=1, recommended_tools=[tool])
    scribe.say(text, agent=f"a{text}")
    scribe.write(Refusal, thought=text, reason=text)
    scribe.reply(scribe.note(text).seq)
    scribe.step(3, text + "more", revises_thought=1)
    tree, session = TreeView("job", scribe.session), scribe.session
    lines = [*draw_branches(tree.fork(), session, width), *drawn_page(tree.rows, width)]
    for row in tree.rows:
        lines += outline_lines(row, Look(width, 1))
        lines += [] if row.heading else [lone_line(row, Label("job", 0, 2), Look(width, 1))]
        if row.is_call:
            assert call_title(row, 0).isprintable()
            lines += draw_call(row, width)
    assert max(map(width_of, lines)) <= width
    assert "".join(map(text_of, lines)).isprintable()
