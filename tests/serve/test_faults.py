import asyncio
import os
import signal
import subprocess
import time
from pathlib import Path

import aiomqtt
import pytest

from rtslu.pipeline.tasks import stop
from rtslu.serve.address import Broker
from rtslu.serve.connection import Dialler
from scripts.rig.site import RTSLU
from scripts.rig.waiting import wait_until
from scripts.speech.voices import to_pcm

ORDER = "can I get a large latte"
LIGHT = ("--engine", "light")


def test_stopping_before_the_broker_has_answered_is_quiet(caplog):
    async def dial_and_give_up():
        callers = asyncio.Queue()
        async with await asyncio.start_server(lambda *ends: callers.put_nowait(ends), "127.0.0.1") as server:
            broker = Broker(*server.sockets[0].getsockname())
            dialling = asyncio.create_task(Dialler(broker, "site", aiomqtt.Will("gone"), print).connect())
            reader, writer = await callers.get()
            await reader.read(1)
            await asyncio.sleep(0.1)  # Until it awaits the answer.
            await stop(dialling)
            await asyncio.sleep(0.1)
            writer.close()

    asyncio.run(dial_and_give_up())
    assert not caplog.text


def test_the_broker_comes_late_dies_and_freezes(start, mosquitto, client, say):
    mosquitto.stop()
    site = start("coffee", "--input", "-", "--mqtt", mosquitto.url, "--lifetime-s", 3, *LIGHT)

    def turn():
        seen = len(site.printed)
        site.feed(say(ORDER))
        return wait_until(lambda: site.printed[seen:], "a result")[0]["id"]

    stale = turn()
    wait_until(lambda: f"dropped result {stale}" in site.log, "the drop")
    assert site.log.count("no connection to the broker") == 1
    mosquitto.start()
    client.wait_status(state="listening", dropped_results=1)
    mosquitto.freeze()
    fresh = turn()
    mosquitto.thaw()
    assert client.wait_for("result")["id"] == fresh
    mosquitto.freeze()
    frozen = turn()
    wait_until(lambda: f"dropped result {frozen}" in site.log, "the drop")
    mosquitto.thaw()
    client.wait_status(state="listening", dropped_results=2)
    reconnects = client.messages["status"][-1]["reconnects"]
    mosquitto.start()
    client.wait_status(state="listening", reconnects=reconnects + 1)
    assert client.request("set", {"mute": True})["ok"]
    assert {one["id"] for one in client.messages["result"]} == {fresh}


def test_the_microphone_is_missing_removed_and_muted(absent_microphone, listen, client, say, wav):
    listen("coffee", *LIGHT, source="pulse", state="no-audio")
    absent_microphone.plug_in()
    for lose, restore in [
        (absent_microphone.remove, absent_microphone.plug_in),
        (absent_microphone.mute, lambda: absent_microphone.mute(False)),
    ]:
        client.wait_status(state="listening")
        lose()
        assert client.wait_status(state="no-audio")["reason"]
        restore()
    client.wait_status(state="listening")
    absent_microphone.play(wav(say(1, ORDER)))
    assert client.wait_for("frame/orderDrink")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_the_rest_answer_for_a_lost_worker_and_it_comes_back(listen, client, say, number):
    site = listen("coffee", "--budget-ms", 900)
    neural = max(site.family(), key=lambda process: process.memory_info().rss)
    audio = say(ORDER)
    site.feed_paced(audio[:20_000])
    neural.send_signal(number)
    site.feed_paced(audio[20_000:])
    result = client.wait_for("result")
    assert result["frames"]
    if number == signal.SIGSTOP:
        assert "neural/grammar" in result["late"] and result["chosen"].startswith("light/")
    wait_until(lambda: "starting it again" in site.log, "the restart")
    client.wait_status(engines=["light", "neural"])
    site.feed(audio)
    assert client.wait_for("result", 2)["frames"]


def test_a_starved_daemon_rejects_the_turn_with_the_hole(virtual_microphone, listen, client, say, wav):
    site = listen("coffee", *LIGHT, source="pulse")
    with virtual_microphone.prompt(wav(say(1, *[ORDER] * 7))):
        client.wait_for("speech")
        site.process.send_signal(signal.SIGSTOP)
        time.sleep(7)
        site.process.send_signal(signal.SIGCONT)
    assert client.wait_for("result")["reason"] == "audio-gap"
    assert not client.messages["frame/orderDrink"]
    assert wait_until(lambda: client.messages["status"][-1]["overflows"], "the count")


def test_a_full_disk_does_not_stop_the_answers(mosquitto, client, say):
    command = [RTSLU, "listen", "coffee", "--input", "-", "--mqtt", mosquitto.url, *LIGHT]
    with Path("/dev/full").open("wb") as full:
        env = os.environ | {"XDG_CACHE_HOME": "/dev/full"}
        done = subprocess.run(command, input=to_pcm(say(ORDER, 2, ORDER)), stdout=full, stderr=full, env=env)
    assert done.returncode == 0
    assert client.wait_for("frame/orderDrink", 2)


def test_a_stepped_clock_changes_nothing_but_the_time(start, mosquitto, client, say, tmp_path):
    offset = tmp_path / "offset"
    offset.write_text("+0")
    env = {
        "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    site = start("coffee", "--input", "-", "--mqtt", mosquitto.url, *LIGHT, env=env)
    client.wait_status(state="listening")
    client.request("set", {"context": {"ask": "size"}, "ttl_s": 600})
    for count, step in enumerate(("+400d", "-400d"), 1):
        offset.write_text(step)
        time.sleep(2.1)
        site.feed(say(ORDER))
        assert client.wait_for("result", count)["context"] == {"ask": "size"}
    later, earlier = client.messages["result"]
    assert later["frames"] and earlier["frames"] and later["time"][:4] > earlier["time"][:4]
