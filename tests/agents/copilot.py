"""GitHub Copilot CLI with a provider of our own, which needs no account. It speaks the same API as opencode."""

import json
from pathlib import Path

from tests.agents import opencode

PACKAGE, VERSION = "@github/copilot", "1.0.102"
UNPACKED = Path(__file__).parents[2] / ".scratch/agents/copilot-unpacked"


def launch(url, job):
    env = {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "scripted",
        "COPILOT_OFFLINE": "true",
        "COPILOT_PKG_CACHE_HOME": str(UNPACKED),  # Without it, 235 MB are unpacked into each new home.
    }
    if job.interactive:
        trust_project(job)
        return ["copilot", "--interactive", job.prompt], env
    # To allow thinktui's own tools is the job of `thinktui install`.
    return ["copilot", "--prompt", job.prompt, "--allow-tool=shell", "--allow-tool=write", *job.flags], env


def trust_project(job):
    file = job.home / ".copilot/config.json"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps({"trustedFolders": [str(job.project.resolve())]}))


def wants_answer(path, body):
    return bool(body.get("tools"))


def response(path, body, answer, number):
    return opencode.response(path, body, answer and in_its_names(answer), number)


def in_its_names(answer):
    rest = {key: value for key, value in answer.items() if key not in ("shell", "mcp", "subagent")}
    if "shell" in answer:
        return rest | {"tool": "bash", "arguments": {"command": answer["shell"], "description": "Run a command"}}
    if "mcp" in answer:
        return {"arguments": {}} | rest | {"tool": f"thinktui-{answer['mcp']}"}
    if "subagent" in answer:
        task = {"name": "sub-task", "description": "A sub-task", "agent_type": "general-purpose", "mode": "sync"}
        return rest | {"tool": "task", "arguments": task | {"prompt": answer["subagent"]}}
    return answer
