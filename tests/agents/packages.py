"""The pinned clients, installed from npm. Running this module installs them all, and the reference thinking server."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.agents import claude_code, codex, copilot, gemini, opencode, pi
from tests.benchmarks.peers import REFERENCE

CLIENTS = {
    "claude-code": claude_code,
    "codex": codex,
    "copilot": copilot,
    "gemini": gemini,
    "opencode": opencode,
    "pi": pi,
}
CACHE = Path(os.environ.get("AGENT_CLIENTS_DIR") or Path(__file__).parents[2] / ".scratch" / "agents")


def installed(name):
    """The folder of the client's commands."""
    client = CLIENTS[name]
    return _from_npm(client.PACKAGE, client.VERSION, CACHE / name.replace("-", "_"), *getattr(client, "NEEDS", ()))


def reference_server():
    package, _, version = REFERENCE.rpartition("@")
    return _from_npm(package, version, CACHE / "reference") / "mcp-server-sequential-thinking"


def _from_npm(package, version, place, *others):
    """It is installed first, unless the pinned version is there."""
    manifest, ready = place / "node_modules" / package / "package.json", place / "ready"
    if not ready.exists() or json.loads(manifest.read_bytes())["version"] != version:
        npm = shutil.which("npm") or sys.exit("The real clients need Node 20 or later, with npm.")
        ready.unlink(missing_ok=True)
        command = [npm, "install", "--loglevel=error", "--no-audit", "--no-fund", "--prefix", place]
        subprocess.run([*command, f"{package}@{version}", *others], check=True, stdout=sys.stderr)
        ready.touch()
    return place / "node_modules" / ".bin"


if __name__ == "__main__":
    for name, client in CLIENTS.items():
        installed(name)
        print(f"{name} {client.VERSION} is in {CACHE}")
    reference_server()
