from msgspec.structs import replace

from tests.support import stored
from thinktui.core.model import plans


def test_the_available_tools_are_gathered_once_however_long_the_plan(agent, spool, monkeypatch):
    names = [f"tool-{number}" for number in range(50)]
    agent.step(recommended_tools=[{"tool_name": name} for name in [*names, "absent"]])
    step = replace(stored(spool).step(1), available_mcp_tools=names)
    gatherings, gather = [], plans.tool_names
    monkeypatch.setattr(plans, "tool_names", lambda *lists: gatherings.append(lists) or gather(*lists))
    lines = [text for _, text in plans.particulars(step)]
    assert (lines, len(gatherings)) == ([*names, "absent (not available)"], 1)
