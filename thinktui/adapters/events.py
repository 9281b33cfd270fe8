"""The contract for an adapter: what it must provide, and the neutral events that it translates into."""

from collections.abc import Callable, Iterable, Mapping

Json = dict[str, object]
UNFINISHED = -1
"""The status of a command that was cut short, or goes on in the background."""


class Origin:
    """Whose event or transcript it is."""

    def __init__(self, conversation: str, folder: str, *, agent: str = "", transcript: str = "") -> None:
        self.conversation = conversation
        self.folder = folder
        self.agent = agent
        """A sub-agent's id; empty for the main agent."""
        self.transcript = transcript
        self.workspace = ""
        """The project's folder, where the client settles it. Otherwise that is the repository around `folder`."""
        self.root = ""
        """Is the same for a conversation and its forks, where a fork's transcript replays what came before."""
        self.is_fork = False
        self.turn = ""


class Edit:
    """A change to one file. It is told by the whole texts, by a diff or by replacements, as the client allows."""

    def __init__(self, path: str, kind: str = "", *, moved_to: str = "", diff: str = "") -> None:
        self.path, self.moved_to, self.diff = path, moved_to, diff
        self.kind = kind
        """`add`, `delete`, or empty for a file that stays."""
        self.before: str | None = None
        self.after: str | None = None
        self.replacements: list[tuple[str, str]] = []
        self.replaces_all = False

    def applied_to(self, text: str) -> str | None:
        """None unless it is sure where each change goes."""
        from thinktui.core.model.diffs import read_hunks

        # Between line breaks, so that a hunk matches whole lines.
        hunks = [("\n" + "".join(hunk.old), "\n" + "".join(hunk.new)) for hunk in read_hunks(self.diff)]
        text = "\n" + text
        for old, new in hunks or self.replacements:
            if "\r\n" in text and old not in text:
                old, new = old.replace("\n", "\r\n").removeprefix("\r"), new.replace("\n", "\r\n").removeprefix("\r")
            if not old or old not in text or (text.count(old) > 1 and not self.replaces_all):
                return None
            text = text.replace(old, new)
        return text[1:]


class Call:
    """One call of a tool. Without a name, only its id is known."""

    def __init__(self, name: str, arguments: object, call_id: str = "", category: str = "other") -> None:
        self.name, self.arguments, self.id, self.category = name, arguments, call_id, category
        self.text = ""
        """What was asked, if the arguments come to one text, such as a command."""
        self.subject = ""
        """The part of it that says most, where that is neither the text nor a well-known argument."""
        self.body = ""
        """A plan, a question or a brief, in Markdown."""
        self.shown = arguments
        """All that the user must see before they allow it."""
        self.asks = False
        """It waits for the user's answer."""
        self.edits: list[Edit] = []
        self.todos: list[Json] = []
        """The whole list or, with an `id`, one item of it."""
        self.folder = ""
        """Where it runs, if that is not where the conversation began."""


class Event:
    at = 0.0
    """The client's own time for it, where it gives one."""
    agent = ""
    """The sub-agent that it is about, if that is not the origin's."""
    takes_message = False
    """A message from the user that is put in the hook's answer will reach the model."""


class Prompted(Event):
    """A turn begins. The text is empty if the client wrote the prompt itself."""

    takes_message = True

    def __init__(self, text: str) -> None:
        self.text = text.strip() and text


class Spoke(Event):
    """The kind is `said`, or `summary` for reasoning."""

    def __init__(self, kind: str, text: str, at: float = 0) -> None:
        self.kind, self.text, self.at = kind, text, at


class Began(Event):
    def __init__(self, call: Call, *, takes_message: bool = False) -> None:
        self.call, self.takes_message = call, takes_message


class Asked(Event):
    """The user is asked for permission. Without a call, it is taken to be about the latest.

    With `takes_answer`, the client shows its own dialog while the hook waits, and obeys whichever answers first.
    """

    def __init__(self, call: Call | None, question: str = "", *, takes_answer: bool = False) -> None:
        self.call, self.question, self.takes_answer = call, question, takes_answer


class Approved(Event):
    """The wait for a call is over, or with no call, for all. `by` is `client`, `monitor` or `time-out`."""

    def __init__(self, call: Call | None = None, by: str = "client") -> None:
        self.call, self.by = call, by


class Ended(Event):
    def __init__(
        self,
        call: Call,
        state: str,
        output: str = "",
        *,
        exit_code: int | None = None,
        duration_ms: int | None = None,
        takes_message: bool = False,
    ) -> None:
        self.call, self.state, self.output, self.takes_message = call, state, output, takes_message
        self.exit_code, self.duration_ms = exit_code, duration_ms
        self.status: int | None = exit_code or (0 if state == "ok" else UNFINISHED)
        """A command's own status. An adapter makes it None if `ok` does not mean 0."""


class Finished(Event):
    """The agent has ended its turn. If a message goes back, the turn goes on."""

    def __init__(self, last_words: str = "", *, takes_message: bool = False) -> None:
        self.last_words, self.takes_message = last_words, takes_message
        self.still_working: list[str] | None = None
        """The sub-agents that go on, where the client says."""
        self.background_shells = 0
        self.error = ""


class Marked(Event):
    """A turn goes on or is over, in one of the ways that a `turn` line names."""

    def __init__(self, state: str, *, error: str = "", agent: str = "") -> None:
        self.state, self.error, self.agent = state, error, agent


class Delegated(Event):
    """A sub-agent begins its work, for the call with this id."""

    def __init__(self, agent: str, call_id: str, task: str = "") -> None:
        self.agent, self.call_id, self.task = agent, call_id, task


class Compacted(Event):
    """The client has put a summary in place of the conversation so far."""


class Titled(Event):
    """`by` is `user` or `client`."""

    def __init__(self, title: str, by: str) -> None:
        self.title, self.by = title, by


class Glance:
    """How a client itself says that it stands, and since when: `working`, `asking`, `idle`, or in a `menu`."""

    def __init__(self, state: str, at: float) -> None:
        self.state, self.at = state, at


class Answer:
    """The user's, to a request. For each question, `choices` has the labels that they chose."""

    def __init__(self, allows: bool, message: str = "", choices: list[list[str]] | None = None) -> None:
        self.allows, self.message, self.choices = allows, message, choices or []


class Answered(Event):
    """The client has taken the user's answer from the monitor or, with a `refusal`, has not."""

    def __init__(self, call: Call, answer: Answer, refusal: str = "") -> None:
        self.call, self.answer, self.refusal = call, answer, refusal


class Transcript:
    """Reads the lines of one transcript, in order. No client promises its format, so any line may mean nothing."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.first_turn = ""
        """The id of a sub-agent's first turn, if a hook has given it. What comes before that is its parent's."""
        self.git_branch = ""
        self.context_tokens = 0
        self.has_reviewer: bool | None = None
        """A model of the client's own answers requests for permission."""

    @property
    def is_settled(self) -> bool:
        """A new reader could take over here: no line so far is needed to understand those to come."""
        return True

    def origin(self, lines: Iterable[Json]) -> Origin | None:
        """From the first lines. None unless they are this client's."""
        return None

    def companions(self) -> list[str]:
        """The transcripts of its sub-agents, where their place follows from its own."""
        return []

    def read(self, line: Json) -> Iterable[Event]:
        raise NotImplementedError


class Adapter:
    name: str
    program: str
    """What its process is called."""
    hooks: dict[str, Callable[[Json], list[Event]]]
    """By `hook_event_name`. The last event of each list is the one that the client waits for."""
    before_tool: str
    """The hook in which a call can be held."""
    transcript: type[Transcript] | None = None
    transcript_files: tuple[str, ...] = ()
    """Patterns under `transcript_folder()`: that of conversations first, then any of sub-agents."""
    hears_by_hook = False
    """Its models may never see a tool's result, so replies are left to the hooks."""
    conversation_variable = ""
    """Tells the server the conversation's id. So may any of `conversation_keys`, in a call's `_meta`."""
    conversation_keys: tuple[str, ...] = ()
    call_key = ""
    """Where in `_meta` the server finds the id that the hooks know a call by."""

    mcp_name = ""
    """What it calls itself when it connects to the server."""
    served_hooks: Mapping[str, tuple[str, ...]] = {}
    """The hooks that it can send to the running server, in place of a command, each with the fields to ask for."""

    reasoning_advice = ""
    """Why it gives no summaries of the model's reasoning by default, and its own setting for them."""
    resume: str
    """The command that, with a conversation's id, brings it back."""
    headless_words: tuple[str, ...]
    """In its command line, these mean that nobody is at its screen."""
    takes_answers = True
    confirms_answers = False
    """It sends `Answered`. Otherwise an answer is on record once the waiting hook has it."""
    denies_all_at_once = False
    tells_of_denials = True
    """Otherwise a request is taken to be over when the agent's next call begins."""

    def is_headless(self, command: list[str]) -> bool:
        return any(word in self.headless_words for word in command[1:])

    def glance(self, transcript: str, conversation: str, pid: int | None, agent: str | None) -> Glance | None:
        """None if it has no way to tell. OSError or ValueError says why its way has failed."""
        return None

    def conversation_in(self, pid: int) -> str:
        """The id of the conversation that a running client is in now. Empty if it does not tell."""
        return ""

    def as_it_stands(self, call: Call) -> Call:
        """A request that the user can change in the client while it waits. OSError if that cannot be known."""
        return call

    def served_payload(self, arguments: Json, meta: object) -> Json:
        """One of `served_hooks`, as the hook command would have had it."""
        raise NotImplementedError

    def title_of(self, transcript: str, conversation: str) -> str:
        """What it puts in its window's title, where that names the conversation."""
        return ""

    def decision(self, call: Call, answer: Answer) -> Json:
        """What a waiting hook prints to pass on the user's answer."""
        raise NotImplementedError

    def transcript_folder(self) -> str:
        raise NotImplementedError

    def origin(self, payload: Json) -> Origin | None:
        """None for an event that is not this client's."""
        raise NotImplementedError

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        """What the hook prints to pass on a message."""
        raise NotImplementedError
