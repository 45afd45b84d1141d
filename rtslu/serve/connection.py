"""One connection to a broker. It is never reused: paho would resend publishes that had been given up."""

import asyncio
import logging
import math
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import aiomqtt
from aiomqtt import MqttError, ProtocolVersion
from aiomqtt.exceptions import MqttConnectError
from paho.mqtt.client import MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from rtslu.pipeline.tasks import failure_of
from rtslu.serve.address import Broker

KEEPALIVE_S = 5
_UNSUPPORTED_PROTOCOL = 0x84
_KEEPALIVE_TIMEOUT = 0x8D

Receiver = Callable[[str, bytes, bool], None]  # Topic, payload, and whether the broker had retained it.

_library_log = logging.getLogger("mqtt")
_library_log.setLevel(logging.CRITICAL)  # Every failure also raises, and the link reports it once.


class RefusedError(Exception):
    """The broker would not take a message. Only MQTT 5 says so."""


class _HungUpError(MqttError):
    def __str__(self) -> str:
        return "it hung up; check mqtt:// against mqtts://, and the client certificate"


class _SilentError(MqttError):
    def __str__(self) -> str:
        return "it does not answer"


class Connection(aiomqtt.Client):
    """An aiomqtt client that can be aborted, and that notices the refusals which aiomqtt drops."""

    def __init__(
        self, broker: Broker, name: str, will: aiomqtt.Will, receive: Receiver, protocol: ProtocolVersion
    ) -> None:
        super().__init__(
            broker.host,
            broker.port,
            username=broker.username,
            password=broker.password,
            tls_context=broker.tls,
            identifier=name,
            will=will,
            protocol=protocol,
            keepalive=KEEPALIVE_S,
            timeout=math.inf,  # Python 3.11's wait_for, which aiomqtt would use, can swallow a cancellation.
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_library_log,
        )
        self._protocol = protocol
        self._receive = receive
        self._refusals: dict[int, str] = {}
        self._disconnected.add_done_callback(failure_of)

    async def send(self, topic: str, payload: str, qos: int, retain: bool, expiry_s: float | None) -> None:
        properties = None
        if expiry_s is not None and self._protocol == ProtocolVersion.V5:
            properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            properties.MessageExpiryInterval = max(1, math.ceil(expiry_s))
        await self.publish(topic, payload, qos, retain, properties)

    async def round_trip(self) -> None:
        """Return once the broker has dealt with all that came before. MQTT has no ping to wait on."""
        await self.unsubscribe("rtslu/ping")

    async def lost(self) -> None:
        """Raise when the connection breaks."""
        await asyncio.wait([self._disconnected])
        raise MqttError("the connection was closed")

    def abort(self) -> None:
        """Reset the connection, so that the kernel forgets what it has not sent and the will goes out."""
        if isinstance(stream := self._client.socket(), socket.socket):
            with suppress(OSError):
                stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                stream.shutdown(socket.SHUT_RDWR)

    def _on_message(self, client: Any, userdata: Any, message: MQTTMessage) -> None:
        # aiomqtt's own queue fills faster than it can be read, and then drops messages unanswered.
        self._receive(message.topic, bytes(message.payload), message.retain)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: ReasonCode, properties: Any
    ) -> None:
        if reason_code.is_failure:
            self._refusals[mid] = str(reason_code)
        super()._on_publish(client, userdata, mid, reason_code, properties)

    @contextmanager
    def _pending_call(self, mid: int, value: Any, pending_dict: dict[int, Any]) -> Iterator[None]:
        with super()._pending_call(mid, value, pending_dict):
            yield
        if refusal := self._refusals.pop(mid, None):
            raise RefusedError(refusal)

    def _on_disconnect(
        self, client: Any, userdata: Any, flags: Any, reason_code: ReasonCode, properties: Any = None
    ) -> None:
        if self._connected.cancelled():  # Given up before the broker answered, which aiomqtt trips over.
            return
        if not self._connected.done():
            self._connected.set_exception(
                _SilentError() if reason_code == _KEEPALIVE_TIMEOUT else _HungUpError()
            )
        super()._on_disconnect(client, userdata, flags, reason_code, properties)


class Dialler:
    """Connects with MQTT 5, or with 3.1.1 to a broker that does not speak it."""

    def __init__(self, broker: Broker, name: str, will: aiomqtt.Will, receive: Receiver) -> None:
        self._connection = partial(Connection, broker, name, will, receive)
        self._has_spoken_5 = False

    async def connect(self) -> Connection:
        try:
            connection = await self._open(ProtocolVersion.V5)
        except MqttError as error:
            if not self._may_lack_5(error):
                raise
            return await self._open(ProtocolVersion.V311)
        self._has_spoken_5 = True
        return connection

    def _may_lack_5(self, error: MqttError) -> bool:
        """Brokers turn MQTT 5 down with a code, by hanging up, or (amqtt) by waiting for more bytes."""
        if isinstance(error, MqttConnectError):
            return bool(error.rc == _UNSUPPORTED_PROTOCOL)
        return isinstance(error, _HungUpError) or (isinstance(error, _SilentError) and not self._has_spoken_5)

    async def _open(self, protocol: ProtocolVersion) -> Connection:
        connection = self._connection(protocol)
        try:
            # Beyond paho's own limits on the socket, the TLS handshake and the CONNACK.
            async with asyncio.timeout(4 * KEEPALIVE_S):
                return await connection.__aenter__()
        except BaseException:
            connection.abort()
            raise
