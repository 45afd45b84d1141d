"""Keeps a site connected to its broker: subscribes, empties the outbox, and reconnects."""

import asyncio
import json
import logging
from collections.abc import Callable, Mapping, Sequence

from aiomqtt import MqttError, Will

from rtslu.frames import Value
from rtslu.pipeline.tasks import race
from rtslu.serve.address import Broker, topic_prefix
from rtslu.serve.connection import Connection, Dialler, Receiver, RefusedError
from rtslu.serve.outbox import Letter, Outbox

CONTROL_TOPICS = ("set", "set/list/+", "do")
# Both are short enough to reconnect and deliver within a result's lifetime.
ANSWER_TIMEOUT_S = 3.0
RETRY_DELAY_S = 0.5
RETAINED_TIMEOUT_S = 30.0  # Retained lists can be megabytes.
GOODBYE_TIMEOUT_S = 1.0

log = logging.getLogger(__name__)


class Link:
    def __init__(
        self,
        broker: Broker,
        site: str,
        outbox: Outbox,
        receive: Receiver,
        will: Mapping[str, Value],
        foreign_topics: Sequence[str] = (),
    ) -> None:
        self.broker = broker
        self.settled = asyncio.Event()  # The retained messages have come, or the first attempt has failed.
        self.reconnects = 0
        self._prefix = topic_prefix(site)
        self._topics = [*(self._prefix + topic for topic in CONTROL_TOPICS), *foreign_topics]
        self._outbox = outbox
        self._dialler = Dialler(
            broker,
            name=f"rtslu-{will['boot'][:13]}",  # MQTT 3.1.1 brokers need accept no more than 23 characters.
            will=Will(self._prefix + "status", json.dumps(will), qos=1, retain=True),
            receive=lambda topic, payload, retained: receive(
                topic.removeprefix(self._prefix), payload, retained
            ),
        )
        self._leaving = asyncio.Event()
        self._down = False
        self._complaints: set[str] = set()

    async def run(self, on_connect: Callable[[], None]) -> None:
        """Stay connected until `leave` is called."""
        while not self._leaving.is_set():
            try:
                await self._converse(await self._dialler.connect(), on_connect)
            except (MqttError, TimeoutError) as error:
                self._report(str(error) or "it does not answer")
                self.settled.set()
                self._outbox.due()
                await asyncio.sleep(RETRY_DELAY_S)

    def leave(self) -> None:
        """Disconnect in good order, which keeps the broker from publishing the will."""
        self._leaving.set()

    async def _converse(self, connection: Connection, on_connect: Callable[[], None]) -> None:
        try:
            await race(self._work(connection, on_connect), connection.lost(), self._leaving.wait())
            async with asyncio.timeout(GOODBYE_TIMEOUT_S):
                await connection.__aexit__(None, None, None)
        finally:
            self._outbox.connected = False
            connection.abort()

    async def _work(self, connection: Connection, on_connect: Callable[[], None]) -> None:
        async with asyncio.timeout(RETAINED_TIMEOUT_S):
            # At QoS 1 a broker holds back all but a few retained messages, which would miss the round trip.
            granted = await connection.subscribe([(topic, 0) for topic in self._topics])
            await connection.round_trip()
        self._recover()
        if any(code != 0 for code in granted):
            self._complain(f"{self.broker} refuses the subscription to the control topics; check its ACL")
        self._outbox.connected = True
        on_connect()
        self.settled.set()
        while True:
            await self._outbox.has_letters.wait()
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                await self._send_due(connection)

    async def _send_due(self, connection: Connection) -> None:
        # What is written to a frozen broker cannot be called back, and would be delivered when it thaws,
        # however stale. So the broker must first show that it is awake.
        await connection.round_trip()
        await asyncio.gather(*(self._send(connection, letter) for letter in self._outbox.due()))

    async def _send(self, connection: Connection, letter: Letter) -> None:
        topic = letter.topic if letter.is_foreign else self._prefix + letter.topic
        try:
            await connection.send(
                topic, letter.payload, letter.qos, letter.retain, self._outbox.seconds_left(letter)
            )
        except RefusedError as refusal:
            self._complain(f"{self.broker} refuses messages on {topic} ({refusal}); check its ACL")
            self._outbox.drop(letter, "the broker refused it")
        else:
            self._outbox.settle(letter)

    def _report(self, reason: str) -> None:
        if not self._down and not self._leaving.is_set():
            log.warning(
                "no connection to the broker at %s: %s. Trying again until it answers.", self.broker, reason
            )
        self._down = True

    def _recover(self) -> None:
        if self._down:
            log.info("connected to the broker at %s", self.broker)
            self.reconnects += 1
        self._down = False

    def _complain(self, complaint: str) -> None:
        if complaint not in self._complaints:
            self._complaints.add(complaint)
            log.warning("%s", complaint)
