"""A listener on MQTT."""

import asyncio
import logging
import signal
import uuid
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict

from rtslu.audio.inputs import open_source
from rtslu.pipeline.events import Answer, Event, Partial, Speech
from rtslu.pipeline.listener import Listener
from rtslu.pipeline.tasks import race, stop
from rtslu.serve import systemd
from rtslu.serve.control import Control
from rtslu.serve.embedded import embedded_broker
from rtslu.serve.hermes.dialogue import Hermes
from rtslu.serve.link import Link
from rtslu.serve.messages import Payload, frame_messages, partial_message, speech_message
from rtslu.serve.outbox import Outbox
from rtslu.serve.recording.recorder import Recorder
from rtslu.serve.settings import Settings

_LAST_WORDS_SECONDS = 2.0

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, domain: str, settings: Settings) -> None:
        self._settings = settings
        self._watchers: list[Callable[[Event], None]] = []
        self._broker = settings.broker()
        self.listener = Listener(domain, open_source(settings.input), settings.options())
        self._outbox = Outbox(settings.lifetime_s)
        self._control = Control(self.listener, self._outbox, settings.allow_parse)
        self._hermes = (
            Hermes(self.listener, self._outbox, settings.share_rejected_text) if settings.hermes else None
        )
        self._offline = {"state": "offline", "boot": str(uuid.uuid4()), "site": settings.site}
        self._link: Link | None = None
        self._last_status: Payload = {}
        self._last_partial: Payload = {}
        self._leaving = asyncio.Event()

    async def run(self, watch: Callable[[Event], None]) -> None:
        """Until the audio ends, or SIGTERM or Ctrl-C comes."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._leaving.set)
        loop.add_signal_handler(signal.SIGHUP, self._control.reload)
        async with AsyncExitStack() as stack:
            self._watchers += [watch, *([self._hermes.watch] if self._hermes else [])]
            await self._open_extras(stack)
            broker = self._broker or await stack.enter_async_context(
                embedded_broker(self._settings.broker_port)
            )
            link = self._link = Link(
                broker,
                self._settings.site,
                self._outbox,
                self._receive,
                self._offline,
                self._hermes.topics if self._hermes else (),
            )
            self._announce()
            if self._settings.metrics_port:
                from rtslu.serve.metrics import serve_metrics

                address = self._settings.metrics_host, self._settings.metrics_port
                stack.enter_context(serve_metrics(*address, lambda: self._last_status))
            linked = asyncio.create_task(link.run(self._announce))
            try:
                await race(self._work(link), self._leaving.wait(), _outcome(linked))
            finally:
                systemd.notify("STOPPING=1")
                await self._say_goodbye(link, linked)

    async def _open_extras(self, stack: AsyncExitStack) -> None:
        settings = self._settings
        if settings.record:
            recorder = Recorder(settings.record, settings.record_max_mb, settings.record_max_days)
            self._watchers.append(stack.enter_context(recorder).watch)
        if settings.console:
            from rtslu.serve.console.guard import Access
            from rtslu.serve.console.labels import Labels
            from rtslu.serve.console.live import Live
            from rtslu.serve.console.server import Console

            token = settings.console_token.get_secret_value() if settings.console_token else None
            live = Live(self.listener, settings.share_rejected_text or bool(settings.record))
            labels = Labels(settings.record) if settings.record else None
            console = Console(self.listener.session, self.listener.reload, labels, live)
            await stack.enter_async_context(
                console.serving(Access(settings.console_host, settings.console, token))
            )
            self._watchers.append(live.watch)

    def _receive(self, topic: str, payload: bytes, retained: bool) -> None:
        receiver = self._hermes if self._hermes and topic in self._hermes.topics else self._control
        receiver.receive(topic, payload, retained)

    async def _work(self, link: Link) -> None:
        async with self.listener:
            await race(self._control.run(), self._relay(link))

    async def _relay(self, link: Link) -> None:
        await link.settled.wait()
        await self._control.caught_up()
        log.info("listening; results go to rtslu/%s/result at %s", self._settings.site, link.broker)
        systemd.notify("READY=1")
        async for event in self.listener.events():
            self._publish(event)
            for watch in self._watchers:
                watch(event)
        while not self._outbox.is_empty.is_set():  # The link drops what outlives its use.
            await self._outbox.is_empty.wait()

    def _publish(self, event: Event) -> None:
        if isinstance(event, Answer):
            result = event.result if self._settings.share_rejected_text else event.shareable
            self._outbox.post("result", result.to_json(), result.id)
            for topic, payload in frame_messages(result):
                self._outbox.post(topic, payload)
        elif isinstance(event, Speech):
            self._outbox.announce("speech", speech_message(event))
        elif isinstance(event, Partial):
            if event.frames and (message := partial_message(event)) != self._last_partial:
                self._last_partial = message
                self._outbox.announce("partial", message)
        else:
            systemd.notify(f"WATCHDOG=1\nSTATUS={event.state}")
            self._announce()

    def _announce(self) -> None:
        self._last_status = {
            **self._offline,
            **asdict(self.listener.status()),
            "dropped_results": self._outbox.dropped_results,
            "refused_messages": self._control.refused,
            "reconnects": self._link.reconnects if self._link else 0,
        }
        self._outbox.announce("status", self._last_status, qos=1, retain=True)

    async def _say_goodbye(self, link: Link, linked: asyncio.Task[None]) -> None:
        self._outbox.announce("status", self._offline, qos=1, retain=True)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_WORDS_SECONDS if self._outbox.connected else 0):
                await self._outbox.is_empty.wait()
                link.leave()
                await asyncio.wait([linked])
        await stop(linked)
        self._outbox.drop_all("rtslu is stopping")


async def _outcome(task: asyncio.Task[None]) -> None:
    """Raise what the task raises, but leave it running if this is cancelled."""
    await asyncio.shield(task)
