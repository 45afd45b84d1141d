"""A site's stand-in for the acoustic model. The searches and any adaptation stay at the site."""

import queue
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from rtslu.audio.sources import Samples
from rtslu.recognize.engine import Cancelled, Unanswered
from rtslu.recognize.neural.acoustic import Frames, ModelCard, to_pcm
from rtslu.serve.address import Broker, topic_prefix
from rtslu.serve.remote.wire import REPLY, REQUEST, Reply, Request, client_for, expiring, hurry, pack, unpack

_CONNECT_SECONDS = 1.0
_TICK_SECONDS = 0.002
_DECODER_WAIT_MS = 8000  # For 13 MB, and less than an engine may take before it counts as hung.


class RemoteModel:
    def __init__(self, broker: Callable[[], Broker | None], site: str, wait_ms: int) -> None:
        self._prefix, self._wait_ms = topic_prefix(site), wait_ms
        self._card: ModelCard | None = None
        self._replies: queue.Queue[bytes] = queue.Queue(8)
        self._subscribed, self._cancelled = threading.Event(), threading.Event()
        self._client = client_for(broker() or Broker("", 0))
        self._client.on_connect = lambda client, *_: client.subscribe(self._prefix + REPLY)
        self._client.on_subscribe = lambda *_: self._subscribed.set()
        self._client.on_disconnect = lambda *_: self._subscribed.clear()
        self._client.on_message = self._receive
        self._client.loop_start()
        self._subscribed.wait(_CONNECT_SECONDS)

    @property
    def is_known(self) -> bool:
        with suppress(Unanswered):
            return bool(self.card)
        return False

    @property
    def card(self) -> ModelCard:
        if not self._card:
            self._ask(self._request())
        if (card := self._card) and card.encoding and not card.decoder:
            decoder = self._ask(self._request(decoder=True))
            if self._card is card:
                self._card = replace(card, decoder=decoder)
        if not self._card or (self._card.encoding and not self._card.decoder):
            raise Unanswered
        return self._card

    def listen(self, samples: Samples) -> Frames:
        card = self.card
        body = self._ask(self._request(), to_pcm(samples).tobytes())
        if self._card != card or len(body) % (2 * card.columns):  # The workers' model has changed.
            raise Unanswered
        return np.asarray(np.nan_to_num(np.frombuffer(body, "<f2").reshape(-1, card.columns)), np.float32)

    def cancel(self) -> None:
        self._cancelled.set()

    def resume(self) -> None:
        self._cancelled.clear()

    def _request(self, decoder: bool = False) -> Request:
        return Request(
            id=uuid.uuid4().hex,
            wait_ms=max(self._wait_ms, _DECODER_WAIT_MS * decoder),
            model=self._card.identity if self._card else "",
            decoder=decoder,
        )

    def _ask(self, request: Request, pcm: bytes = b"") -> bytes:
        if not self._subscribed.is_set():
            raise Unanswered
        while not self._replies.empty():
            self._replies.get()
        # At QoS 0 nothing is queued or sent again: a late request is worth nothing.
        self._client.publish(self._prefix + REQUEST, pack(request, pcm), properties=expiring(request.wait_ms))
        deadline = time.monotonic() + request.wait_ms / 1000
        while time.monotonic() < deadline and self._subscribed.is_set():
            # The decoder takes longer than a pause, and would otherwise never arrive.
            if self._cancelled.is_set() and not request.decoder:
                raise Cancelled
            with suppress(queue.Empty, ValueError, OSError):
                hurry(self._client)
                reply, body = unpack(Reply, self._replies.get(timeout=_TICK_SECONDS))
                if reply.id == request.id and reply.busy:
                    break
                if reply.id == request.id:
                    self._card = reply.card or self._card
                    return body
        raise Unanswered

    def _receive(self, _client: Any, _data: Any, message: Any) -> None:
        with suppress(queue.Full):
            self._replies.put_nowait(message.payload)
