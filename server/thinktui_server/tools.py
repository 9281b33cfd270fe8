"""Runs the tools. Every dialect becomes the same kind of step here, and gets its own kind of reply."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import msgspec

from thinktui.core.model.errors import InvalidArguments, SpoolError
from thinktui.core.model.fields import OLDER_PLAN
from thinktui.core.model.identity import Caller
from thinktui.core.model.results import Message, StepResult
from thinktui.core.recording.arguments import Arguments
from thinktui.core.recording.delivery import Stored
from thinktui.core.recording.recorder import Recorder
from thinktui_server.catalogue import MESSAGE_HEADING, THINK_MARGIN, TOOLS, USAGE, think_max_length

_INTENSITIES = {"hard": "think hard", "harder": "think harder", "ultra": "ultrathink"}
_FINDINGS = ("invalid_recommendations", "security_warnings", "warnings")


class Answer(msgspec.Struct, frozen=True):
    text: str
    failed: bool = False
    structured: dict[str, Any] | None = None
    stored: Stored | None = None
    """Set if a thought was recorded, which is when the user may hold the call or answer it."""

    def result(self, messages: list[Message]) -> dict[str, Any]:
        """The `tools/call` result, with the user's messages after the usual reply."""
        content = [{"type": "text", "text": self.text}]
        for message in messages:
            content.append({"type": "text", "text": f"{MESSAGE_HEADING}, about {message.answers}:\n{message.text}"})
        result: dict[str, Any] = {"content": content, "isError": self.failed, "resultType": "complete"}
        if self.structured is not None:
            # Some clients show the model only this.
            blocks = [block["text"] for block in content[1:]]
            result["structuredContent"] = self.structured | ({"user_messages": blocks} if blocks else {})
        return result


class Tools:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._think_limit = think_max_length()

    def call(self, name: str, sent: Mapping[str, Any], caller: Caller) -> Answer:
        records = "thought" in TOOLS[name].accepted
        try:
            with self._recorder.keeping_refusals(caller, sent) if records else nullcontext():
                return self._run(name, sent, caller)
        except InvalidArguments as error:
            return Answer(str(error), failed=True)
        except SpoolError as error:
            return Answer(f"{'The thought was not stored' if records else 'The call failed'}: {error}.", failed=True)

    def _run(self, name: str, sent: Mapping[str, Any], caller: Caller) -> Answer:
        if name == "sequential_thinking" and str(sent.get("action")).strip().lower() == "get_usage":
            return Answer(USAGE)
        if name == "think" and isinstance(thought := sent.get("thought"), str):
            self._check_length(thought)  # First, so that a huge note is told the note's limit and not the step's.
        arguments = Arguments(sent, TOOLS[name].accepted, strict=name == "clear_thinking_history")
        match name:
            case "think":
                return self._think(arguments, caller)
            case "sequentialthinking_tools":
                return self._step_with_plan(arguments, caller)
            case "sequentialthinking":
                result, stored = self._recorder.add_step(caller, arguments)
                reply = _camel_case_reply(result)
                return Answer(_json(reply), stored is None, reply, stored)
            case "sequential_thinking":
                return self._unnumbered_step(arguments, caller)
            case "get_thinking_history":
                return Answer(_json(self._recorder.history(caller, arguments)))
            case _:
                return Answer(_json(self._recorder.clear(caller, arguments)))

    def _check_length(self, thought: str) -> None:
        if len(thought) > self._think_limit + THINK_MARGIN:
            raise InvalidArguments(
                f"thought takes at most {self._think_limit} characters; got {len(thought)}. "
                "Shorten it, or record it in several steps with sequentialthinking_tools."
            )

    def _think(self, arguments: Arguments, caller: Caller) -> Answer:
        thought = arguments.values["thought"]
        self._check_length(thought)
        stored = self._recorder.add_note(caller, arguments)
        intensity = _INTENSITIES[arguments.values.get("how_hard", "hard")]
        return Answer(f"I should use the {intensity} tool on this problem: {thought}", stored=stored)

    def _step_with_plan(self, arguments: Arguments, caller: Caller) -> Answer:
        result, stored = self._recorder.add_step(caller, arguments)
        reply: Any = result
        if not arguments.values.keys().isdisjoint(OLDER_PLAN):
            reply = msgspec.to_builtins(result) | {"thought_history_length": result.history_length}
        return Answer(_json(reply), stored is None, stored=stored)

    def _unnumbered_step(self, arguments: Arguments, caller: Caller) -> Answer:
        sent = arguments.values
        sent.pop("action", None)
        if label := sent.pop("explore", None):
            sent["branch_id"] = label
        if snippet := sent.pop("revise", None):
            sent["is_revision"] = True
            if number := self._number_of_step_with(snippet, arguments.session_name, caller):
                sent["revises_thought"] = number
            else:
                arguments.unknown["revise"] = snippet
                arguments.warnings.append("revise matches no step of this chain; kept as a revision without a link")
        result, stored = self._recorder.add_step(caller, arguments, numbered=False)
        return Answer(_json(_camel_case_reply(result)), stored is None, stored=stored)

    def _number_of_step_with(self, snippet: str, name: str, caller: Caller) -> int | None:
        session = self._recorder.read(caller, name)
        chain = session.tree.latest
        for node in reversed(chain.nodes if chain else ()):
            if _words(snippet) in _words(session.entries[node.seq].thought):
                return node.number
        return None


def _words(text: str) -> str:
    return " ".join(text.casefold().split())


def _camel_case_reply(result: StepResult) -> dict[str, Any]:
    return {
        "thoughtNumber": result.thought_number,
        "totalThoughts": result.total_thoughts,
        "nextThoughtNeeded": result.next_thought_needed,
        "branches": result.branches,
        "thoughtHistoryLength": result.history_length,
    } | {name: found for name in _FINDINGS if (found := getattr(result, name))}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
