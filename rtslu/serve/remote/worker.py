"""Answers sites' requests from a shared subscription. Nothing of a request outlives its reply."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE
from rtslu.pipeline.turns import MAX_TURN_SECONDS
from rtslu.recognize.neural.acoustic import AcousticModel, from_pcm
from rtslu.serve import systemd
from rtslu.serve.address import Broker
from rtslu.serve.remote.wire import REPLY, REQUEST, Reply, Request, client_for, expiring, hurry, pack, unpack

_MAX_PCM_BYTES = 2 * SAMPLE_RATE * (MAX_TURN_SECONDS + 5)
_MAX_WAITING = 100
_MARGIN = 1.2  # On the expected time.
_HEARTBEAT_SECONDS = 1.0

log = logging.getLogger(__name__)


class _Job(NamedTuple):
    request: Request
    pcm: bytes
    deadline: float  # By this machine's clock, so that no two clocks need agree.

    @property
    def size(self) -> float:
        """Seconds of audio, with a pass's fixed cost counted as one."""
        return len(self.pcm) / 2 / SAMPLE_RATE + 1


class Worker:
    def __init__(self, model: AcousticModel, broker: Broker, group: str) -> None:
        self._model, self._broker, self._topic = model, broker, f"$share/{group}/rtslu/+/{REQUEST}"
        self._waiting: dict[str, _Job] = {}  # By the topic to reply on, oldest first.
        self._changed = threading.Condition()
        self._slowness = self._free_at = 0.0
        self._is_down = False
        self._client = client_for(broker)
        self._client.on_connect, self._client.on_subscribe = self._on_connect, self._on_subscribe
        self._client.on_connect_fail = lambda *_: self._complain("it does not answer")
        self._client.on_message = self._receive

    def run(self, leaving: threading.Event) -> None:
        self._client.loop_start()
        while not leaving.is_set():
            systemd.notify("WATCHDOG=1")
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting, _HEARTBEAT_SECONDS):
                    continue
                topic = next(iter(self._waiting))
                job = self._waiting.pop(topic)
                self._free_at = time.monotonic() + self._slowness * job.size
            self._serve(topic, job)
        self._client.disconnect()

    def _serve(self, topic: str, job: _Job) -> None:
        began, card = time.monotonic(), self._model.card
        if began + self._slowness * job.size > job.deadline:
            self._refuse(topic, job)
            return
        frames = self._model.listen(from_pcm(np.frombuffer(job.pcm, "<i2")))
        if len(frames):
            measured = (time.monotonic() - began) / job.size
            self._slowness = 0.8 * (self._slowness or measured) + 0.2 * measured
        if time.monotonic() < job.deadline:
            news = None if job.request.model == card.identity else replace(card, decoder=b"")
            body = card.decoder if job.request.decoder else frames.astype("<f2").tobytes()
            self._client.publish(
                topic,
                pack(Reply(id=job.request.id, card=news), body),
                properties=expiring(job.request.wait_ms),
            )

    def _receive(self, _client: Any, _data: Any, message: Any) -> None:
        with suppress(ValueError, OSError):
            hurry(self._client)
            request, pcm = unpack(Request, message.payload)
            # The request's own topic, which the broker's ACL vouches for, is all that names the site.
            topic = message.topic.removesuffix(REQUEST) + REPLY
            job = _Job(request, pcm, time.monotonic() + request.wait_ms / 1000)
            with self._changed:
                self._waiting.pop(topic, None)  # A site waits only for its latest.
                ahead = sum(
                    one.size for one in (*self._waiting.values(), job) if one.deadline > self._free_at
                )
                done = max(self._free_at, time.monotonic()) + _MARGIN * self._slowness * ahead
                is_sound = len(pcm) <= _MAX_PCM_BYTES and not len(pcm) % 2 and not message.retain
                if is_sound and done < job.deadline and len(self._waiting) < _MAX_WAITING:
                    self._waiting[topic] = job
                    self._changed.notify()
                    return
                if not self._waiting and self._free_at < time.monotonic():
                    self._slowness *= 0.9  # Or one stall would have it refuse everything for good.
            self._refuse(topic, job)

    def _refuse(self, topic: str, job: _Job) -> None:
        """At once, so that the site need not wait to answer by itself."""
        self._client.publish(topic, pack(Reply(id=job.request.id, busy=True)))

    def _on_connect(self, client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._complain(f"{reason}; it must speak MQTT 5, and take the login")
        else:
            client.subscribe(self._topic)

    def _on_subscribe(self, _client: Any, _data: Any, _mid: int, reasons: Any, _properties: Any) -> None:
        if reasons[0].is_failure:
            self._complain(f"it refuses the subscription to {self._topic}; check its ACL")
            return
        self._is_down = False
        log.info("serving %s to every site at %s", self._model.card.identity, self._broker)
        systemd.notify("READY=1")

    def _complain(self, cause: str) -> None:
        if not self._is_down:
            log.warning("cannot work through the broker at %s: %s. Trying again.", self._broker, cause)
        self._is_down = True
