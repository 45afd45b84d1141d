"""Fixtures for every test. docs/development.md lists them."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from scripts.rig.microphone import VirtualMicrophone
from scripts.rig.mosquitto import Mosquitto
from scripts.speech import voices

RTSLU = str(Path(sys.executable).with_name("rtslu"))

settings.register_profile("rtslu", derandomize=True, deadline=None, database=None)
settings.load_profile("rtslu")


@pytest.fixture(scope="session")
def speak():
    return voices.speak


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
