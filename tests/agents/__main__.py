"""One run by hand: python -m tests.agents CLIENT SCRIPT.json --home DIR --project DIR. It prints the run as JSON."""

import argparse
import json
import sys
from pathlib import Path

from tests.agents import runner
from tests.agents.packages import CLIENTS


def folder(text):
    return Path(text).resolve()


parser = argparse.ArgumentParser(description=runner.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("name", choices=CLIENTS)
parser.add_argument("script", type=lambda path: json.loads(Path(path).read_bytes()), help="a JSON file")
parser.add_argument("--home", type=folder, required=True, help="a scratch home folder, never a real one")
parser.add_argument("--project", type=folder, required=True, help="the folder that the agent works in")
parser.add_argument("--prompt", default=runner.PROMPT)
parser.add_argument("--interactive", action="store_true", help="the client's own screen, on this terminal")
parser.add_argument("--seconds", type=float, default=600, help="stop the client after this long")
json.dump(runner.run_agent(**vars(parser.parse_args()))._asdict(), sys.stdout)
