"""pi, which speaks the same API as opencode. It has no permission prompts and no sub-agents."""

import json

from tests.agents import opencode

PACKAGE, VERSION = "@earendil-works/pi-coding-agent", "1.10.0"
NEEDS = ["node@22.24.0"]


def launch(url, job):
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy"}
    models = job.home / ".pi/agent/models.json"
    models.parent.mkdir(parents=True, exist_ok=True)
    models.write_text(
        json.dumps({"providers": {"scripted": provider | {"models": [{"id": "model", "reasoning": True}]}}})
    )
    mode = [] if job.interactive else ["--print"]
    return ["pi", "--model", "scripted/model", *mode, *job.flags, job.prompt], {"PI_OFFLINE": "1"}


def wants_answer(path, body):
    return bool(body.get("tools"))


def response(path, body, answer, number):
    return opencode.response(path, body, answer and in_its_names(answer), number)


def in_its_names(answer):
    rest = {key: value for key, value in answer.items() if key not in ("shell", "mcp")}
    if "shell" in answer:
        return rest | {"tool": "bash", "arguments": {"command": answer["shell"]}}
    if "mcp" in answer:
        return {"arguments": {}} | rest | {"tool": f"mcp__thinktui__{answer['mcp']}"}
    return answer
