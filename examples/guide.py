"""A dialogue manager for the guidance example. Run it beside `rtslu listen guidance`.

It asks for a missing place, confirms a doubtful request, and speaks with espeak-ng while rtslu is muted.
All that it sets lapses, so its crash cannot leave the kiosk deaf; and it asks again if rtslu restarts.
"""

import argparse
import asyncio
import json
import subprocess
import time
import uuid
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import aiomqtt

Json = dict[str, Any]
SURE = 0.8
MUTE_SECONDS, QUESTION_SECONDS, ACK_SECONDS = 3, 15, 2
WAYS = {"library": "on the first floor", "cafe": "straight ahead", "toilets": "left of the elevator"}
FACTS = {
    "openingHours": "We are open from nine to six.",
    "wifi": "The password is on your ticket.",
    "help": "Ask me where something is, or when it opens.",
}


class Reply(NamedTuple):
    words: str
    context: Json  # What it asks. rtslu sends this back with the answer.


def reply_to(result: Json) -> Reply | None:
    guess = result if result["frames"] else next(iter(result.get("alternatives", [])), None)
    if guess is None:
        return None  # Probably not meant for us.
    frame = {key: guess["frames"][-1][key] for key in ("intent", "slots")}
    if frame["intent"] == "confirm" and result["frames"]:
        return answer(json.loads(result["context"].get("about", '{"intent": "help", "slots": {}}')))
    if frame["intent"] == "deny" and result["frames"]:
        return Reply("Sorry. Where would you like to go?", {"ask": "place"})
    if guess["confidence"] >= SURE:
        return answer(frame)
    about = " ".join(map(str, frame["slots"].values()))
    return Reply(f"Did you mean {about}?", {"ask": "confirm", "about": json.dumps(frame)}) if about else None


def answer(frame: Json) -> Reply:
    slots = frame["slots"]
    if frame["intent"] not in ("directions", "givePlace"):
        return Reply(FACTS.get(frame["intent"], "The information desk can help you with that."), {})
    if "room" in slots:
        return Reply(f"Room {slots['room']} is on floor {slots['room'] // 100}.", {})
    if "place" in slots:
        return Reply(f"You will find the {slots['place']} {WAYS.get(slots['place'], 'past the stairs')}.", {})
    return Reply("Where would you like to go?", {"ask": "place"})


class Guide:
    def __init__(self, client: aiomqtt.Client, site: str) -> None:
        self._client, self._prefix = client, f"rtslu/{site}/"
        self._replies: asyncio.Queue[Reply] = asyncio.Queue()
        self._seen: deque[str] = deque(maxlen=100)
        self._acks: dict[str, asyncio.Event] = {}
        self._boot = None
        self._question: tuple[Reply, float] | None = None

    async def run(self) -> None:
        await self._client.subscribe([(self._prefix + topic, 1) for topic in ("result", "status", "ack")])
        print("Ready.", flush=True)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._talk())
            async for message in self._client.messages:
                self._receive(message.topic.value.removeprefix(self._prefix), json.loads(message.payload))

    def _receive(self, topic: str, message: Json) -> None:
        if topic == "ack" and message["id"] in self._acks:
            self._acks[message["id"]].set()
        elif topic == "status" and message["state"] == "listening" and message["boot"] != self._boot:
            self._boot = message["boot"]
            if self._question and time.monotonic() < self._question[1]:
                self._replies.put_nowait(self._question[0])
        elif topic == "result" and message["id"] not in self._seen:  # QoS 1 may deliver it twice.
            self._seen.append(message["id"])
            is_fresh = datetime.fromisoformat(message["expires"]) > datetime.now(UTC)
            if is_fresh and (reply := reply_to(message)):
                self._replies.put_nowait(reply)

    async def _talk(self) -> None:
        while reply := await self._replies.get():
            self._question = (reply, time.monotonic() + 4 * QUESTION_SECONDS) if reply.context else None
            await self._set(mute=True, ttl_s=MUTE_SECONDS)
            print(reply.words, flush=True)
            voice = await asyncio.create_subprocess_exec("espeak-ng", "--stdin", stdin=subprocess.PIPE)
            speaking = asyncio.create_task(voice.communicate(reply.words.encode()))
            while not (await asyncio.wait([speaking], timeout=MUTE_SECONDS / 3))[0]:
                await self._set(mute=True, ttl_s=MUTE_SECONDS)
            await self._set(mute=False, context=reply.context, ttl_s=QUESTION_SECONDS)

    async def _set(self, **wish: Any) -> None:
        name = uuid.uuid4().hex
        self._acks[name] = asyncio.Event()
        await self._client.publish(self._prefix + "set", json.dumps({"id": name, **wish}), qos=1)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._acks[name].wait(), ACK_SECONDS)
        del self._acks[name]


async def main(host: str, port: int, site: str) -> None:
    while True:
        try:
            async with aiomqtt.Client(host, port) as client:
                await Guide(client, site).run()
        except* aiomqtt.MqttError:
            print(f"Waiting for the broker at {host}:{port}.", flush=True)
            await asyncio.sleep(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--site", default="default")
    with suppress(KeyboardInterrupt):
        asyncio.run(main(**vars(parser.parse_args())))
