from typing import NamedTuple


class Settings(NamedTuple):
    """The server's flags."""

    spool: str | None
    project: str | None
    tools: tuple[str, ...]
    verbose: bool
    http: bool
    host: str
    port: int
    allowed_hosts: tuple[str, ...]
