import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import paho.mqtt.client as mqtt
import pytest

from rtslu.recognize.engine import Unanswered
from rtslu.recognize.neural.models import open_model
from rtslu.serve.address import Broker
from rtslu.serve.remote.model import RemoteModel
from scripts.rig.waiting import wait_until

ACL = Path(__file__).parents[2] / "deploy" / "mosquitto.acl"


@pytest.fixture
def worker(start, mosquitto):
    def launch(*arguments, env=None):
        process = start("--mqtt", mosquitto.url, *arguments, command="worker", env=env)
        wait_until(lambda: "serving" in process.log, "the worker")
        return process

    return launch


def test_a_kiosk_uses_a_worker_and_outlives_it(worker, listen, client, say):
    site = listen("coffee", "--remote", "--remote-wait-ms", 3000)

    def order():
        seen = len(client.messages["result"])
        site.feed(say("can I get a large latte"))
        result = client.wait_for("result", seen + 1)
        assert result["frames"][0]["slots"] == {"size": "large", "drink": "latte"}
        return result["chosen"].partition("/")[0], bool(result["late"])

    assert order() == ("light", True)
    helper = worker()
    assert order() == ("neural", False)
    helper.process.send_signal(signal.SIGSTOP)
    assert order() == ("light", True)
    assert len(client.messages["result"]) == 3


def test_a_backlog_is_shed_and_each_site_gets_its_own_answer(worker, mosquitto, speak):
    worker("--threads", 1)
    broker, local = Broker(mosquitto.host, mosquitto.port), open_model(None)
    sites = [RemoteModel(lambda: broker, f"site{at}", 8000) for at in range(16)]
    clips = [np.tile(speak("can I get a large latte"), 8)[: 240_000 + 1280 * at] for at in range(16)]
    began = time.monotonic()
    assert np.array_equal(sites[0].listen(clips[0]), local.listen(clips[0])) and all(
        site.card for site in sites
    )
    for site in sites:
        site._wait_ms = round(2000 * (time.monotonic() - began))

    def ask(site, clip):
        try:
            return len(site.listen(clip)) == -(-len(clip) // 1280)
        except Unanswered:
            return None

    assert set(ThreadPoolExecutor(16).map(ask, sites, clips)) == {True, None}
    assert ask(sites[0], clips[0][:16_000])


def test_a_subscriber_in_another_group_takes_no_requests(worker, mosquitto, speak):
    worker("--group", "hard-to-guess")
    other = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
    other.connect(mosquitto.host, mosquitto.port)
    other.subscribe("$share/rtslu/rtslu/+/neural/request")
    other.loop_start()
    other.publish("rtslu/cafe/do", "{}", 1).wait_for_publish(10)
    site = RemoteModel(lambda: Broker(mosquitto.host, mosquitto.port), "lobby", 20_000)
    assert all(len(site.listen(speak("yes"))) for _ in range(4))
    other.disconnect()


def test_the_acl_keeps_one_sites_audio_from_another(worker, mosquitto, speak):
    passwords = mosquitto.folder / "passwords"
    passwords.write_text("".join(f"{user}:secret\n" for user in ("lobby", "cafe", "worker", "manager")))
    subprocess.run(["mosquitto_passwd", "-U", passwords], check=True)
    mosquitto.start(f"password_file {passwords}\nacl_file {ACL}")
    worker("--mqtt-username", "worker", env={"RTSLU_MQTT_PASSWORD": "secret"})
    overheard, others = [], []
    for user in ("cafe", "manager"):
        others.append(other := mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5))
        other.username_pw_set(user, "secret")
        other.on_message = lambda _, __, message: overheard.append(message.topic)
        other.connect(mosquitto.host, mosquitto.port)
        other.subscribe("#")
        other.loop_start()
        other.publish("rtslu/cafe/do", "{}", 1).wait_for_publish(10)

    def model(user, site):
        return RemoteModel(lambda: Broker(mosquitto.host, mosquitto.port, user, "secret"), site, 3000)

    assert len(model("lobby", "lobby").listen(speak("yes")))
    assert not model("cafe", "lobby").is_known
    assert set(overheard) == {"rtslu/cafe/do"}
    # Mosquitto lets anyone join a shared subscription, but must then deliver nothing.
    others[0].subscribe("$share/rtslu/rtslu/+/neural/request")
    others[0].publish("rtslu/cafe/do", "{}", 1).wait_for_publish(10)
    lobby = model("lobby", "lobby")
    assert any(lobby.is_known for _ in range(3))  # Every second request is swallowed, and it takes two.
    assert set(overheard) == {"rtslu/cafe/do"}
