import pytest

from thinktui.core import InvalidArguments
from thinktui.core.model import fields
from thinktui.core.recording.arguments import Arguments


def read(**sent):
    return Arguments({"thought": "t", **sent}, fields.STEP)


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


def recommending(**tool):
    return {"recommended_tools": [{"tool_name": "grep", **tool}]}


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ({"ThoughtNumber": " 3 ", "total-thoughts": 4.0}, {"thought_number": 3, "total_thoughts": 4}),
        ({"nextThoughtNeeded": "False", "is_revision": 1}, {"next_thought_needed": False, "is_revision": True}),
        ({"continue": "yes"}, {"next_thought_needed": True}),
        ({"revises_thought": "0", "branch_id": "", "session_id": 0, "remaining_steps": "null", "is_revision": ""}, {}),
        ({"branch_id": "null", "revises_thought": "None"}, {}),
        ({"thought_number": None, "thoughtNumber": 2}, {"thought_number": 2}),
        ({"branch_id": 7, "session_id": " a "}, {"branch_id": "7", "session_id": "a"}),
        ({"remaining_steps": '["a", 2, null]'}, {"remaining_steps": ["a", "2"]}),
        ({"remaining_steps": "[wip] fix it"}, {"remaining_steps": ["[wip] fix it"]}),
        ({"recommended_tools": '{"toolName": "grep"}'}, recommending()),
        ({"recommended_tools": ["grep"]}, recommending()),
        (recommending(confidence=0, priority=0), recommending(confidence=0)),
        (recommending(suggested_inputs='{"fooBar": "0"}'), recommending(suggested_inputs={"fooBar": "0"})),
        (recommending(suggested_inputs=nested(32)), recommending(suggested_inputs=nested(32))),
        ({"available_tools": ["a", {"name": "b"}]}, {"available_tools": ["a", {"name": "b"}]}),
        ({"thought": '{"a": 1}'}, {"thought": '{"a": 1}'}),
        ({"thought": "a\ud83d b"}, {"thought": "a\ufffd b"}),
        ({"thought": "字" * 100_000}, {"thought": "字" * 100_000}),
    ],
)
def test_a_plain_meaning_is_taken_without_fuss(sent, meant):
    arguments = read(**sent)
    assert (arguments.values, arguments.warnings) == ({"thought": "t", **meant}, [])


@pytest.mark.parametrize("confidence", [85, "85", "85%"])
def test_a_percentage_is_taken_and_said_so(confidence):
    arguments = read(**recommending(confidence=confidence))
    assert arguments.values["recommended_tools"][0]["confidence"] == 0.85
    assert "percentage" in arguments.warnings[0]


def test_an_unknown_key_is_kept_and_the_near_one_named():
    arguments = read(nextThoughtsNeeded=True)
    assert arguments.unknown == {"nextThoughtsNeeded": True}
    assert "next_thought_needed" in arguments.warnings[0]


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ({"thought": "  "}, "thought is required"),
        ({"thought": ["a"]}, "thought takes text; got an array"),
        ({"thoughtNumber": "soon"}, 'thoughtNumber takes a whole number from 1 to 1000000000; got "soon"'),
        ({"thought_number": 1.5}, "thought_number takes a whole number"),
        ({"thought_number": True}, "thought_number takes a whole number"),
        ({"thought_number": "inf"}, "thought_number takes a whole number"),
        ({"total_thoughts": 10**400}, "total_thoughts takes a whole number"),
        ({"is_revision": "maybe"}, "is_revision takes true or false"),
        (recommending(confidence=1.5), "recommended_tools.0.confidence takes a number from 0 to 1"),
        ({"recommended_tools": [{"priority": 1}]}, "recommended_tools.0.tool_name is required"),
        ({"recommended_tools": '[{"tool_name": "gr'}, "recommended_tools.0 takes an object"),
        (recommending(suggested_inputs=nested(33)), "suggested_inputs takes at most 32 levels"),
        ({"branch_id": "b" * 257}, "branch_id takes at most 256 characters"),
        ({"thought": "t" * 60_000, "remaining_steps": ["r" * 40_001]}, "at most 100000 characters in all; got 100001"),
    ],
)
def test_anything_else_names_the_field_and_what_it_takes(sent, words):
    with pytest.raises(InvalidArguments, match=words):
        read(**sent)


@pytest.mark.parametrize(
    "sent",
    [{"session": "a"}, {"all_sessions": "yes"}, {"all_sessions": 1}, {"all_sessions": True, "allSessions": False}],
)
def test_clearing_never_guesses(sent):
    with pytest.raises(InvalidArguments):
        Arguments(sent, fields.CLEAR, strict=True)
