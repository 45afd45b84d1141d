"""Runs the embedded broker. It has a process of its own, so that its clients never hold up the audio."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rtslu.errors import BrokerError
from rtslu.serve.address import LOOPBACK, Broker

RESTART_DELAY_S = 1.0
EXIT_TIMEOUT_S = 2.0

log = logging.getLogger(__name__)


@asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[Broker]:
    """Clients can connect at once: the port is bound here, and they wait while the process starts."""
    with _bind(port) as listening:
        keeper = asyncio.create_task(_keep_running(listening))
        try:
            yield Broker(LOOPBACK, port)
        finally:
            keeper.cancel()
            await asyncio.wait([keeper])


def _bind(port: int) -> socket.socket:
    try:
        listening = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BrokerError(
            f"cannot start the embedded broker on {LOOPBACK}:{port}: {os.strerror(error.errno or 0)}. "
            f"To use a broker that runs there, pass --mqtt mqtt://{LOOPBACK}:{port}; "
            "or choose another port with --broker-port."
        ) from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Accepted sockets inherit it.
    return listening


async def _keep_running(listening: socket.socket) -> None:
    while True:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "rtslu.serve.broker", str(listening.fileno())),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listening.fileno()],
            start_new_session=True,  # Out of Ctrl-C's reach, to deliver the daemon's last messages.
        )
        try:
            await process.wait()
        finally:
            await _stop(process)
        log.warning("the embedded broker stopped with code %s; starting it again", process.returncode)
        await asyncio.sleep(RESTART_DELAY_S)


async def _stop(process: asyncio.subprocess.Process) -> None:
    if process.stdin:
        process.stdin.close()
    try:
        async with asyncio.timeout(EXIT_TIMEOUT_S):
            await process.wait()
    except TimeoutError:
        process.kill()
        await process.wait()
