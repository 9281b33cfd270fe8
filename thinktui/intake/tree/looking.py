"""Takes the look that a conversation has asked for, and stores what changed since its last one."""

import json
import os
import sys
import time
import tomllib
from contextlib import suppress

from thinktui import clients
from thinktui.clients import Client
from thinktui.clients.contract import Origin
from thinktui.clients.events import Edit
from thinktui.core.files import open_regular, read_regular, write_all
from thinktui.core.model.checksum import checksum
from thinktui.core.model.git import find_repository
from thinktui.core.storage import memory as memories
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.locking import lock_within
from thinktui.core.storage.memory import Memory
from thinktui.intake.conversation import Conversation
from thinktui.intake.edits import KEPT_FILES, files_of
from thinktui.intake.tree.comparing import Comparison
from thinktui.intake.tree.repository import NoLook, Repository
from thinktui.intake.tree.snapshot import Snapshot

SECONDS = 10


def look(spool: HookSpool, client: Client, conversation_id: str) -> None:
    """One at a time for a conversation. It does nothing if that look has been taken, or is too late to be true."""
    if not _is_wanted(spool):
        return
    conversation = Conversation(spool, client, Origin(conversation_id, ""), None)
    descriptor = open_regular(spool.path("looks", os.path.basename(conversation.path)), os.O_RDWR | os.O_CREAT)
    with open(descriptor, "rb") as file:
        if not lock_within(descriptor, SECONDS):
            return
        last = Snapshot.of(file.read())
        with conversation:
            pass  # The hook that asked has saved by now.
        asked_at = conversation.memory.look_asked_at
        if asked_at <= last.asked_at or time.time() - asked_at > SECONDS:
            return
        new = Snapshot()
        with suppress(NoLook):
            new = _look_and_store(conversation, last)
        new.asked_at = asked_at
        os.lseek(descriptor, 0, os.SEEK_SET)
        os.ftruncate(descriptor, 0)
        write_all(descriptor, json.dumps(vars(new)).encode())


def _is_wanted(spool: HookSpool) -> bool:
    """A file that cannot be read may be one that says no."""
    try:
        settings = tomllib.loads(read_regular(spool.path("config.toml")).decode("utf-8-sig"))
    except FileNotFoundError:
        return True
    except (OSError, ValueError):
        return False
    return settings.get("ask_git", True) is True


def _look_and_store(conversation: Conversation, last: Snapshot) -> Snapshot:
    memory = conversation.memory
    conversation.origin.folder = memory.folder
    workplace, repository = conversation.workplace(), _repository(memory)
    if last.top != repository.top:
        last = Snapshot()
    new = Snapshot()
    new.occasion, new.asked_at, new.config_time = memory.look_occasion, memory.look_asked_at, repository.config_time
    is_current = bool(last.top) and last.config_time == new.config_time
    new.settings = last.settings if is_current else repository.harmless_settings()
    is_between_turns = (last.occasion, new.occasion) == ("end", "prompt")
    with repository.with_only(new.settings):
        new.take(repository, last, workplace.secrets, is_in_turn=bool(last.top) and not is_between_turns)
        line = {"top": new.top, "occasion": new.occasion, "asked_at": new.asked_at, "ended_at": new.ended_at}
        if last.top:
            line |= {"last_asked_at": last.asked_at, "last_ended_at": last.ended_at}
            comparison = Comparison(repository, last, new, workplace.secrets)
            edits = comparison.edits()
            new.note_changes(last, [] if is_between_turns else list(edits))
            line |= _changes(comparison, list(edits.values()), conversation, last.asked_at)
    if is_between_turns:
        line["is_between_turns"] = True
    with conversation:
        # It may have been cleared meanwhile.
        if not conversation.spool.has_session(conversation.file_id):
            raise NoLook("its session is gone")
        head = {"kind": "tree", "v": 5, "by": conversation.author()}
        conversation.spool.append(conversation.file_id, conversation.key(conversation.session_name), [head | line])
    return new


def _repository(memory: Memory) -> Repository:
    found = find_repository(memory.tree or memory.folder)
    if found is None or os.path.realpath(found[0]) == os.path.realpath(os.path.expanduser("~")):
        raise NoLook("it is in no repository, or in the home folder's")
    return Repository(*found, deadline=time.monotonic() + SECONDS)


def _changes(comparison: Comparison, edits: list[Edit], conversation: Conversation, since: float) -> dict[str, object]:
    workplace, editors = conversation.workplace(), _edited_by_others(conversation, since)
    for edit in edits:
        edit.facts["edited_by"] = editors.get(edit.path, "")
    facts = {
        "files": files_of(edits, workplace.root, workplace.folder),
        "files_left_out": max(0, len(edits) - KEPT_FILES),
        "hidden": comparison.hidden_among([path for path, at in conversation.memory.edited.items() if at >= since]),
        "switched_to": comparison.switched_to,
    }
    return {name: fact for name, fact in facts.items() if fact}


def _edited_by_others(conversation: Conversation, since: float) -> dict[str, str]:
    editors: dict[str, str] = {}
    for file in our_files(conversation.spool.root, memories.FOLDER):
        with suppress(OSError):
            if file.path == conversation.path or file.stat().st_mtime < since:
                continue
            if (other := Memory.of(read_regular(file.path))) and other.default_id != conversation.memory.default_id:
                name = checksum(other.continues or other.conversation)
                editors |= {path: name for path, at in other.edited.items() if at >= since}
    return editors


if __name__ == "__main__":
    os.closerange(3, 256)  # The client may be waiting for a pipe that the hook had.
    look(HookSpool(sys.argv[1], SECONDS), clients.named(sys.argv[2]), sys.argv[3])
