"""Installs the programs that thinktui is measured against."""

import subprocess
import sys
from pathlib import Path

FASTEST = "mcp-sequentialthinking-tools@0.0.3"
REFERENCE = "@modelcontextprotocol/server-sequential-thinking@2026.8.31"
TAILER = "toolong==1.5.0"
VIEWER = "agentsview==0.46.1"


class Peers:
    def __init__(self, folder: Path):
        modules = folder / "node_modules"
        self.fastest = ["node", str(modules / FASTEST.rpartition("@")[0] / "dist" / "index.js")]
        self.reference = ["node", str(modules / REFERENCE.rpartition("@")[0] / "dist" / "index.js")]
        self.toolong = [str(folder / "toolong" / "bin" / "tl")]
        folder.mkdir(parents=True, exist_ok=True)
        if not Path(self.reference[1]).exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", folder, FASTEST, REFERENCE], check=True)
        self.agentsview = [str(folder / "agentsview" / "bin" / "agentsview")]
        # Each has an environment of its own: toolong pins an older Textual.
        for name, package, command in (("toolong", TAILER, self.toolong), ("agentsview", VIEWER, self.agentsview)):
            if not Path(command[0]).exists():
                subprocess.run([sys.executable, "-m", "venv", folder / name], check=True)
                subprocess.run([folder / name / "bin" / "pip", "install", "--quiet", package], check=True)
