"""A running `rtslu listen` or other server, with a client that keeps all that it publishes."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import paho.mqtt.client as mqtt
import psutil

from rtslu.audio.sources import SAMPLE_RATE, Samples
from scripts.rig.mosquitto import HOST
from scripts.rig.waiting import wait_until
from scripts.speech.voices import to_pcm

RTSLU = str(Path(sys.executable).with_name("rtslu"))
BLOCK = 320  # Samples written at a time, at real-time pace.
Json = dict[str, Any]


class Client:
    """Each message gains `received`, by time.monotonic()."""

    def __init__(self, port: int, site: str = "default") -> None:
        self.messages: dict[str, list[Json]] = defaultdict(list)
        self._prefix = f"rtslu/{site}/"
        self._subscribed = False
        self._client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self._client.reconnect_delay_set(0.05, 0.05)
        self._client.on_connect = lambda client, *_: client.subscribe(self._prefix + "#", 1)
        self._client.on_subscribe = lambda *_: setattr(self, "_subscribed", True)
        self._client.on_message = self._keep
        self._client.connect_async(HOST, port)
        self._client.loop_start()

    def wait_subscribed(self) -> None:
        wait_until(lambda: self._subscribed, "the subscription")

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic: str, payload: Any, retain: bool = False) -> None:
        body = payload if isinstance(payload, bytes) else json.dumps(payload)
        self._client.publish(self._prefix + topic, body, 1, retain).wait_for_publish(30)

    def flood(self, topic: str, payload: Any, count: int) -> None:
        for _ in range(count):
            self._client.publish(self._prefix + topic, json.dumps(payload))

    def request(self, topic: str, payload: Any) -> Json:
        """Publish, and return the ack."""
        seen = len(self.messages["ack"])
        self.publish(topic, payload)
        return wait_until(
            lambda: [one for one in self.messages["ack"][seen:] if one["topic"] == topic], "an ack"
        )[0]

    def wait_for(self, topic: str, count: int = 1, timeout: float = 30) -> Json:
        """The `count`th message on the topic."""
        return wait_until(lambda: self.messages[topic][count - 1 :], f"{topic} {count}", timeout)[0]

    def wait_status(self, timeout: float = 45, **wanted: Any) -> Json:
        def matching() -> list[Json]:
            return [one for one in self.messages["status"][-1:] if wanted.items() <= one.items()]

        return wait_until(matching, f"a status with {wanted}", timeout)[0]

    def _keep(self, _client: Any, _data: Any, message: mqtt.MQTTMessage) -> None:
        topic = message.topic.removeprefix(self._prefix)
        if not topic.startswith(("set", "do", "neural/")):
            self.messages[topic].append({**json.loads(message.payload), "received": time.monotonic()})


class Site:
    """The daemon. Its output goes to files in `folder`."""

    def __init__(
        self,
        folder: Path,
        *arguments: object,
        env: dict[str, str] | None = None,
        command: Sequence[object] = (RTSLU, "listen"),
    ) -> None:
        self._output, self._log = folder / "output", folder / "log"
        with self._output.open("wb") as output, self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*map(str, command), *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=log,
                env=os.environ | (env or {}),
            )

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def printed(self) -> list[Json]:
        return [
            json.loads(line)
            for line in self._output.read_text().splitlines(keepends=True)
            if line[-1] == "\n"
        ]

    def family(self) -> list[psutil.Process]:
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def memory_mb(self) -> float:
        """Resident, summed over all processes, so shared libraries count once for each."""
        return sum(process.memory_info().rss for process in self.family()) / 1e6

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.family())

    def feed(self, samples: Samples) -> None:
        self.process.stdin.write(to_pcm(samples))
        self.process.stdin.flush()

    def feed_paced(self, samples: Samples) -> float:
        """As a microphone would. Returns the time that the audio began."""
        began = time.monotonic()
        for start in range(0, len(samples), BLOCK):
            time.sleep(max(began + (start + BLOCK) / SAMPLE_RATE - time.monotonic(), 0))
            self.feed(samples[start : start + BLOCK])
        return began

    def finish(self, timeout: float = 120) -> int:
        self.process.stdin.close()
        return self.process.wait(timeout)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()
