"""Plan against deed: which recommended tools were run, and which actions a plan had named.

A plan holds until the agent has acted and then thinks another step, or until the next prompt. Steps of one
chain with no action between them make one plan, since models often plan in several steps before they do anything.
"""

from collections import deque

from thinktui.core.model.entries import Action, Step
from thinktui.core.model.tool_names import names_of_call, plain_name

_STEPS_IN_A_PLAN = 20

Planned = tuple[int, str]
"""A step's seq, and a tool as that step spelt it."""


class Plan:
    """What one agent has recommended since it last acted."""

    def __init__(self) -> None:
        self._steps: deque[Step] = deque(maxlen=_STEPS_IN_A_PLAN)
        self._by_name: dict[str, list[Planned]] | None = None
        """Made at the first action, so that a session without hooks never pays for it."""

    def add(self, step: Step) -> None:
        if self._by_name is not None or (self._steps and self._steps[-1].chain != step.chain):
            self._by_name = None
            self._steps.clear()
        elif step.revises:
            self._steps = deque((kept for kept in self._steps if kept.seq != step.revises), _STEPS_IN_A_PLAN)
        if step.recommended_tools or step.current_step:
            self._steps.append(step)

    def check(self, action: Action) -> tuple[bool | None, list[Planned]]:
        """Whether the action is in the plan (None if there is none), and the recommendations that it carries out."""
        if self._by_name is None:
            self._by_name = self._index()
        if not self._by_name:
            return None, []
        names = names_of_call(action.tool_name, action.input) & self._by_name.keys()
        return bool(names), [planned for name in names for planned in self._by_name[name]]

    def _index(self) -> dict[str, list[Planned]]:
        by_name: dict[str, list[Planned]] = {}
        for step in self._steps:
            for tool in step.recommendations:
                by_name.setdefault(plain_name(tool["tool_name"]), []).append((step.seq, tool["tool_name"]))
                # An alternative is in the plan, but running it is not running the tool.
                for alternative in tool.get("alternatives", ()):
                    by_name.setdefault(plain_name(alternative), [])
        return by_name
