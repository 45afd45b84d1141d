"""Hermes and Wyoming, with their own client libraries."""

import asyncio
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import paho.mqtt.client as mqtt
import pytest
import soxr
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.intent import Intent, Recognize

from scripts.rig.mosquitto import free_port
from scripts.rig.rhasspy import ENVIRONMENT
from scripts.rig.waiting import wait_until
from scripts.speech.voices import to_pcm


class Bus:
    def __init__(self, broker):
        self.seen = defaultdict(list)
        self._client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self._client.on_message = lambda _, __, one: self.seen[one.topic.removeprefix("hermes/")].append(
            json.loads(one.payload)
        )
        self._client.connect(broker.host, broker.port)
        self._client.subscribe("hermes/#")
        self._client.loop_start()

    def send(self, topic, **payload):
        self._client.publish(f"hermes/{topic}", json.dumps(payload), 1).wait_for_publish(10)

    def wait(self, topic, count=1):
        return wait_until(lambda: self.seen[topic][count - 1 :], topic)[0]


@pytest.fixture
def bus(mosquitto):
    bus = Bus(mosquitto)
    yield bus
    bus._client.loop_stop()


@pytest.fixture
def app(mosquitto, tmp_path):
    command = [
        sys.executable,
        Path(__file__).with_name("hermes_app.py"),
        "--host",
        mosquitto.host,
        "--port",
        str(mosquitto.port),
        "--debug",
    ]
    with (tmp_path / "app.log").open("w") as log:
        process = subprocess.Popen(command, env=ENVIRONMENT, stderr=log)
    wait_until(lambda: "Subscribed" in (tmp_path / "app.log").read_text(), "the app")
    yield
    process.kill()


def test_a_rhasspy_app_holds_a_dialogue(app, bus, listen, client, say):
    site = listen("coffee", "--hermes")
    site.feed(say("can I get a large latte"))
    question = bus.wait("tts/say")
    assert question["text"] == "Anything to eat with the latte?"
    client.wait_status(state="muted")
    bus.send("tts/sayFinished", id=question["id"])
    client.wait_status(state="listening", context={"intent_filter": ["orderFood"]})
    site.feed(say("can I get a brownie"))
    assert bus.wait("tts/say", 2)["text"] == "One latte, one brownie."
    bus.send("tts/sayFinished", id=bus.wait("tts/say", 2)["id"])
    ended = bus.wait("dialogueManager/sessionEnded")
    assert (ended["sessionId"], ended["termination"]) == (question["sessionId"], {"reason": "nominal"})

    bus.send("dialogueManager/startSession", init={"type": "action", "intentFilter": ["orderFood"]})
    client.wait_status(context={"intent_filter": ["orderFood"]})
    site.feed(say("can I get a small mocha"))
    assert bus.wait("dialogueManager/sessionEnded", 2)["termination"] == {"reason": "intentNotRecognized"}
    assert bus.wait("nlu/intentNotRecognized")["input"] == ""
    assert [len(bus.seen[f"intent/{name}"]) for name in ("orderDrink", "orderFood")] == [1, 1]


def test_a_query_is_answered_for_this_site_alone(bus, listen):
    listen("coffee", "--hermes", "--engine", "light")
    bus.send("nlu/query", input="two lattes", siteId="elsewhere")
    bus.send("nlu/query", input=["two"])
    bus.send("nlu/query", input="two lattes", id="a", sessionId="s")
    bus.send("nlu/query", input="two lattes", id="b", intentFilter=["orderFood"])
    assert bus.wait("nlu/intentNotRecognized")["id"] == "b" and bus.seen["error/dialogueManager"]
    (intent,) = bus.seen["intent/orderDrink"]
    assert (intent["id"], intent["sessionId"], intent["slots"][0]["value"]) == (
        "a",
        "s",
        {"kind": "Number", "value": 2},
    )


def test_wyoming_transcribes_only_commands_and_recognizes_intents(start, say):
    port = free_port()
    server = start("coffee", "--port", port, command="wyoming")
    wait_until(lambda: "serving" in server.log, "the server")

    def spoken(text):
        pcm, form = (
            to_pcm(soxr.resample(say(text), 16_000, 48_000).repeat(2)),
            {"rate": 48_000, "width": 2, "channels": 2},
        )
        chunks = [AudioChunk(audio=pcm[at : at + 4096], **form) for at in range(0, len(pcm), 4096)]
        return [Transcribe(), AudioStart(**form), *chunks, AudioStop()]

    async def ask(*events):
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for event in events:
                await client.write_event(event if isinstance(event, Event) else event.event())
            return await asyncio.wait_for(client.read_event(), 30)

    assert asyncio.run(ask(Event("audio-chunk", {"rate": "fast"}))).type == "error"
    assert Info.from_event(asyncio.run(ask(Describe()))).asr[0].models[0].languages == ["en"]
    texts = [
        Transcript.from_event(asyncio.run(ask(*spoken(one)))).text
        for one in ("can I get a large latte", "nice weather")
    ]
    assert texts == ["can i get a large latte", ""]
    intent = Intent.from_event(asyncio.run(ask(Recognize(texts[0]))))
    assert (intent.name, [one.value for one in intent.entities]) == ("orderDrink", ["large", "latte"])
    assert asyncio.run(ask(Recognize("nice weather"))).type == "not-recognized"
