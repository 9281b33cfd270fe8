"""An idle client's plugin asks whether there is a reply to start a turn with, or says that it could not."""

from thinktui.clients.events import Json
from thinktui.clients.payloads import text
from thinktui.core.model.text import one_line
from thinktui.core.recording import offers
from thinktui.core.recording.delivery import add_notice
from thinktui.hooks.steering import writer_for
from thinktui.intake.conversation import Conversation


def answer_wake(conversation: Conversation, payload: Json) -> Json:
    """The prompt to submit, or else the files whose coming says that it is worth asking again."""
    writer, client = writer_for(conversation)
    waiting = list(filter(conversation.spool.has_mail, conversation.reachable_ids))
    if refusal := text(payload, "refusal"):
        conversation.memory.watches_mail = False
        for file_id in waiting:
            offers.take_back(writer.spool, file_id)
        words = (
            f"The client would not start a turn with your reply, which stays queued. It said: {one_line(refusal, 200)}"
        )
        add_notice(writer, conversation.file_id, client, words)
        return {}
    conversation.memory.watches_mail = True
    if prompt := next(filter(None, (offers.make(writer, file_id, client) for file_id in waiting)), ""):
        return {"prompt": prompt}
    return {"mail": list(map(conversation.spool.mail_path, conversation.reachable_ids))}
