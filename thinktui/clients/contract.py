"""What the parts of a client's package give. Each may be left out, and a method's default means "cannot".

| File | Defines |
|---|---|
| `__init__.py` | `TITLE`, and perhaps `REASONING_ADVICE`. It imports nothing. |
| `hooks.py` | `HOOKS`, a `Hooks` |
| `transcript.py` | `TRANSCRIPTS`, a `Transcripts`. `json_lines.py` has most of one for a file of JSON lines. |
| `live.py` | `LIVE`, a `Live` |
| `install.py` | `installation(name)`, which returns the `Installation` of `installation.py` |
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from thinktui.clients.events import Answer, Call, Ended, Event, Json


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
        self.project = ""
        """A name, for a transcript that does not say which folder it is from."""
        self.root = ""
        """Is the same for a conversation and its forks, where a fork's transcript replays what came before."""
        self.is_fork = False
        self.turn = ""


class Hooks:
    """What a client's hooks send, and what they take back."""

    events: Mapping[str, Callable[[Json], list[Event]]] = {}
    """By `hook_event_name`. The last event of each list is the one that the client waits for."""
    before_tool = ""
    """The hook in which a call can be held."""
    program = ""
    """What its process is called."""
    headless_words: tuple[str, ...] = ()
    """In its command line, these mean that nobody is at its screen."""
    tells_of_denials = True
    """Otherwise a request is taken to be over when the agent's next call begins."""
    has_a_late_transcript = False
    """A turn's last words may be saved only after its last hook."""
    tells_agents_apart = True
    """Otherwise they tell of a sub-agent's calls as if they were its parent's."""

    takes_answers = False
    """A request for permission can be answered from the monitor, in its hook or by `Live.request`."""
    confirms_answers = False
    """It sends `Answered`. Otherwise an answer is on record once the waiting hook has it."""
    denies_all_at_once = False

    mcp_name = ""
    """What it calls itself when it connects to the server."""
    served: Mapping[str, tuple[str, ...]] = {}
    """The hooks that it can send to the running server, in place of a command, each with the fields to ask for."""
    hears_by_hook = False
    """Its models may never see a tool's result, so replies are left to the hooks."""
    conversation_variable = ""
    """Tells the server the conversation's id. So may any of `conversation_keys`, in a call's `_meta`."""
    conversation_keys: tuple[str, ...] = ()
    call_key = ""
    """Where in `_meta` the server finds the id that the hooks know a call by."""

    def origin(self, payload: Json) -> Origin | None:
        """None for an event that is not this client's."""
        return None

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        """What the hook prints to pass on a message. It is asked only for a held call, or with `takes_message`."""
        raise NotImplementedError

    def decision(self, call: Call, answer: Answer) -> Json:
        """What a waiting hook prints to pass on the user's answer. It is asked only with `takes_answer`."""
        raise NotImplementedError

    def as_it_stands(self, call: Call) -> Call:
        """A request that the user can change in the client while it waits. OSError if that cannot be known."""
        return call

    def served_payload(self, arguments: Json, meta: object) -> Json:
        """One of `served`, as the hook command would have had it."""
        return arguments

    def is_headless(self, command: list[str]) -> bool:
        return any(word in self.headless_words for word in command[1:])


class Source:
    """One transcript: a file, or a conversation in a database."""

    def __init__(self, path: str, name: str, modified: float = 0, stamp: object = None) -> None:
        self.path, self.modified = path, modified
        self.name = name
        """Tells it from the client's others, and stays the same if its file moves."""
        self.stamp = stamp
        """JSON that changes whenever the transcript does. None if it is not there yet."""
        self.files = [path]
        """Those that change when it does."""
        self.is_for_sync_only = False
        """Its hooks tell all by themselves, and give their events the keys that a reading would."""
        self.is_sub_agents = False
        self.original = path
        """Where the client's other files are looked for, if `path` is a copy."""
        self.first_turn = ""
        """The id of a sub-agent's first turn, if a hook has given it. What comes before that is its parent's."""


class Rewritten(Exception):
    """A place is not in its transcript any more."""


class Reading:
    """One pass over a stretch of a transcript. Its facts are as of the last event that it gave."""

    place: object = None
    """Where to go on from: JSON that only this client understands."""
    git_branch = ""
    context_tokens = 0
    version = ""
    """The client's."""
    is_a_chore = False
    """It holds something that is no conversation of the user's, such as a warm-up, and that was left out."""
    damaged = 0
    is_cut_off = False
    """Its last record is unfinished, and is left for the next reading."""

    def __init__(self) -> None:
        self.records = 0
        self.unknown_records: dict[str, int] = {}
        self.unknown_results: dict[str, int] = {}
        """How many were not understood, by their type and by their tool."""

    def note_unknown_record(self, kind: str) -> None:
        self.unknown_records[kind] = self.unknown_records.get(kind, 0) + 1

    def unknown_result(self, call: Call, output: str) -> Ended:
        """For a result in a shape that gives no verdict."""
        self.unknown_results[call.name] = self.unknown_results.get(call.name, 0) + 1
        ended = Ended(call, "unknown", output)
        ended.status = None
        return ended

    def events(self) -> Iterator[Event]:
        """In order, each with its `key`. It may raise `Rewritten` before the first, and OSError."""
        raise NotImplementedError


class Transcripts:
    """What a client saves. No client promises its format, so any record may mean nothing."""

    has_history = False
    """`sync` can find them, with no hook to name them."""
    are_shared_by_agents = False
    """A sub-agent has none of its own. Its events are among its parent's, each with its `agent`."""

    def watched(self) -> list[str]:
        """The folders in which they lie, whether or not those exist."""
        return []

    def recent(self, since: float) -> Iterable[Source]:
        return ()

    def changed(self, paths: set[str]) -> Iterable[Source]:
        """Those that a change to these files may have touched."""
        return self.recent(0)

    def source_of(self, origin: Origin) -> Source | None:
        """The one that a hook's event belongs to."""
        return None

    def in_file(self, copy: str, original: str) -> list[Source]:
        """What `import` finds in a file: a conversation, then its sub-agents. Empty if it is not this client's."""
        return []

    def origin(self, source: Source) -> Origin | None:
        """None if it holds no conversation."""
        return None

    def carried_on_by(self, source: Source) -> str:
        """The id of a conversation that the client has ended, to go on with it in this one."""
        return ""

    def read(self, source: Source, place: object, until: object = None) -> Reading:
        """From a place, or with None from the start."""
        raise NotImplementedError

    def end(self, source: Source) -> object:
        """The place after all that it holds now, found without reading that."""
        raise NotImplementedError

    def bytes_after(self, source: Source, place: object) -> int:
        """Roughly. A hook leaves a long stretch to `sync`."""
        return 0


class Running:
    """A client's process, and the conversation that its hooks last told of."""

    def __init__(self, pid: int | None, conversation: str, transcript: str) -> None:
        self.pid, self.conversation, self.transcript = pid, conversation, transcript


class Glance:
    """How a client itself says that it stands, and since when.

    That is `working`, `asking` for permission, `questioning`, `idle`, `failed`, or in a `menu`.
    """

    def __init__(self, state: str, at: float) -> None:
        self.state, self.at = state, at


class Request:
    """What a client waits for, whole and unmasked. It is never stored."""

    tool: str
    category: str
    arguments: object
    folder: str = ""
    also_denied: int = 0
    """How many other requests the client denies with this one."""
    can_be_allowed = True
    """False on another machine, where it can only be denied."""

    def is_open(self) -> bool:
        raise NotImplementedError

    def answer(self, answer: Answer) -> bool:
        """False if the request had ended."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


class Live:
    """A running client, apart from its hooks. OSError or ValueError says why one of its ways has failed."""

    resume = ""
    """The command that, with a conversation's id, brings it back."""
    can_be_woken = False
    """By `wake`. A plugin that asks for replies needs none of this."""
    holds_requests = False
    """Its requests come from `request`, and not from a hook that waits."""

    def glance(self, running: Running, agent: str | None) -> Glance | None:
        return None

    def conversation_in(self, pid: int) -> str:
        """The id of the conversation that it is in now. Empty if it does not tell."""
        return ""

    def window_title(self, running: Running) -> str:
        """What it puts in its window's title, where that names the conversation."""
        return ""

    def has_lost_its_window(self, running: Running, folder: str) -> bool:
        """Its process is a daemon, and the user has quit every window that could show the conversation."""
        return False

    def wake(self, running: Running, prompt: str, *, was_interrupted: bool) -> None:
        raise NotImplementedError

    def is_listening(self, running: Running) -> bool:
        """Whether `request` can work, as far as can be told without asking."""
        return False

    def request(self, running: Running, agent: str | None, call_id: str) -> Request:
        """A message with a denial is not passed on."""
        raise NotImplementedError
