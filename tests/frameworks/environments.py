"""Installs the pinned frameworks. LangGraph's adapter needs an older MCP SDK than the others."""

import subprocess
import sys
from pathlib import Path

_CURRENT = ["pydantic-ai-slim[mcp,openai]==2.84.0", "openai-agents==0.30.0"]
_OLDER = ["langchain==1.7.1", "langchain-openai", "langchain-mcp-adapters==0.3.2"]
_FOLDER = Path(__file__).parents[2] / ".scratch" / "frameworks"
NEEDS = {"Pydantic AI": "current", "OpenAI Agents SDK": "current", "LangGraph": "older"}


def python_for(framework):
    return _FOLDER / NEEDS[framework] / "bin" / "python"


if __name__ == "__main__":
    for name, packages in (("current", _CURRENT), ("older", _OLDER)):
        ready = _FOLDER / name / "ready"
        if not ready.exists() or ready.read_text() != str(packages):
            subprocess.run([sys.executable, "-m", "venv", "--clear", ready.parent], check=True)
            pip = [ready.parent / "bin" / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*pip, *packages], check=True)
            ready.write_text(str(packages))
