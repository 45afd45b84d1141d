"""Fixtures for every test. docs/development.md lists them."""

import functools
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from rtslu.select.interpreter import load_interpreter
from scripts.rig.microphone import VirtualMicrophone
from scripts.rig.mosquitto import Mosquitto
from scripts.rig.site import RTSLU, Client, Site
from scripts.speech import noise, voices

settings.register_profile("rtslu", derandomize=True, deadline=None, database=None)
settings.load_profile("rtslu")


@pytest.fixture(scope="session")
def speak():
    return voices.speak


@pytest.fixture(scope="session")
def say():
    """Synthetic speech in a quiet room. Numbers among the texts are pauses, in seconds."""

    def compose(*parts, after=2.0, voice=voices.DEFAULT_VOICE):
        sounds = (
            voices.speak(one, voice, pad=0) if isinstance(one, str) else voices.silence(one) for one in parts
        )
        audio = np.concatenate([voices.silence(0.5), *sounds, voices.silence(after)])
        return audio + 0.01 * noise.pink(len(audio) / 16_000 + 1)[: len(audio)]

    return compose


@pytest.fixture(scope="session")
def interpreter():
    return functools.cache(load_interpreter)


@pytest.fixture
def client(mosquitto):
    client = Client(mosquitto.port)
    client.wait_subscribed()
    yield client
    client.close()


@pytest.fixture
def start(tmp_path_factory):
    """Start `rtslu listen`, or another command, with exactly these arguments."""
    sites = []

    def launch(*arguments, env=None, command="listen"):
        sites.append(Site(tmp_path_factory.mktemp("site"), *arguments, env=env, command=(RTSLU, command)))
        return sites[-1]

    yield launch
    for site in sites:
        site.kill()
        assert "Traceback" not in site.log, site.log


@pytest.fixture
def listen(start, mosquitto, client):
    """Start `rtslu listen` on standard input and Mosquitto, and wait until it listens."""

    def launch(domain, *arguments, state="listening", source="-"):
        site = start(domain, "--input", source, "--mqtt", mosquitto.url, *arguments)
        client.wait_status(state=state)
        return site

    return launch


@pytest.fixture
def wav(tmp_path):
    """Write samples, or a text in the default voice, to a new file."""
    numbers = itertools.count()

    def write(audio, name=None, rate=16_000):
        samples = voices.speak(audio) if isinstance(audio, str) else audio
        return voices.write_audio(tmp_path / (name or f"clip{next(numbers)}.wav"), samples, rate)

    return write


@pytest.fixture
def mosquitto(tmp_path_factory):
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()


@pytest.fixture
def absent_microphone(monkeypatch):
    """No audio device at all, for this process and its children, until `plug_in`."""
    with tempfile.TemporaryDirectory() as folder:
        microphone = VirtualMicrophone(Path(folder))
        for name, value in microphone.env.items():
            monkeypatch.setenv(name, value)
        yield microphone
        microphone.remove()


@pytest.fixture
def virtual_microphone(absent_microphone):
    absent_microphone.plug_in()
    return absent_microphone


@pytest.fixture(scope="session")
def run_rtslu():
    """Run the installed command to its end. `input` is text or bytes; the output is text."""

    def run(*arguments, input=b"", env=None, cwd=None, timeout=600):
        done = subprocess.run(
            [RTSLU, *map(str, arguments)],
            input=input.encode() if isinstance(input, str) else input,
            env=os.environ | (env or {}),
            cwd=cwd,
            timeout=timeout,
            capture_output=True,
        )
        return subprocess.CompletedProcess(
            done.args, done.returncode, done.stdout.decode(), done.stderr.decode()
        )

    return run
