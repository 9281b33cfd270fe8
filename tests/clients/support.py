from thinktui.clients.installable import client_named
from thinktui.setup.install import Setup

COMMAND = ["/opt/bin/thinktui-server"]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def given_file(name, content):
    client = client_named(name)
    write(client.file, content)
    return client


def install(client, hooks=None):
    """Whether anything changed."""
    setup = Setup(client)
    return _changed(list(setup.install(setup.launch(COMMAND), hooks=hooks)))


def uninstall(client):
    return _changed(Setup(client).uninstall())


def _changed(outcomes):
    for outcome in outcomes:
        if outcome.error:
            raise outcome.error
    return any(outcome.changed for outcome in outcomes)
