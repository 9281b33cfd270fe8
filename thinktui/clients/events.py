"""The neutral events that a client's hooks and transcript are translated into."""

Json = dict[str, object]
UNFINISHED = -1
"""The status of a command that was cut short, or goes on in the background."""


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
        self.shortfall = ""
        """Why nothing is known of its lines, as in `FileChange`."""
        self.is_inexact = False
        """Its white space may not be the file's."""
        self.may_lack_cr = False
        """The client tells of every file as if its lines ended in LF."""
        self.facts: Json = {}
        """More fields to store."""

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
        self.likeness = ""
        """Where a client's hooks give no id, a checksum of its name and arguments, from the transcript too."""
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
        self.does_not_wait = False
        """It asks, and the agent works on meanwhile."""
        self.edits: list[Edit] = []
        self.todos: list[Json] = []
        """The whole list or, with an `id`, one item of it."""
        self.folder = ""
        """Where it runs, if that is not where the conversation began."""


class Event:
    at = 0.0
    """The client's own time for it, where it gives one."""
    key = ""
    """In a transcript, what tells it from every other event, however often and under whatever name that is read."""
    agent = ""
    """The sub-agent that it is about, if that is not the origin's."""
    takes_message = False
    """A message from the user that is put in the hook's answer will reach the model."""


class Prompted(Event):
    """A turn begins. The text is empty if the client wrote the prompt itself."""

    takes_message = True

    def __init__(self, text: str, *, has_hook: bool = True, is_aside: bool = False) -> None:
        self.text = text.strip() and text
        self.is_aside = is_aside
        """The agent took it in while it worked on an earlier one, and so no turn begins."""
        self.has_hook = has_hook
        """False for a command that the client runs itself, of which only its transcript tells."""


class Withdrawn(Event):
    """The user has taken back a prompt that was queued, and whose hook has come already."""


class WasAside(Event):
    """The prompt of which a hook has told began no turn."""


class Rewound(Event):
    """The user has taken the conversation back, by so many turns, or to before the prompt of that time."""

    def __init__(self, *, turns: int = 0, since: float = 0) -> None:
        self.turns, self.since = turns, since


class Retrying(Event):
    """The client has met an error, and waits to try again."""

    def __init__(self, error: str) -> None:
        self.error = error


class Spoke(Event):
    """The kind is `said`, or `summary` for reasoning."""

    def __init__(self, kind: str, text: str, at: float = 0) -> None:
        self.kind, self.text, self.at = kind, text, at


class Began(Event):
    def __init__(self, call: Call, *, takes_message: bool = False) -> None:
        self.call, self.takes_message = call, takes_message


class Asked(Event):
    """The user is asked for permission. Without a call's id, it is taken to be about the latest.

    With `takes_answer`, the client shows its own dialog while the hook waits, and obeys whichever answers first.
    """

    def __init__(self, call: Call | None, question: str = "", *, takes_answer: bool = False) -> None:
        self.call, self.question, self.takes_answer = call, question, takes_answer


class Approved(Event):
    """The wait for a call is over, or with no call, for all. `by` is `client`, `monitor` or `time-out`."""

    def __init__(self, call: Call | None = None, by: str = "client", *, was_asked: bool = False) -> None:
        self.call, self.by = call, by
        self.was_asked = was_asked
        """Otherwise a transcript says the same of every call that starts, which is news only while one waits."""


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
        """A command's own status. A client makes it None if `ok` does not mean 0."""
        self.has_failed_tests = False
        """The client says so, whatever the output shows."""


class Finished(Event):
    """The agent has ended its turn. If a message goes back, the turn goes on."""

    def __init__(self, last_words: str = "", *, takes_message: bool = False) -> None:
        self.last_words, self.takes_message = last_words, takes_message
        self.still_working: list[str] | None = None
        """The sub-agents that go on, where the client says."""
        self.background_shells = 0
        self.are_all_its_words = False
        """`last_words` has all that was said in the turn, and not only its end."""
        self.error = ""


class Marked(Event):
    """A turn goes on or is over, in one of the ways that a `turn` line names."""

    def __init__(self, state: str, *, error: str = "", agent: str = "", is_a_guess: bool = False) -> None:
        self.is_a_guess = is_a_guess
        """It is dropped where there are hooks, which know."""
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


class Answer:
    """The user's, to a request. For each question, `choices` has the labels that they chose."""

    def __init__(self, allows: bool, message: str = "", choices: list[list[str]] | None = None) -> None:
        self.allows, self.message, self.choices = allows, message, choices or []


class Answered(Event):
    """The client has taken the user's answer from the monitor or, with a `refusal`, has not."""

    def __init__(self, call: Call, answer: Answer, refusal: str = "") -> None:
        self.call, self.answer, self.refusal = call, answer, refusal
