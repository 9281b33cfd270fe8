"""The JavaScript that runs inside a client. Each file lies beside its adapter."""

import json
from pathlib import Path


def plugin_source(client: str, command: list[str]) -> str:
    """Set to run this command."""
    source = Path(__file__).with_name(f"{client.replace('-', '_')}.js").read_text(encoding="utf-8")
    return source.replace(json.dumps(["thinktui-hook", client]), json.dumps(command), 1)
