"""Claude Code. It sends no hook on a denial or on Esc; its transcript tells of both."""

TITLE = "Claude Code"
REASONING_ADVICE = (
    'Claude Code asks for summaries of it only with "showThinkingSummaries": true in its settings, '
    "and never with --print."
)
