"""The pinned clients, installed from npm. Running this module installs all four."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.agents import claude_code, codex, gemini, opencode

CLIENTS = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "opencode": opencode}
CACHE = Path(os.environ.get("AGENT_CLIENTS_DIR") or Path(__file__).parents[2] / ".scratch" / "agents")


def installed(name):
    """The folder of the client's commands. It is installed first, unless the pinned version is there."""
    client, place = CLIENTS[name], CACHE / name.replace("-", "_")
    manifest, ready = place / "node_modules" / client.PACKAGE / "package.json", place / "ready"
    if not ready.exists() or json.loads(manifest.read_bytes())["version"] != client.VERSION:
        npm = shutil.which("npm") or sys.exit("The real clients need Node 20 or later, with npm.")
        ready.unlink(missing_ok=True)
        command = [npm, "install", "--loglevel=error", "--no-audit", "--no-fund", "--prefix", place]
        subprocess.run([*command, f"{client.PACKAGE}@{client.VERSION}"], check=True, stdout=sys.stderr)
        ready.touch()
    return place / "node_modules" / ".bin"


if __name__ == "__main__":
    for name, client in CLIENTS.items():
        installed(name)
        print(f"{name} {client.VERSION} is in {CACHE}")
