"""The embedded broker's process: amqtt, on the listening socket whose descriptor is the argument."""

import asyncio
import logging
import os
import socket
import sys
from contextlib import closing, suppress
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.session import Session

LISTENER = "default"
# Time for subscribers to get the last results, or the last will, after the daemon has gone.
LINGER_S = 0.25
# The start of a CONNECT packet that holds the protocol's name and level, whatever the packet's length.
_GREETING_BYTES = 12
_MQTT_5 = b"\x00\x04MQTT\x05"
_CONNACK_WRONG_PROTOCOL = b"\x20\x02\x00\x01"


class _Reader(StreamReaderAdapter):  # type: ignore[misc]
    """A client's stream, with its greeting put back."""

    def __init__(self, greeting: bytes, reader: asyncio.StreamReader) -> None:
        super().__init__(reader)
        self._unread = greeting

    async def read(self, n: int = -1) -> bytes:
        # When a client has gone, amqtt discards the messages that it has read and not yet passed on.
        await asyncio.sleep(0)
        head, self._unread = self._unread[:n], self._unread[n:]
        return head + bytes(await super().read(n - len(head)))


class LocalBroker(Broker):  # type: ignore[misc]
    async def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(EOFError, OSError):
            greeting = await reader.readexactly(_GREETING_BYTES)
            if _MQTT_5 in greeting:  # amqtt would misread it, and leave the client waiting.
                writer.write(_CONNACK_WRONG_PROTOCOL)
                return
            await self.external_connected(_Reader(greeting, reader), StreamWriterAdapter(writer), LISTENER)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        # amqtt would send a new client the retained messages of every other client's subscriptions.
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


async def serve(listening: socket.socket) -> None:
    config: dict[str, Any] = {
        "listeners": {LISTENER: {"type": "external"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    broker = LocalBroker(config)
    await broker.start()
    server = await asyncio.start_server(broker.accept, sock=listening)
    await asyncio.to_thread(sys.stdin.read)  # It ends when the daemon does, however that dies.
    server.close()
    await asyncio.sleep(LINGER_S)
    os._exit(0)  # amqtt's own shutdown waits for ever on a subscriber that has stopped reading.


if __name__ == "__main__":
    logging.disable()
    asyncio.run(serve(socket.socket(fileno=int(sys.argv[1]))))
