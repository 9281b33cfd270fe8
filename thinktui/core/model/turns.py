"""A turn, and the plans of tools that agents make in it."""

from collections import defaultdict, deque
from itertools import islice

from thinktui.core.model.entries import (
    Action,
    Entry,
    Prompt,
    Said,
    Step,
    Thought,
    TreeLook,
)
from thinktui.core.model.repeats import MIN_RUN
from thinktui.core.model.tool_names import names_of_call, plain_name

_STEPS_IN_A_PLAN = 20
# A loop is over once this many other calls have followed its last failure.
_LOOP_REACH = 10

Planned = tuple[int, str]
"""A step's seq, and a tool as that step spelt it."""


class Plan:
    """The tools that one agent has recommended. It holds until the agent has acted and then thinks another step.

    Steps of one chain with no action between them make one plan, since models often plan in several steps.
    """

    def __init__(self) -> None:
        self._steps: deque[Step] = deque(maxlen=_STEPS_IN_A_PLAN)
        self._by_name: dict[str, list[Planned]] | None = None
        """Made at the first action."""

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
            self._by_name = {}
            for step in self._steps:
                for tool in step.recommendations:
                    self._by_name.setdefault(plain_name(tool["tool_name"]), []).append((step.seq, tool["tool_name"]))
                    # An alternative is in the plan, but running it is not running the tool.
                    for alternative in tool.get("alternatives", ()):
                        self._by_name.setdefault(plain_name(alternative), [])
        if not self._by_name:
            return None, []
        names = names_of_call(action.tool_name, action.input) & self._by_name.keys()
        return bool(names), [planned for name in names for planned in self._by_name[name]]


class Turn:
    """A prompt, and all that happened until the next. What came before the first prompt is a turn without one."""

    def __init__(self, prompt: Prompt | None = None) -> None:
        self.prompt = prompt
        self.entries: dict[int, Entry] = {}
        self.plans: defaultdict[str | None, Plan] = defaultdict(Plan)
        """By agent."""
        self.failures: dict[tuple[str | None, str, str], int] = {}
        """By agent, tool and input, how often a call has failed since it last worked."""
        self.opening: TreeLook | None = None
        """The look at its prompt. That one's files are from before the turn."""
        self.looks: list[TreeLook] = []
        """Those that tell what changed from its prompt up to the next."""
        self.is_rewound = False
        self.is_cut = False
        """Its calls, or the first of them, are no longer kept."""

    @property
    def calls(self) -> list[Action]:
        return [entry for entry in self.entries.values() if isinstance(entry, Action)]

    @property
    def is_work(self) -> bool:
        """A command that the client ran itself, such as /clear, is none."""
        if self.prompt and not self.prompt.thought.startswith("/"):
            return True
        if self.prompt:
            return self.has_answer
        return bool(self.calls)

    @property
    def has_answer(self) -> bool:
        return any(isinstance(entry, Action | Said | Thought) for entry in self.entries.values())

    @property
    def conclusion(self) -> Said | None:
        """The main agent's last words, if it did nothing after them."""
        for entry in reversed(self.entries.values()):
            if isinstance(entry, (Said, Action)) and not entry.by.agent:
                return entry if isinstance(entry, Said) else None
        return None

    def looping(self) -> tuple[Action, int] | None:
        """The latest try of an action that keeps failing, and how often it has failed."""
        latest = islice((entry for entry in reversed(self.entries.values()) if isinstance(entry, Action)), _LOOP_REACH)
        counts = ((action, self.failures.get(sameness(action), 0)) for action in latest)
        return next(((action, count) for action, count in counts if count >= MIN_RUN), None)


def sameness(action: Action) -> tuple[str | None, str, str]:
    return action.by.agent, action.tool_name, action.input
