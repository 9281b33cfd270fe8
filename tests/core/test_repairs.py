import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinktui.core import InvalidArguments
from thinktui.core.model import fields
from thinktui.core.model.entries import Author, SessionKey, Step, decode_line, envelope
from thinktui.core.recording.arguments import Arguments

TEXT = "Drain the queue first."
GREP = {"recommended_tools": [{"tool_name": "grep"}]}
FILLED = {"thought_number": 1, "is_revision": False, "revises_thought": 1, "branch_from_thought": 1}


def parameter(name, value):
    return f'<parameter name="{name}">{value}</parameter>'


def thought(tail):
    return {"thought": TEXT + tail}


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        (thought(f"</thought>\n{parameter('thought_number', 2)}\n</invoke>"), {"thought_number": 2}),
        (thought(' </thought><parameter name="nextThoughtNeeded">false'), {"next_thought_needed": False}),
        (thought("</thought><total_thoughts>4</total_thoughts>"), {"total_thoughts": 4}),
        (thought("\n</parameter>\n<parameter=thought_number>\n2\n</parameter>\n</function>"), {"thought_number": 2}),
        (thought("</arg_value><arg_key>thought_number</arg_key><arg_value>2</arg_value>"), {"thought_number": 2}),
        (
            thought('</x:parameter><x:parameter name="session_id">queue work</x:parameter>'),
            {"session_id": "queue work"},
        ),
        (thought('</thought><parameter name="recommended_tools">[{"tool_name": "grep"}]'), GREP),
        (thought("</thought>\n</invoke>\n</function_calls>\n"), {}),
        (
            {"thought_number": "2</thought_number><parameter=is_revision>true"},
            {"thought_number": 2, "is_revision": True},
        ),
        ({"thought": {"thought": TEXT, "thought_number": 2}}, {"thought_number": 2}),
        ({'parameter name="total_thoughts"': 4}, {"total_thoughts": 4}),
        ({"<arg_key>thoughtNumber": 2}, {"thought_number": 2}),
        ({"remaining_steps": {"item": "drain"}}, {"remaining_steps": ["drain"]}),
        ({"recommended_tools": '{"items": ["grep"]}'}, GREP),
        ({"recommended_tools": "{'tool_name': 'grep', 'priority': None}"}, GREP),
        (
            {
                "recommended_tools": [
                    {"tool_name": "ls", "alternatives": {"item": "tree"}, "suggested_inputs": "{'a': True}"}
                ]
            },
            {"recommended_tools": [{"tool_name": "ls", "alternatives": ["tree"], "suggested_inputs": {"a": True}}]},
        ),
        ({"available_tools": "grep, read_file"}, {"available_tools": ["grep", "read_file"]}),
        ({"branch_id": "None", "session_id": "undefined"}, {}),
        (FILLED | {"branch_id": "first"}, {"thought_number": 1, "is_revision": False}),
    ],
)
def test_what_has_one_meaning_is_repaired_and_said_so_and_the_original_kept(sent, meant):
    arguments = Arguments({"thought": TEXT} | sent, fields.STEP)
    assert arguments.values == {"thought": TEXT, **meant}
    assert arguments.warnings
    assert arguments.set_aside
    for path, original in arguments.set_aside.items():
        found = sent
        for part in path.removesuffix(" (as sent)").split("."):
            found = found[int(part) if part.isdigit() else part]
        assert original == found


@pytest.mark.parametrize(
    "sent",
    [
        {"params": {"thought": TEXT}},
        {"think": json.dumps({"thought": TEXT}), "wait_for_previous": True},
        {"input": repr({"thought": TEXT})},
        {"params": {"arguments": {"thought": TEXT + "</thought>"}}},
    ],
)
def test_a_call_is_taken_out_of_its_wrapper(sent):
    arguments = Arguments(sent, fields.NOTE)
    assert arguments.values == {"thought": TEXT}
    assert list(arguments.set_aside.values()) == list(sent.values())[:1]


def test_a_wrapper_is_taken_off_any_tool_unless_there_are_two():
    assert Arguments({"input": {"limit": 2}}, fields.HISTORY).values == {"limit": 2}
    with pytest.raises(InvalidArguments, match="thought is required"):
        Arguments({"old": {"thought": "a"}, "new": {"thought": "b"}}, fields.STEP)


@pytest.mark.parametrize(
    "text",
    [
        f"It reads </thought> and {parameter('total_thoughts', 2)} as text, so it fails.",
        'It stops at </thought><parameter name="total_thoughts">2 and goes no further',
        "The output ends with a stray </thought>",
        "The log ends like this:\n</parameter>\n</invoke>",
        "<thought>The template wraps it.</thought>",
        "Write it as\n```xml\n<x>1</x></thought>",
        f"A bad call ends in x</thought>{parameter('thought_number', 7)}",
        f"Then comes </thought>{parameter('session_id', 'other')}",
        "Close the list.</li></ul>",
        "</thought>",
        '{"thought": "a JSON example"}',
        "None",
    ],
)
def test_a_thought_about_such_things_stays_as_it_is(text):
    sent = {"thought": text, "thought_number": 1}
    arguments = Arguments(sent, fields.STEP)
    assert (arguments.values, arguments.warnings, arguments.set_aside) == (sent, [], {})


@pytest.mark.parametrize(
    "sent",
    [
        {"thought_number": 1, "branch_from_thought": 1, "branch_id": "other"},
        FILLED | {"thought_number": 2, "branch_id": "other"},
        {"branch_id": "none"},
        {"remaining_steps": ["None", "a, b"]},
    ],
)
def test_what_may_be_meant_as_it_stands_is_not_repaired(sent):
    arguments = Arguments({"thought": TEXT} | sent, fields.STEP)
    assert (arguments.values, arguments.warnings) == ({"thought": TEXT} | sent, [])


def test_a_repair_leaves_a_thought_all_its_room():
    text = "t" * 99_000
    assert Arguments({"thought": f"{text}</thought>"}, fields.STEP).values == {"thought": text}


NAMES = [*fields.STEP, "tool_name", "confidence", "suggested_inputs", "name", "item", "arguments", "branchId"]
SCRAPS = ["</thought>", "</parameter>", "</invoke>", "<arg_value>", "None", "1", "false", "[", "{", " ", "\ud800", ","]
TAGS = [f'<parameter name="{name}">' for name in NAMES]
TEXTS = st.lists(st.sampled_from(SCRAPS) | st.sampled_from(TAGS) | st.text(max_size=3), max_size=6).map("".join)
KEYS = st.sampled_from(NAMES) | TEXTS
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.integers() | st.floats() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3) | inner.map(json.dumps) | inner.map(repr)
    ),
    max_leaves=8,
)
CALLS = st.dictionaries(KEYS, VALUES, max_size=5)


def assert_it_can_be_stored(arguments):
    values = {"thought_number": 1, "total_thoughts": 1, "next_thought_needed": True} | arguments.values
    values = {name: value for name, value in values.items() if name not in ("session_id", "previous_steps")}
    head = envelope(1, SessionKey(arguments.session_name, "shop"), Author("tester"), 1)
    step = Step(**head, chain=1, extra=arguments.set_aside, **values)
    assert decode_line(msgspec.json.encode(step)) == step
    msgspec.json.encode(arguments.warnings)


@settings(max_examples=300)
@given(CALLS)
def test_no_other_field_costs_a_usable_thought(others):
    sent = {"thought": TEXT} | {key: value for key, value in others.items() if key != "thought"}
    before = repr(sent)
    try:
        arguments = Arguments(sent, fields.STEP)
    except InvalidArguments as error:
        assert "at most" in str(error)
        return
    assert (arguments.values["thought"], repr(sent)) == (TEXT, before)
    assert_it_can_be_stored(arguments)


@settings(max_examples=300)
@given(CALLS, TEXTS)
def test_any_call_is_read_or_refused_and_a_changed_thought_is_kept(others, text):
    with suppress(InvalidArguments):
        arguments = Arguments(others | {"thought": f"t{text}"}, fields.STEP)
        assert_it_can_be_stored(arguments)
        kept = arguments.set_aside.get("thought (as sent)", arguments.values["thought"])
        assert kept == f"t{text}".replace("\ud800", "\ufffd")


@pytest.mark.parametrize("word", ["null", "None", "NONE", "undefined"])
def test_a_word_for_absent_is_understood_in_an_enumerated_field(word):
    arguments = Arguments({"thought": "Hm.", "how_hard": word}, fields.NOTE)
    assert arguments.values == {"thought": "Hm."}


def test_item_is_taken_off_each_element_too():
    sent = {
        "thought": "Hm.",
        "remaining_steps": [{"item": "Test"}],
        "recommended_tools": {"item": [{"item": {"tool_name": "grep"}}]},
    }
    values = Arguments(sent, fields.STEP).values
    assert (values["remaining_steps"], values["recommended_tools"]) == (["Test"], [{"tool_name": "grep"}])
