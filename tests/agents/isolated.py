"""The half of the runner inside the private network: it serves the script, and starts the client."""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import psutil

from tests.agents.packages import CLIENTS


def bring_up_loopback():
    """What `ip link set lo up` does, for machines without that program."""
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def serve_script(client, job, requests):
    """Answer in the client's own API on a free port, and return the address."""
    answers = iter(job.script)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
            answer = None
            if client.wants_answer(self.path, body):
                requests.append({"time": time.time(), "body": body})
                if job.interactive:  # Nobody waits for such a run's result.
                    (job.home / "last-request.json").write_text(json.dumps(body))
                answer = next(answers, {"say": "The script has ended."})
                if plan_file := re.search(r"/[\w./-]+/plans/[\w-]+\.md", json.dumps(body)):
                    answer = json.loads(json.dumps(answer).replace("{plan_file}", plan_file[0]))
                if "before" in answer:
                    subprocess.run(
                        answer["before"], shell=True, stdout=subprocess.DEVNULL, env=job.env, cwd=job.project
                    )
            if error := answer and answer.get("error"):
                kind, data = "application/json", json.dumps({"error": {"message": error, "code": 400}}).encode()
            else:
                kind, data = client.response(self.path, body, answer, len(requests))
            self.send_response(400 if error else 200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def do_GET(self):
            self.send_error(404)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def run_client(command, env, job):
    """The exit status and the output. The output goes to a file, which a lingering child cannot keep us reading."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        streams = {} if job.interactive else {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = psutil.Popen(command, env=job.env | env, cwd=job.project, **streams)
        try:
            process.wait(job.seconds)
        except psutil.TimeoutExpired:
            for started in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()
        status = int(process.wait())
        output.seek(0)
        return status, output.read()


def main(asked, result):
    job = SimpleNamespace(**json.loads(Path(asked).read_text()))
    job.home, job.project = Path(job.home), Path(job.project)
    job.runs_commands = any("shell" in answer or "tool" in answer for answer in job.script)
    client, requests = CLIENTS[job.name], []
    bring_up_loopback()
    command, env = client.launch(serve_script(client, job, requests), job)
    started = time.monotonic()
    status, output = run_client(command, env, job)
    run = {"exit": status, "output": output, "seconds": time.monotonic() - started, "requests": requests}
    Path(result).write_text(json.dumps(run))


if __name__ == "__main__":
    main(*sys.argv[1:])
