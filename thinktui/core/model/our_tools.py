"""The names of the server's tools, for code that cannot import the server."""

# The longer of two names that end alike comes first.
OUR_TOOLS = (
    "sequentialthinking_tools",
    "sequentialthinking",
    "sequential_thinking",
    "get_thinking_history",
    "clear_thinking_history",
    "think",
)
SERVER_TOOL = "thinktui_hook_event"
"""The unlisted one, which takes a client's hooks."""
MESSAGE_HEADING = "Message from the user watching in thinktui"
