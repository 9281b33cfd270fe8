"""A session on another machine goes by `NAME:ID`, since two machines may have the same id. One here goes by its id."""


def machine_of(handle: str) -> str:
    """Empty for this one."""
    return handle.rpartition(":")[0]


def own_id(handle: str) -> str:
    """What the session's own machine calls it."""
    return handle.rpartition(":")[2]


def handle_of(machine: str, file_id: str) -> str:
    return f"{machine}:{file_id}" if machine else file_id
