"""Codex. Only its transcript says that a command failed, and its models may never see a tool's result."""

TITLE = "Codex"
REASONING_ADVICE = 'Codex asks for no summaries of it by default. Its setting is model_reasoning_summary = "detailed".'
