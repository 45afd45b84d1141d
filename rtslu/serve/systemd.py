"""Tells systemd how the daemon is doing, by the sd_notify protocol."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    """Send a line such as `READY=1`. Outside systemd it does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            abstract = address.startswith("@")
            channel.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if abstract else address)
