import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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


@settings(max_examples=200)
@given(
    st.fixed_dictionaries(
        {"thought": st.sampled_from(["t", " t ", "", " ", "t</thought>", "t\ud800", "t" * 100_001, 7])},
        optional={
            "session_id": st.sampled_from(["job-2", "job\n", " job", "null", "None", "undefined", "j" * 257, 7]),
            "thought_number": st.sampled_from([1, 0, -1, True, 10**10]),
            "next_thought_needed": st.sampled_from([True, False, 1]),
        },
    )
)
def test_the_short_way_for_plain_calls_gives_what_reading_does(sent):
    def outcome(call):
        try:
            arguments = Arguments(call, fields.STEP)
        except InvalidArguments as error:
            return str(error)
        return repr((arguments.values, arguments.warnings, arguments.set_aside))

    assert outcome(sent) == outcome(sent | {"remaining_steps": None})


def test_an_unknown_key_is_kept_and_the_near_one_named():
    arguments = read(nextThoughtsNeeded=True)
    assert arguments.set_aside == {"nextThoughtsNeeded": True}
    assert "next_thought_needed" in arguments.warnings[0]


def test_the_key_that_gemini_adds_to_every_call_is_no_cause_for_a_warning():
    arguments = read(wait_for_previous=True)
    assert (arguments.values, arguments.warnings, arguments.set_aside) == ({"thought": "t"}, [], {})
    assert Arguments({"wait_for_previous": False}, fields.CLEAR, strict=True).values == {}


@pytest.mark.parametrize(
    ("sent", "left", "path", "words"),
    [
        ({"thoughtNumber": "soon"}, {}, "thoughtNumber", 'a whole number from 1 to 1000000000; got "soon"'),
        ({"thought_number": 1.5}, {}, "thought_number", "a whole number"),
        ({"thought_number": True}, {}, "thought_number", "a whole number"),
        ({"thought_number": "inf"}, {}, "thought_number", "a whole number"),
        ({"total_thoughts": 10**300}, {}, "total_thoughts", "a whole number"),
        ({"is_revision": "maybe"}, {}, "is_revision", "true or false"),
        ({"session_id": ["a"]}, {}, "session_id", "takes text"),
        ({"remaining_steps": True}, {}, "remaining_steps", "an array"),
        ({"remaining_steps": ["a", {"b": 1}]}, {"remaining_steps": ["a"]}, "remaining_steps.1", "takes text"),
        (recommending(confidence=1.5), recommending(), "recommended_tools.0.confidence", "from 0 to 1"),
        ({"recommended_tools": [{"priority": 1}, "grep"]}, recommending(), "recommended_tools.0", "tool_name is"),
        # Half of this list would make the other half's tools unavailable, and so refuse the step.
        ({"available_tools": ["ls", {"function": "grep"}]}, {}, "available_tools", "name is required"),
        ({"available_tools": '["ls", "gr'}, {}, "available_tools", "a name"),
    ],
)
def test_a_field_that_cannot_be_read_is_set_aside_and_named(sent, left, path, words):
    arguments = read(**sent)
    assert arguments.values == {"thought": "t", **left}
    for part in path.split("."):
        sent = sent[int(part) if part.isdigit() else part]
    assert arguments.set_aside[path] == sent
    assert arguments.warnings[-1].startswith(f"{path} was set aside: ")
    assert words in arguments.warnings[-1]


def test_a_number_too_long_to_print_is_set_aside():
    assert read(branch_id=10**5000, thought_number=10**5000).values == {"thought": "t"}


def test_with_no_thought_to_lose_a_bad_field_is_an_error():
    with pytest.raises(InvalidArguments, match="limit takes a whole number"):
        Arguments({"limit": "many"}, fields.HISTORY)


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ({"thought": "  "}, "thought is required"),
        ({"thought": ["a"]}, "thought takes text; got an array"),
        (recommending(suggested_inputs=nested(33)), "suggested_inputs takes at most 32 levels"),
        ({"branch_id": "b" * 257}, "branch_id takes at most 256 characters"),
        ({"thought": "t" * 60_000, "remaining_steps": ["r" * 40_001]}, "at most 100000 characters in all; got 100001"),
        ({"recommended_tools": [{"tool_name": "n" * 200}] * 5000}, "at most 100000 characters in all"),
        ({"available_tools": ["n" * 200] * 501}, "at most 100000 characters in all"),
        (recommending(alternatives=["n" * 200] * 501), "at most 100000 characters in all"),
        ({"remaining_steps": ["r"] * 10_001}, "remaining_steps takes at most 10000 items"),
        ({str(number): 0 for number in range(10_000)}, "takes at most 10000 items"),
    ],
)
def test_a_call_with_no_thought_or_over_a_limit_is_refused(sent, words):
    with pytest.raises(InvalidArguments, match=words):
        read(**sent)


@pytest.mark.parametrize(
    "sent",
    [
        {"session": "a"},
        {"all_sessions": "yes"},
        {"all_sessions": 1},
        {"all_sessions": True, "allSessions": False},
        {"arguments": {"all_sessions": True}},
        {"all_sessions</arg_key>": True},
    ],
)
def test_clearing_never_guesses(sent):
    with pytest.raises(InvalidArguments):
        Arguments(sent, fields.CLEAR, strict=True)
