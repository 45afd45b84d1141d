"""Start-up, memory and idle CPU with a virtual microphone, and the cost of long lists."""

import json
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

import numpy as np

from rtslu.recognize.light.dictionary import read_dictionary
from scripts.benchmark.common import arguments, recorded_noise, running
from scripts.rig.microphone import VirtualMicrophone
from scripts.rig.mosquitto import free_port
from scripts.rig.site import Client, Site
from scripts.speech import noise, voices

IDLE_SECONDS = 12
CALLED = ("Maria Lopez", "John Baker", "Susan Clark", "Peter Young", "Helen Carter", "David Green")
DIRECTORY = """
language: en
intents: {call: {data: [{sentences: ["call {name} [in room {room}]"]}]}}
lists: {room: {range: {from: 1, to: 1500}}, name: {values: %s}}
"""


def idle(data: Path, folder: Path, engine: str) -> None:
    microphone, port = VirtualMicrophone(folder), free_port()
    microphone.plug_in()
    client, began = Client(port), time.monotonic()
    site = Site(folder, "coffee", "--engine", engine, "--broker-port", port, env=microphone.env)
    try:
        print(f"{engine}: ready in {client.wait_status(state='listening')['received'] - began:.1f} s")
        microphone.play(voices.write_audio(folder / "order.wav", voices.speak("can I get a large latte")))
        client.wait_for("result")
        rooms = {"quiet": voices.silence(IDLE_SECONDS), "pink noise": noise.pink(IDLE_SECONDS)}
        rooms["city"] = noise.random_stretch(recorded_noise(data, "city"), len(rooms["quiet"]))
        for name, sound in rooms.items():
            path, used, began = (
                voices.write_audio(folder / "room.wav", sound),
                site.cpu_seconds(),
                time.monotonic(),
            )
            microphone.play(path)
            print(f"    {name}: {(site.cpu_seconds() - used) / (time.monotonic() - began):.1%} of a core")
        print(f"    memory, with the embedded broker: {site.memory_mb():.0f} MB", flush=True)
    finally:
        site.kill()
        client.close()
        microphone.remove()


def names(count: int) -> list[str]:
    random = Random(0)
    words = sorted({word for word, _ in read_dictionary() if word.isalpha() and 4 < len(word) < 9})
    firsts = random.sample(words, 2000)
    return [*CALLED, *(f"{random.choice(firsts)} {random.choice(words)}" for _ in range(count - len(CALLED)))]


def long_list(folder: Path, engine: str, count: int) -> None:
    path = folder / "directory.yaml"
    path.write_text(DIRECTORY % json.dumps(names(count)))
    calls = [
        np.concatenate([voices.speak(f"call {name} in room 1204"), voices.silence(1)]) for name in CALLED
    ]
    began = time.monotonic()
    with running(path, "--input", "-", "--engine", engine) as (site, client):
        ready = time.monotonic() - began
        for call in calls:
            site.feed_paced(call)
        client.wait_for("result", len(calls))
        results, memory = client.messages["result"], site.memory_mb()
        heard = [[frame["slots"] for frame in one["frames"]] for one in results]
        right = sum(
            slots == [{"name": name, "room": 1204}] for slots, name in zip(heard, CALLED, strict=False)
        )
        began = time.monotonic()
        replaced = client.request("set/list/name", names(100))["received"] - began
    latency = median(one["latency_ms"] for one in results)
    print(f"{count:,} names: ready in {ready:.1f} s, {memory:.0f} MB, latency {latency:.0f} ms,", end=" ")
    print(f"{right} of {len(calls)} right; replaced by 100 names in {replaced:.2f} s", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["idle", "lists"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for engine in ("both", "light") if args.only != "lists" else ():
            idle(args.data, Path(folder), engine)
        for count in (100, 10_000, 100_000) if args.only != "idle" else ():
            long_list(Path(folder), args.engine, count)


if __name__ == "__main__":
    main()
