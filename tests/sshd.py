"""A real sshd on loopback, with scratch keys and a scratch home folder, and an `ssh` that knows only that."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.support import COMMAND, until

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
_RELAY = Path(__file__).parent / "machines/relay.py"


class Sshd:
    """Put `folder` first on the PATH. With `has_relay`, the files of `tests/machines/relay.py` there steer the wire."""

    def __init__(self, folder, far_home, *, has_relay=False):
        assert SSHD, "this needs OpenSSH's server: on Debian, openssh-server"
        self.folder = folder
        folder.mkdir(parents=True)
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
        (far_home / ".local/bin").mkdir(parents=True, exist_ok=True)
        (far_home / ".local/bin/thinktui").symlink_to(COMMAND)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._write_client(port, has_relay)
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": folder / "user.pub",
            "PidFile": folder / "pid",
            "SetEnv": f"HOME={far_home}",
            **dict.fromkeys(("StrictModes", "UsePAM", "PermitUserRC", "PasswordAuthentication"), "no"),
        }
        (folder / "sshd_config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # As root it does not start without this.
        self._process = subprocess.Popen([SSHD, "-D", "-f", folder / "sshd_config", "-E", folder / "log"])
        until(lambda: (folder / "pid").exists())

    def _write_client(self, port, has_relay):
        """ssh does not go by HOME, so it must be told to leave the user's own files alone."""
        folder = self.folder
        (folder / "known").write_text(f"far {(folder / 'host.pub').read_text()}")
        settings = {
            "HostName": "127.0.0.1",
            "Port": port,
            "HostKeyAlias": "far",
            "IdentityFile": folder / "user",
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "UserKnownHostsFile": folder / "known",
        }
        if has_relay:
            bridge = "bash -c 'exec 3<>/dev/tcp/%h/%p; cat <&3 & cat >&3; kill $!'"
            settings["ProxyCommand"] = f"{sys.executable} {_RELAY} {folder} {bridge}"
        (folder / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        (folder / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/config "$@"\n')
        (folder / "ssh").chmod(0o755)

    @property
    def logins(self):
        return (self.folder / "log").read_text().count("Accepted publickey")

    def close(self):
        self._process.terminate()
        self._process.wait()
