"""Tells the user's own connections on loopback from those of other accounts. Only Linux says whose one is."""

import os
import socket
import sys
from contextlib import suppress
from typing import Any

Address = tuple[Any, ...]
_TABLES = {socket.AF_INET: "/proc/net/tcp", socket.AF_INET6: "/proc/net/tcp6"}
_MAPPED = "::ffff:"


class Listener(socket.socket):
    """Asks whose each connection is as it accepts it, since the asking is too slow for every request."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.own_peers: set[Address] = set()

    def accept(self) -> tuple[socket.socket, Any]:
        connection, peer = super().accept()
        if is_own(peer, connection.getsockname()):
            self.own_peers.add(peer[:2])
        else:
            self.own_peers.discard(peer[:2])
        return connection, peer


def can_tell(host: str, family: socket.AddressFamily) -> bool:
    """Tried on a connection of our own: some sandboxes have the tables, and leave them empty."""
    try:
        with socket.create_server((host, 0), family=family) as listener:
            address = listener.getsockname()
            with socket.create_connection(address[:2], timeout=2) as probe:
                return is_own(probe.getsockname(), address)
    except OSError:
        return False


def is_own(peer: Address, server: Address) -> bool:
    """Whether the calling end of a connection is open in a process of this user's."""
    for family, table in _TABLES.items():
        with suppress(OSError), open(table, encoding="ascii") as rows:
            ends = f" {_spelt(peer, family)} {_spelt(server, family)} "
            for row in rows:
                if ends in row:
                    uid, _, inode = row.split()[7:10]
                    # An end that has been closed has no inode, and is listed as root's.
                    return int(uid) == os.geteuid() and inode != "0"
    return False


def _spelt(address: Address, family: socket.AddressFamily) -> str:
    """As the tables have it. An IPv6 socket, such as Java's, may be calling an IPv4 address."""
    host, port = address[:2]
    packed = socket.inet_pton(family, _MAPPED + host if family == socket.AF_INET6 and ":" not in host else host)
    words = (int.from_bytes(packed[start : start + 4], sys.byteorder) for start in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"
