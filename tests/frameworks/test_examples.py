"""The examples in docs/server.md, against a scripted model. `make frameworks` runs them in a network of their own."""

import json
import re
import subprocess
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.agents.isolated import bring_up_loopback
from tests.agents.runner import environment
from tests.frameworks.environments import NEEDS, python_for
from tests.support import STEPS, run, run_json, step

PAGE = (Path(__file__).parents[2] / "docs" / "server.md").read_text(encoding="utf-8")
REPLY = "Weigh Postgres too."


def example(heading):
    return re.search(rf"# {heading}\n.*?```python\n(.*?)```", PAGE, re.DOTALL)[1]


def answer_to(path, number, arguments):
    """A call of our tool or, with no arguments, the last words, in either of OpenAI's two APIs."""
    call = {"name": STEPS, "arguments": json.dumps(arguments)}
    if path.endswith("/responses"):
        words = {"type": "output_text", "text": "Done.", "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [words]}
        if arguments:
            item = {"type": "function_call", "call_id": f"call_{number}", **call}
        return {"object": "response", "status": "completed", "output": [item | {"id": f"item_{number}"}]}
    message = {"role": "assistant", "content": "Done."}
    if arguments:
        message = {"role": "assistant", "tool_calls": [{"id": f"call_{number}", "type": "function", "function": call}]}
    return {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


def run_example(framework, home, script, change=lambda code: code):
    """Each beat is called before the model answers, and gives its call. Returns what the model was sent."""
    requests, beats = [], iter(script)

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            answer = answer_to(self.path, len(requests), next(beats, dict)())
            data = json.dumps(answer | {"id": f"r{len(requests)}", "model": "gpt-5", "created": 1, "created_at": 1})
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(data.encode())

        def log_message(self, *_):
            pass

    bring_up_loopback()
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        code = textwrap.indent(example("Your own agents") + change(example(framework)), "    ")
        env = environment(home) | {"OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1"}
        env |= {"OPENAI_API_KEY": "dummy", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
        program = f"import asyncio\nasync def main():\n{code}asyncio.run(main())"
        done = subprocess.run(
            [python_for(framework), "-c", program], env=env, capture_output=True, text=True, timeout=180
        )
        model.shutdown()
    assert done.returncode == 0, done.stderr
    return requests


def after(*command, then):
    def beat():
        run(*command)
        return then

    return beat


@pytest.mark.parametrize("framework", NEEDS)
def test_an_example_gives_one_chain_and_gets_a_reply(framework, home):
    needs = []
    script = [
        lambda: step(1, total=3),
        after("reply", "last", REPLY, then=step(2, total=3)),
        lambda: needs.extend(row["need"] for row in run_json("ls")) or step(3, total=3),
    ]
    requests = run_example(framework, home, script)
    assert [request.count(REPLY) for request in requests] == [0, 0, 1, 1]
    assert "is from me" in requests[0] and needs == [None]
    assert [(row["steps"], row["status"]) for row in run_json("ls")] == [(3, "done")]


def test_a_model_can_mend_two_refused_steps(home):
    plan = {"available_tools": ["read_file"], "recommended_tools": [{"tool_name": "grep"}]}
    requests = run_example("Pydantic AI", home, [lambda: step(1, **plan)] * 2 + [lambda: step(1, total=1)])
    assert "recommend only these tools: read_file" in requests[1] and run_json("ls")[0]["steps"] == 1


@pytest.mark.parametrize("keeps_time_out", [True, False])
def test_a_hold_outlasts_five_seconds_or_the_user_is_told(home, keeps_time_out):
    def held():
        run("hold", "last")
        if keeps_time_out:
            threading.Timer(7, run, ("reply", "last", REPLY)).start()
        return step(2)

    def change(code):
        return code if keeps_time_out else code.replace(", client_session_timeout_seconds=60", "")

    requests = run_example("OpenAI Agents SDK", home, [lambda: step(1), held], change)
    assert (REPLY in requests[-1], "gave up on a held call" in run("ls")) == (keeps_time_out, not keeps_time_out)
