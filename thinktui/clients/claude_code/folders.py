"""Where it keeps its files."""

import os


def home() -> str:
    return os.path.normpath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def sessions_beside(transcript: str) -> str:
    """It has a file for each running process."""
    return os.path.normpath(os.path.join(transcript, "..", "..", "..", "sessions"))


def sub_agents_file(transcript: str, agent: str) -> str:
    return os.path.join(transcript.removesuffix(".jsonl"), "subagents", f"agent-{agent}.jsonl")
