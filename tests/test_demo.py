from tests.support import until
from thinktui.core.model.entries import kind_of
from thinktui.core.recording import talkback
from thinktui.demo.stage import running_demo
from thinktui.machines.cache import SessionCache


def test_one_agent_of_the_demo_never_thinks_aloud_and_still_hears_a_reply():
    with running_demo(speed=10) as machine:
        spool = machine.spool

        def silent_agent():
            cache = SessionCache(spool)
            found = (file_id for file_id in cache.stats if cache.digest(file_id).project_name == "mobile-app")
            return next(((cache.digest(file_id), cache.session(file_id)) for file_id in found), None)

        summary, _ = until(silent_agent)
        talkback.send_reply(spool, summary.id, "use a fake clock")
        until(lambda: silent_agent()[0].looping)
        until(lambda: silent_agent()[0].phase == "ended")
        entries = silent_agent()[1].timeline()
        assert set(map(kind_of, entries)) == {"prompt", "summary", "action", "reply", "said"}
        assert any('You said: "use a fake clock"' in entry.thought for entry in entries)
        assert not spool.hook_log.exists()
