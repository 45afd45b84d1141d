"""Each command, the Python API and the control topics, on a usual input and on a larger one."""

import json
import os
import subprocess
import tempfile
import time
import uuid
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from rtslu.corpus import read_corpus
from rtslu.select.interpreter import load_interpreter
from scripts.benchmark.common import arguments, running
from scripts.rig.browser import chromium
from scripts.rig.home import home_domain
from scripts.rig.mosquitto import HOST, free_port
from scripts.rig.site import RTSLU, Site
from scripts.rig.waiting import wait_until
from scripts.speech import voices


def timed(title: str, *command: object, text: str = "", runs: int = 1) -> None:
    seconds = []
    for _ in range(runs):
        began = time.monotonic()
        with tempfile.TemporaryFile("w+") as given:
            given.write(text)
            given.seek(0)
            process = subprocess.Popen(
                [RTSLU, *map(str, command)], stdin=given, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.monotonic() - began)
    print(
        f"{title}: {median(seconds):.2f} s, {usage.ru_maxrss / 1000:.0f} MB",
        "FAILED" * bool(status),
        flush=True,
    )


def recording(folder: Path, count: int) -> Path:
    """One real recorded turn, many times over."""
    with running("coffee", "--input", "-", "--record", folder) as (site, _):
        site.feed(voices.speak("can I get a large latte with oat milk", pad=1))
        site.finish()
    line = json.loads((folder / "corpus.jsonl").read_text())
    with (folder / "corpus.jsonl").open("w") as file:
        file.writelines(json.dumps(line | {"id": str(uuid.uuid4())}) + "\n" for _ in range(count))
    return folder


def console(folder: Path) -> None:
    port, corpus = free_port(), recording(folder / "turns", 80_000)
    with chromium() as browser:
        page, server = (
            browser.new_page(),
            Site(folder, "coffee", corpus, "--port", port, command=(RTSLU, "console")),
        )
        wait_until(lambda: "console is at" in server.log, "the console")
        for title, act, shown in (
            ("opening 80,000 turns", lambda: page.goto(f"http://{HOST}:{port}/"), "0 of 80,000"),
            ("saving a label", lambda: page.keyboard.press("Enter"), "1 of 80,000"),
        ):
            began = time.monotonic()
            act()
            page.wait_for_function("shown => counts.textContent.startsWith(shown)", arg=shown)
            print(f"console, {title}: {time.monotonic() - began:.2f} s", flush=True)
        server.kill()


def main() -> None:
    args = arguments(__doc__).parse_args()
    timed("--help", "--help", runs=3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (home := folder / "home.json").write_text(json.dumps(home_domain()))
        for title, domain, sentence in (
            ("coffee", "coffee", "a large latte"),
            ("Home Assistant", home, "turn on the hall lamp"),
        ):
            timed(f"check, {title}", "check", domain)
            timed(f"parse, {title}, first time", "parse", domain, sentence)
            timed(f"parse, {title}, warm", "parse", domain, sentence, runs=3)
            lines = subprocess.check_output(
                [RTSLU, "check", domain, "--samples", "1000"], text=True, stderr=subprocess.DEVNULL
            ).splitlines(True)
            for count in (100, 1000):
                timed(f"parse, {title}, {count} lines", "parse", domain, text="".join(lines[:count]))
            interpreter, began = load_interpreter(domain), time.monotonic()
            for line in map(json.loads, lines[:100]):
                interpreter.parse(line["text"], line.get("context"))
            print(f"Interpreter.parse, {title}: {10 * (time.monotonic() - began):.1f} ms a sentence")
        for count in (100, 1000):
            (folder / "corpus.jsonl").write_text("".join(lines[:count]))
            timed(f"eval, Home Assistant, {count} lines", "eval", home, folder / "corpus.jsonl")
        orders = [str(one.audio.absolute()) for one in read_corpus(args.data / "barista" / "train.jsonl")]
        for count in (12, 120):
            (folder / "corpus.jsonl").write_text(
                "".join(json.dumps({"audio": one}) + "\n" for one in islice(cycle(orders), count))
            )
            timed(f"select, {count} recordings", "select", "coffee", folder / "corpus.jsonl", "--count", 5)
        console(folder)
    with running("coffee", "--input", "-") as (_, client):
        for topic, payload in (
            ("set", {"context": {"ask": "size"}}),
            ("set/list/drink", ["tea", "latte"]),
            ("do", {"action": "reload"}),
        ):
            began = time.monotonic()
            print(f"{topic}: {1000 * (client.request(topic, payload)['received'] - began):.0f} ms")


if __name__ == "__main__":
    main()
