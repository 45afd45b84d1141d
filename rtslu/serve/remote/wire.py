"""What passes between a site and a worker: a line of JSON, then the numbers. docs/scaling.md specifies it."""

import socket
from typing import Literal

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from pydantic import BaseModel, Field

from rtslu.recognize.neural.acoustic import ModelCard
from rtslu.serve.address import Broker
from rtslu.serve.connection import KEEPALIVE_S

REQUEST, REPLY = "neural/request", "neural/reply"
MAX_WAIT_MS = 60_000


class Request(BaseModel):
    """16 kHz s16le follows."""

    version: Literal[1] = 1
    id: str = Field(max_length=64)
    wait_ms: int = Field(gt=0, le=MAX_WAIT_MS)
    model: str = Field("", max_length=64)  # The one whose card the site has.
    decoder: bool = False  # Asks for a transducer's decoder, in place of frames.


class Reply(BaseModel):
    """Half floats follow, a row for each frame, or else the decoder. Nothing does if it is `busy`."""

    version: Literal[1] = 1
    id: str
    busy: bool = False
    card: ModelCard | None = None  # Without its decoder, if it is not the one that the site has.


def pack(header: Request | Reply, body: bytes = b"") -> bytes:
    return header.model_dump_json().encode() + b"\n" + body


def unpack[Header: (Request, Reply)](kind: type[Header], payload: bytes) -> tuple[Header, bytes]:
    """Raises ValueError if it is malformed."""
    header, _, body = payload.partition(b"\n")
    return kind.model_validate_json(header), body


def expiring(wait_ms: int) -> Properties:
    properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
    properties.MessageExpiryInterval = -(-wait_ms // 1000)
    return properties


def client_for(broker: Broker) -> paho.Client:
    """It connects, and reconnects, in a thread once its loop is started."""
    client = paho.Client(CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
    client.username_pw_set(broker.username, broker.password)
    if broker.tls:
        client.tls_set_context(broker.tls)
    client.reconnect_delay_set(1, 1)
    client.on_socket_open = lambda client, *_: _set_option(client, socket.TCP_NODELAY)
    client.connect_async(broker.host, broker.port, KEEPALIVE_S)
    return client


def hurry(client: paho.Client) -> None:
    """Acknowledge at once: Mosquitto by default holds a packet's last part until then, for up to 40 ms."""
    _set_option(client, socket.TCP_QUICKACK)


def _set_option(client: paho.Client, option: int) -> None:
    if isinstance(stream := client.socket(), socket.socket) and stream.fileno() >= 0:
        stream.setsockopt(socket.IPPROTO_TCP, option, 1)
