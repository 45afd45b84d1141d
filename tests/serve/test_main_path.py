import json
import signal
import socket
import subprocess
import urllib.request

import jsonschema
import psutil
import pytest

from scripts import schemas
from scripts.rig.mosquitto import free_port
from scripts.rig.site import Client
from scripts.rig.waiting import wait_until

LATTE = {"size": "large", "drink": "latte"}


def test_speech_in_a_microphone_reaches_mosquitto_sub(virtual_microphone, listen, mosquitto, wav, say):
    listen("coffee", source=virtual_microphone.device)
    command = ["mosquitto_sub", "-h", mosquitto.host, "-p", str(mosquitto.port), "-W", "60"]
    topics = ["-t", "rtslu/default/status", "-t", "rtslu/+/frame/orderDrink", "-F", "%t %p"]
    with subprocess.Popen([*command, *topics], stdout=subprocess.PIPE, text=True) as subscriber:
        assert "listening" in subscriber.stdout.readline()
        virtual_microphone.play(wav(say(1, "can I get a large latte"), rate=44_100))
        line = next(line for line in subscriber.stdout if "/frame/" in line)
        subscriber.kill()
    assert json.loads(line.partition(" ")[2])["slots"] == LATTE


def test_every_message_follows_its_schema_and_hides_bystanders(listen, client, say):
    site = listen("coffee")
    assert client.request("set", {"id": "q1", "context": {"ask": "size"}})["id"] == "q1"
    site.feed_paced(say("can I get a large latte with oat milk"))
    site.feed(say("my password is swordfish"))
    assert site.finish() == 0
    client.wait_status(state="offline")
    order, other = client.messages["result"]
    assert order["frames"][0]["slots"] == {**LATTE, "milk": "oat milk"}
    assert [one["id"] for one in site.printed] == [order["id"], other["id"]]
    assert [one["event"] for one in client.messages["speech"]] == ["began", "ended"] * 2
    assert other["status"] == "rejected"
    assert "sword" not in f"{client.messages}{site.printed}{site.log}"
    assert {topic.partition("/")[0] for topic in client.messages} == {*schemas.MESSAGES} - {
        "set",
        "set-list",
        "do",
    }
    for topic, messages in client.messages.items():
        for message in messages:
            jsonschema.validate(message, schemas.schema_of(topic.partition("/")[0]))


@pytest.mark.parametrize("name", schemas.MESSAGES)
def test_the_published_schemas_are_current(name):
    assert json.loads((schemas.FOLDER / f"{name}.json").read_text()) == schemas.schema_of(name)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_daemon(start, say, number):
    port = free_port()
    site, client = start("coffee", "--input", "-", "--engine", "light", "--broker-port", port), Client(port)
    client.wait_status(state="listening")
    site.feed(say("can I get a large latte"))
    assert client.wait_for("frame/orderDrink")["slots"] == LATTE
    family = site.family()
    addresses = {one.laddr.ip for process in family for one in process.net_connections()}
    assert addresses == {"127.0.0.1"}
    site.process.send_signal(number)
    assert site.process.wait(30) == (-number if number == signal.SIGKILL else 0)
    client.wait_status(state="offline")
    client.close()
    wait_until(lambda: not any(map(is_alive, family)), "the workers to end")


def test_a_first_start_keeps_no_training_library(start, mosquitto, client, say, tmp_path):
    arguments = "coffee", "--input", "-", "--engine", "light", "--mqtt", mosquitto.url
    site = start(*arguments, env={"XDG_CACHE_HOME": str(tmp_path)})
    client.wait_status(state="listening")
    site.feed(say("can I get a large latte"))
    assert client.wait_for("frame/orderDrink")["slots"] == LATTE
    assert list(tmp_path.glob("rtslu/learned/*.npz"))
    assert not [
        one.path for process in site.family() for one in process.memory_maps() if "sklearn" in one.path
    ]


def test_the_light_engine_gives_way_to_the_neural_one(listen):
    family = sorted(listen("coffee").family(), key=lambda process: process.memory_info().rss)
    assert max(process.nice() for process in family) > family[-1].nice() == psutil.Process().nice()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_port_in_use_names_the_remedy(run_rtslu, mosquitto):
    done = run_rtslu("listen", "coffee", "--input", "-", "--broker-port", mosquitto.port)
    assert done.returncode == 2
    assert "--mqtt" in done.stderr and "Traceback" not in done.stderr


def test_systemd_and_prometheus_are_told(start, mosquitto, tmp_path):
    port = free_port()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0rtslu-test-{port}")
        systemd.settimeout(60)
        options = "--input", "-", "--engine", "light", "--mqtt", mosquitto.url, "--metrics-port", port
        start("coffee", *options, env={"NOTIFY_SOCKET": f"@rtslu-test-{port}"})
        assert systemd.recv(99) == b"READY=1"
        assert systemd.recv(99).startswith(b"WATCHDOG=1")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    wanted = b'rtslu_state{state="listening"} 1'
    assert wait_until(lambda: wanted in opener.open(f"http://127.0.0.1:{port}/metrics").read(), "the metric")


def test_the_unit_is_valid():
    done = subprocess.run(
        ["systemd-analyze", "verify", "deploy/rtslu.service"], capture_output=True, text=True
    )
    assert (done.returncode, "rtslu.service" in done.stderr) == (0, False), done.stderr
