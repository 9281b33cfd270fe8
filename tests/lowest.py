"""Prints constraints for `make lowest`: each dependency at the lower bound that pyproject.toml gives it."""

import re
import tomllib
from pathlib import Path

root = Path(__file__).parents[1]
for requirement in tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]:
    if not (bound := re.match(r"([\w.-]+)>=([\d.]+)", requirement)):
        raise SystemExit(f"{requirement} has no lower bound")
    print(f"{bound[1]}=={bound[2]}")

# The test tools stay at their usual versions.
for pin in (root / "constraints.txt").read_text().splitlines():
    if pin.startswith(("hypothesis==", "pytest")):
        print(pin)
