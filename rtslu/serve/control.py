"""Obeys or refuses the control messages, and acknowledges each."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

from rtslu.errors import RtsluError
from rtslu.frames import Value
from rtslu.pipeline.events import Applied
from rtslu.pipeline.listener import Listener
from rtslu.pipeline.tasks import race
from rtslu.serve.outbox import Outbox
from rtslu.serve.requests import (
    MAX_LIST_BYTES,
    DoRequest,
    RequestError,
    SetRequest,
    check_size,
    read_json,
    read_request,
    request_id,
)

# A dialogue manager sends a few messages a turn; a kiosk may have dozens of retained lists.
MESSAGES_PER_SECOND = 50
BURST = 200
MAX_WAITING_BYTES = 2 * MAX_LIST_BYTES
MAX_ERROR_LENGTH = 2000
LIST_TOPIC = "set/list/"

Action = Callable[[], Awaitable[Applied]]

log = logging.getLogger(__name__)


class Allowance:
    """A token bucket."""

    def __init__(self) -> None:
        self._tokens = float(BURST)
        self._counted = time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._tokens = min(BURST, self._tokens + (now - self._counted) * MESSAGES_PER_SECOND)
        self._counted = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


@dataclass(frozen=True)
class Job:
    topic: str
    payload: bytes
    retained: bool
    action: Action


class Control:
    """Jobs run in order within two lanes, so that a mute never waits for a list to compile."""

    def __init__(self, listener: Listener, outbox: Outbox, allow_parse: bool) -> None:
        self.refused = 0
        self._listener = listener
        self._outbox = outbox
        self._allow_parse = allow_parse
        self._quick: asyncio.Queue[Job] = asyncio.Queue(BURST)
        self._slow: asyncio.Queue[Job] = asyncio.Queue(BURST)
        self._waiting_bytes = 0
        self._messages = Allowance()
        self._flood_acks = Allowance()
        self._in_force: dict[str, bytes] = {}  # For each topic, a digest of the last message obeyed.

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        # An empty payload is how a client deletes a retained message.
        if not payload or (retained and topic == "do"):
            return
        if retained or self._messages.take():
            self._admit(topic, payload, retained)
        elif self._flood_acks.take():
            self._refuse(topic, payload, f"too many messages: the limit is {MESSAGES_PER_SECOND} a second")
        else:
            self.refused += 1

    def reload(self) -> None:
        """As if a client had asked, so that clients learn of it from the ack."""
        self._admit("do", b'{"action": "reload"}', retained=False)

    async def run(self) -> None:
        await race(self._work(self._quick), self._work(self._slow))

    async def caught_up(self) -> None:
        await self._slow.join()
        await self._quick.join()

    def _admit(self, topic: str, payload: bytes, retained: bool) -> None:
        try:
            lane, action = self._plan(topic, payload, retained)
            if lane.full() or (lane is self._slow and self._waiting_bytes + len(payload) > MAX_WAITING_BYTES):
                raise RequestError("too many messages are waiting; wait for an ack before sending more")
        except RequestError as error:
            self._refuse(topic, payload, str(error))
            return
        self._waiting_bytes += len(payload)
        lane.put_nowait(Job(topic, payload, retained, action))

    def _plan(self, topic: str, payload: bytes, retained: bool) -> tuple[asyncio.Queue[Job], Action]:
        if topic.startswith(LIST_TOPIC):
            check_size(payload, MAX_LIST_BYTES)
            return self._slow, partial(self._set_list, topic.removeprefix(LIST_TOPIC), payload)
        if topic == "set":
            wish = read_request(SetRequest, payload)
            if retained and wish.ttl_s is not None:
                raise RequestError("a retained set with ttl_s is ignored: nothing says how old it is")
            return self._quick, partial(
                self._listener.set, mute=wish.mute, context=wish.context, ttl_s=wish.ttl_s
            )
        return self._plan_action(read_request(DoRequest, payload))

    def _plan_action(self, request: DoRequest) -> tuple[asyncio.Queue[Job], Action]:
        if request.action == "reload":
            return self._slow, self._reload
        if request.action == "parse":
            if not self._allow_parse:
                raise RequestError("typed input is off; start rtslu listen with --allow-parse")
            return self._slow, partial(self._listener.parse, request.text or "")
        listener = self._listener
        return self._quick, {"talk": listener.talk, "done": listener.done, "cancel": listener.cancel}[
            request.action
        ]

    async def _set_list(self, name: str, payload: bytes) -> Applied:
        return await self._listener.set_list(name, read_json(payload))

    async def _reload(self) -> Applied:
        try:
            applied = await self._listener.reload()
        except RtsluError as error:
            log.warning("not reloaded, and the old domain stays in force: %s", error)
            raise
        log.info("reloaded the domain")
        return applied

    async def _work(self, lane: asyncio.Queue[Job]) -> None:
        while True:
            job = await lane.get()
            await self._obey(job)
            self._waiting_bytes -= len(job.payload)
            lane.task_done()

    async def _obey(self, job: Job) -> None:
        digest = sha256(job.payload).digest()
        if job.retained and self._in_force.get(job.topic) == digest:
            return  # Each reconnection brings it again, and obeying would cancel an open turn for nothing.
        try:
            applied = await job.action()
        except RtsluError as error:
            self._refuse(job.topic, job.payload, str(error))
        except Exception:
            log.exception("failed on a message to %s", job.topic)  # No message may stop the site.
            self._refuse(job.topic, job.payload, "an internal error; see the log")
        else:
            self._in_force[job.topic] = digest
            self._acknowledge(job.topic, job.payload, applied, None)

    def _refuse(self, topic: str, payload: bytes, error: str) -> None:
        self.refused += 1
        self._acknowledge(topic, payload, Applied(self._listener.status().revision), error[:MAX_ERROR_LENGTH])

    def _acknowledge(self, topic: str, payload: bytes, applied: Applied, error: str | None) -> None:
        ack: dict[str, Value] = {
            "id": request_id(payload),
            "topic": topic,
            "ok": error is None,
            "revision": applied.revision,
            "error": error,
            "warnings": list(applied.warnings),
        }
        self._outbox.post("ack", ack)
