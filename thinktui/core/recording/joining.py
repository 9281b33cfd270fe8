"""Joins a call of one of our tools to the conversation that its client's hooks are recording."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from thinktui.core.model.identity import Caller
from thinktui.core.storage import claims
from thinktui.core.storage.spool import Spool


class Claim(msgspec.Struct):
    """What a hook knows of a call that the server cannot."""

    project: str
    owner: str
    session: str
    client: str
    agent: str | None = None
    git_branch: str | None = None
    hears_by_hook: bool = False


def take_claim(spool: Spool, call_id: str | None, tool: str, sent: Mapping[str, Any]) -> Claim | None:
    """What a hook left for this call. It can be had only once."""
    root = str(spool.root)
    if not claims.are_in_use(root):
        return None
    found = claims.take(root, claims.by_id(call_id)) if call_id else None
    found = found or claims.take(root, claims.by_words(tool, sent.get("thought")))
    try:
        return msgspec.convert(found, Claim) if found else None
    except msgspec.ValidationError:
        return None


def joined(caller: Caller, claim: Claim | None) -> Caller:
    if claim is None:
        return caller
    author = replace(caller.author, client=claim.client, agent=claim.agent, git_branch=claim.git_branch)
    return Caller(claim.project, claim.owner, author, claim.session, claim.hears_by_hook)
