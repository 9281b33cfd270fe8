"""What the shell offers for SESSION."""

from collections import Counter

from click.shell_completion import CompletionItem

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.handles import own_id
from thinktui.core.model.text import hyphenated, one_line
from thinktui.machines import lookup
from thinktui.machines.every import Machines

# A title costs a read of the session, and the user is waiting.
_TITLED = 50


def session_completions(machines: Machines, start: str, *, trashed: bool) -> list[CompletionItem]:
    """Newest first, each with its title, which zsh and fish show beside it."""
    try:
        files = machines.candidates(in_trash=trashed)
    except ThinktuiError:
        return []
    titles = {file.file_id: file.title() for file in reversed(files[:_TITLED])}
    uses = Counter(map(hyphenated, titles.values()))
    offers = {lookup.LAST: titles[files[0].file_id]} if files and lookup.LAST.startswith(start) else {}
    for file in files:
        title = titles.get(file.file_id, "")
        # The id of an unnamed session says nothing, and bash shows no titles, so its title is offered in its place.
        goes_by_title = own_id(file.file_id).startswith(f"{DEFAULT_SESSION}-") and uses[hyphenated(title)] == 1
        names = [hyphenated(title), file.file_id] if goes_by_title else [file.file_id]
        if name := next((name for name in names if name and name.startswith(start)), None):
            offers.setdefault(name, title)
    return [CompletionItem(name, help=one_line(title, 60) or None) for name, title in offers.items()]
