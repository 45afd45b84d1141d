import asyncio
import json
import os
import pty
import re
import subprocess
import sys
import time
from contextlib import aclosing, suppress
from types import SimpleNamespace

import numpy as np
import pytest

from rtslu.audio import capture, microphone
from rtslu.audio.microphone import Microphone
from rtslu.audio.sources import SAMPLE_RATE, Chunk, NoAudio, level_db
from rtslu.errors import AudioError
from tests.conftest import RTSLU

TONE = (0.3 * np.sin(2 * np.pi * 440 * np.arange(SAMPLE_RATE) / SAMPLE_RATE)).astype(np.float32)


def listen(scenario, device=None):
    async def run():
        async with aclosing(Microphone(device).chunks()) as chunks, asyncio.timeout(60):
            return await scenario(chunks)

    return asyncio.run(run())


async def first(chunks, wanted):
    async for item in chunks:
        if isinstance(item, wanted):
            return item
    raise AssertionError(f"no {wanted.__name__}")


def devices(*names):
    return [
        {"number": number, "name": name, "default": name == "default"} for number, name in enumerate(names)
    ]


def hear_tone(virtual_microphone, path):
    async def scenario(chunks):
        await first(chunks, Chunk)
        playing = asyncio.create_task(asyncio.to_thread(virtual_microphone.play, path))
        loud = []
        while len(loud) < 15:
            chunk = await first(chunks, Chunk)
            assert chunk.samples.dtype == np.float32 and chunk.arrived <= time.monotonic()
            if level_db(chunk.samples) > -20:
                loud.append(chunk.samples)
        await playing
        return np.concatenate(loud[2:])

    heard = listen(scenario, "PULS")
    assert np.abs(np.fft.rfft(heard)).argmax() * SAMPLE_RATE / len(heard) == pytest.approx(440, abs=5)
    assert level_db(heard) == pytest.approx(level_db(TONE), abs=2)


def test_a_tone_arrives_at_its_pitch_and_level_without_chatter(virtual_microphone, wav, capfd):
    hear_tone(virtual_microphone, wav(TONE))
    assert capfd.readouterr().err == ""


def test_a_device_that_refuses_16_khz_is_resampled(virtual_microphone, wav, monkeypatch):
    code = "import sys, rtslu.audio.capture as c; c.PREFERRED_RATE = 1e9; c.main(*sys.argv[1:])"
    monkeypatch.setattr(microphone, "_CAPTURE", (sys.executable, "-c", code))
    assert microphone._ask("open")["rate"] > SAMPLE_RATE
    hear_tone(virtual_microphone, wav(TONE))


def test_missing_at_start_then_removed_then_back(absent_microphone):
    with pytest.raises(AudioError, match="No microphone was found"):
        Microphone().check()

    async def scenario(chunks):
        assert isinstance(await anext(chunks), NoAudio)
        for _ in range(2):
            absent_microphone.plug_in()
            assert (await first(chunks, Chunk)).gap
            absent_microphone.remove()
            await first(chunks, NoAudio)

    listen(scenario)


def test_a_stalled_device_is_reported_and_recovers(virtual_microphone):
    async def scenario(chunks):
        await first(chunks, Chunk)
        virtual_microphone.freeze()
        assert "gives no audio" in (await first(chunks, NoAudio)).reason
        virtual_microphone.thaw()
        assert (await first(chunks, Chunk)).gap

    listen(scenario)


@pytest.mark.parametrize("reopen_seconds", [60, 1.5])
def test_zeros_are_no_audio_until_sound_returns(virtual_microphone, monkeypatch, reopen_seconds):
    monkeypatch.setattr(microphone, "ZEROS_SECONDS", 0.3)
    monkeypatch.setattr(microphone, "ZEROS_REOPEN_SECONDS", reopen_seconds)

    async def scenario(chunks):
        await first(chunks, Chunk)
        virtual_microphone.mute()
        assert "only zeros" in (await first(chunks, NoAudio)).reason
        assert isinstance(await anext(chunks), NoAudio)
        virtual_microphone.mute(False)
        assert (await first(chunks, Chunk)).samples.any()

    listen(scenario)


def test_a_reader_that_falls_behind_gets_a_gap_and_no_stale_audio(virtual_microphone, monkeypatch):
    monkeypatch.setattr(microphone, "STALE_SECONDS", 0.5)

    async def scenario(chunks):
        before = await first(chunks, Chunk)
        await asyncio.sleep(1.5)
        after = await first(chunks, Chunk)
        assert after.gap and after.arrived - before.arrived > 0.9

    listen(scenario)


def test_a_full_queue_and_an_overflow_each_mark_the_next_block():
    blocks = capture.Blocks()

    def add(overflow=False):
        blocks.add(b"", 0, None, SimpleNamespace(input_overflow=overflow))

    def drain():
        return [capture.BLOCK_HEADER.unpack(blocks.queue.get())[1] for _ in range(blocks.queue.qsize())]

    for _ in range(2 * capture.QUEUE_BLOCKS):
        add()
    assert drain() == [False] * capture.QUEUE_BLOCKS
    for overflow in (False, False, True):
        add(overflow)
    assert drain() == [True, False, True]


@pytest.mark.parametrize(("wanted", "number"), [([], 2), (["1"], 1), (["usb"], 0), (["default"], 2)])
def test_choosing_a_device(wanted, number):
    assert capture.choose(devices("USB Audio (hw:1,0)", "sysdefault", "default"), wanted)["number"] == number


@pytest.mark.parametrize(
    ("wanted", "message"), [("usb", "Several"), ("7", "No microphone"), ("x", "No micro")]
)
def test_a_choice_that_is_not_one_device_is_refused(wanted, message):
    with pytest.raises(capture.Unavailable, match=message):
        capture.choose(devices("USB One", "USB Two"), [wanted])


def test_a_device_chosen_by_number_is_found_again_under_another():
    source = Microphone(0)
    source._remember("USB Audio (hw:1,0)")
    assert capture.choose(devices("Webcam (hw:1,0)", "USB Audio (hw:2,0)"), source._wanted)["number"] == 1


def test_a_missing_portaudio_names_the_package(tmp_path, run_rtslu):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    done = run_rtslu("devices", env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 2 and "libportaudio2" in done.stderr and "Traceback" not in done.stderr


def test_devices_lists_json_lines(absent_microphone, run_rtslu):
    done = run_rtslu("devices")
    assert (done.returncode, done.stdout) == (0, "") and "No microphone" in done.stderr
    absent_microphone.plug_in()
    done = run_rtslu("devices")
    assert [json.loads(line)["name"] for line in done.stdout.splitlines()] == ["pulse", "default"]
    assert done.stderr == ""


def test_devices_shows_a_meter_on_a_terminal(virtual_microphone):
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([RTSLU, "devices", "--seconds", "0.5"], stdout=terminal) as process:
        os.close(terminal)
        with suppress(OSError):
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert process.returncode == 0 and re.search(rb"\] +-\d+ dB", shown)
