"""`make conformance`: the TypeScript SDK's client and the official suite, against real servers. It needs Node 20."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support import SERVER, HttpServer
from thinktui.core.storage.spool import Spool
from thinktui_server.catalogue import TOOLS

PACKAGES = ("@modelcontextprotocol/sdk@1.32.3", "@modelcontextprotocol/conformance@0.1.13")
SCENARIOS = ("server-initialize", "ping", "tools-list", "prompts-list", "dns-rebinding-protection")

folder = Path(__file__).parents[2] / ".scratch" / "conformance"
folder.mkdir(parents=True, exist_ok=True)


def run(program, *arguments):
    subprocess.run([shutil.which(program) or program, *arguments], cwd=folder, check=True, timeout=600)


run("npm", "install", "--silent", "--prefix", folder, *PACKAGES)
shutil.copy(Path(__file__).with_name("client.mjs"), folder)
with tempfile.TemporaryDirectory() as spool:
    server = HttpServer(Spool(spool), "--tools", ",".join(TOOLS))
    try:
        run("node", "client.mjs", SERVER, spool, ",".join(TOOLS), server.url)
        for scenario in SCENARIOS:
            run("npx", "--no", "conformance", "server", "--url", server.url, "--scenario", scenario)
    finally:
        server.kill()
