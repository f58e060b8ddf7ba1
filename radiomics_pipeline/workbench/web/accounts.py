"""Which of this computer's accounts a request comes from. Only Linux tells."""

import sys
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path

from starlette.types import Scope

_SOCKET_LISTS = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_ESTABLISHED = "01"
# A list that changes while it is read can skip a line.
_ATTEMPTS = 3


def account_of(scope: Scope) -> int | None:
    """The user ID that owns the other end of the request's connection, or None if that is not known."""
    if not (scope.get("client") and scope.get("server")):
        return None
    client, server = (
        f"{int.from_bytes(IPv4Address(host).packed, sys.byteorder):08X}:{port:04X}"
        for host, port in (scope["client"], scope["server"])
    )
    for path in _SOCKET_LISTS * _ATTEMPTS:
        with suppress(OSError), path.open(encoding="ascii") as lines:
            for _, local, remote, state, _, _, _, owner, *_ in (line.split() for line in lines if client in line):
                if local.endswith(client) and remote.endswith(server) and state == _ESTABLISHED:
                    return int(owner)
    return None


def may_be_ours(account: int | None) -> bool:
    """Whether this is the workbench's own account or root, through which WSL relays. Elsewhere any account may be."""
    if not _SOCKET_LISTS[0].exists():
        return True
    return account in (0, Path("/proc/self").stat().st_uid)
