"""The words around the reply box: what it answers, and what will become of it."""

from thinktui.core.model.text import one_line
from thinktui.core.recording.talkback import MAX_REPLY_CHARACTERS
from thinktui.core.storage.cache import SessionCache
from thinktui.render.detail import entry_name
from thinktui.render.frame import Titles
from thinktui.render.sessions import seconds_left
from thinktui.render.spans import Line, wrap
from thinktui.view.composer import Composer


def reply_titles(composer: Composer, cache: SessionCache, length: int) -> Titles:
    name = entry_name(composer.subject)
    title: Line = [(f"Reply · {name}", ""), (f" · {composer.title}", "muted")]
    countdown: Line = [(f"held {seconds_left(composer.hold, cache.clock())}", "warning bold")] if composer.hold else []
    count = (f"{length:,} of {MAX_REPLY_CHARACTERS:,}", "error bold" if length > MAX_REPLY_CHARACTERS else "muted")
    return Titles(title, countdown, bottom_right=[count] if length > 0.9 * MAX_REPLY_CHARACTERS else [])


def reply_notice(composer: Composer, cache: SessionCache, width: int) -> list[Line]:
    return wrap([(words, "warning")], width, max_lines=2) if (words := _notice(composer, cache)) else []


def _notice(composer: Composer, cache: SessionCache) -> str:
    if composer.file_id not in cache.stats:
        return "This session has been cleared. The draft is kept."
    if composer.hold and composer.hold.call:
        return one_line(f"Your reply skips this call: {composer.hold.call}")
    if composer.hold:
        return "The agent is waiting, and gets your reply at once."
    if composer.is_late:
        return "The hold has ended and the call went on. Your draft is kept, and can go with the next call."
    status = cache.status(composer.file_id)
    if status == "waiting":
        return "A reply does not answer its question: do that in the agent's own window."
    return "This agent has stopped. It gets the reply only if it goes on." if status in ("done", "gone") else ""
