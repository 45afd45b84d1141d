"""The console, in a real browser."""

import http.client
import json
import os
import re
import shutil
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from rtslu.corpus import read_corpus
from rtslu.frames import Frame, describe_frames
from rtslu.serve.console.labels import read_frames
from scripts.rig.browser import chromium
from scripts.rig.mosquitto import free_port
from scripts.rig.waiting import wait_until

MARKUP = '<img src=x onerror="document.title=1">'
expect.set_options(timeout=60_000)


@pytest.fixture
def visit(wav, say):
    microphone = wav(say("can I get a small mocha", after=30), rate=48_000)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
    ]
    errors = []
    with chromium(flags) as browser:

        def open_page(port, fragment=""):
            page = browser.new_page(viewport={"width": 1200, "height": 760})
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(f"http://127.0.0.1:{port}/{fragment}")
            return page

        yield open_page
    assert not errors


def photograph(page, name):
    """For a look by eye: set SCREENSHOTS to a folder."""
    for scheme, width in product(("light", "dark"), (768, 1200)) if os.environ.get("SCREENSHOTS") else ():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 760})
        page.screenshot(path=Path(os.environ["SCREENSHOTS"], f"{name}-{scheme}-{width}.png"))


@pytest.fixture
def console(start):
    def launch(*arguments, env=None):
        port = free_port()
        server = start(*arguments, "--port", port, command="console", env=env)
        wait_until(lambda: "the console is at" in server.log, "the console")
        return port

    return launch


def post(port, action, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST", f"/api/{action}", json.dumps(body or {}), headers)
    response = connection.getresponse()
    return response.status, response.read()


def test_live_shows_each_turn_and_trials_are_never_published(listen, client, say, visit):
    port = free_port()
    site = listen("coffee", "--console", port)
    page = visit(port)
    expect(page.locator("#state")).to_have_text("listening")
    site.feed_paced(say("my password is swordfish", after=1.5))
    expect(page.locator("#turn")).to_contain_text("Its words are hidden")
    assert "password" not in page.content()
    site.feed_paced(say("can I get a large latte with oat milk", after=1.2))
    expect(page.locator("#turn .understood")).to_contain_text('drink="latte"')
    for text in ("deadline", "decision", "neural/grammar+fst"):
        expect(page.locator("#turn")).to_contain_text(text)
    photograph(page, "live")

    page.get_by_role("button", name="Try").click()
    page.locator("#samples button").first.click()
    expect(page.locator("#outcome .understood")).to_be_visible()
    page.get_by_label("Context").fill('{"ask": "confirm"}')
    page.get_by_label("Sentence").fill("yes")
    page.keyboard.press("Enter")
    expect(page.locator("#outcome .understood")).to_have_text("confirm")
    page.get_by_role("button", name="Speak").click()
    page.wait_for_timeout(4000)
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.locator("#outcome .understood")).to_contain_text('drink="mocha"')
    photograph(page, "try")
    assert len(client.messages["result"]) == 2


def test_labelling_by_keyboard_beside_a_second_tab_and_the_recorder(listen, client, say, visit, tmp_path):
    port, folder = free_port(), tmp_path / "turns"
    site = listen("coffee", "--console", port, "--record", folder)

    def record(text, count):
        site.feed(say(text))
        wait_until(lambda: len(list(read_corpus(folder))) == count, "the recording")

    def labels():
        return [
            (one.text, None if one.frames is None else describe_frames(one.frames))
            for one in read_corpus(folder)
        ]

    for count, text in enumerate(
        ["can I get a large latte", "two small teas", "what a day", "hello there"], 1
    ):
        record(text, count)
    shutil.copy(folder / "corpus.jsonl", folder / "queue.jsonl")
    page, other = visit(port), visit(port)
    for tab in (page, other):
        tab.get_by_role("button", name="Label").click()
        expect(tab.get_by_label("Transcript")).to_have_value("can i get a large latte")
    record("a mocha please", 5)

    def press(key, labelled):
        page.keyboard.press(key)
        expect(page.locator("#counts")).to_contain_text(f"{labelled} of")

    photograph(page, "label")
    press("Enter", 1)
    other.keyboard.press("n")
    expect(other.locator("#notice")).to_contain_text("labelled elsewhere")
    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.type("two small mochas")
    press("Enter", 2)
    press("n", 3)
    press("u", 2)
    assert labels()[2] == (None, None)
    press("o", 3)
    press("n", 4)
    assert labels() == [
        ("can i get a large latte", 'orderDrink size="large" drink="latte"'),
        ("two small mochas", 'orderDrink count=2 size="small" drink="mocha"'),
        (None, ""),
        ("", ""),
        (None, None),
    ]


def test_improve_trains_compares_and_switches_both_ways(console, visit, tmp_path):
    lines = [
        {"text": f"{ask} {drink}", "frames": [{"intent": "orderDrink", "slots": {"drink": drink}}]}
        for drink, ask in product(
            ("latte", "mocha", "tea", "cortado") * 8, ("hook me up with a", "sling us a", "i could murder a")
        )
    ]
    (tmp_path / "corpus.jsonl").write_text(
        "".join(json.dumps(line) + "\n" for line in [*lines, {"id": MARKUP, "text": MARKUP}])
    )
    port = console("coffee", tmp_path / "corpus.jsonl", env={"RTSLU_CONSOLE_TOKEN": "s3cret"})
    page = visit(port, "#token=s3cret")
    expect(page.locator("#about-turn")).to_contain_text(MARKUP)
    assert not page.locator("img").count()

    def understands(text="i could murder a mocha"):
        return bool(json.loads(post(port, "try", {"text": text}, Authorization="Bearer s3cret")[1])["frames"])

    page.get_by_role("button", name="Improve").click()
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#comparison")).to_contain_text("held-out turns", timeout=180_000)
    assert not understands() and not re.search(r": \d+ of \d+$", page.inner_text("#log"), re.MULTILINE)
    page.get_by_role("button", name="Switch to").click()
    expect(page.locator("#in-use")).to_contain_text("models")
    photograph(page, "improve")
    assert understands() and not understands("my uncle sold his mocha")
    page.get_by_role("button", name="Switch back").click()
    expect(page.locator("#in-use")).to_have_text("In use: coffee.")
    assert not understands() and post(port, "about")[0] == 401


def test_a_sample_is_offered_once(console, tmp_path):
    (domain := tmp_path / "domain.yaml").write_text(
        "language: en\nintents: {greet: {data: [{sentences: [hello]}]}}"
    )
    assert json.loads(post(console(domain), "samples")[1])["samples"] == [{"text": "hello", "context": {}}]


def test_other_sites_hosts_and_files_are_refused(console, run_rtslu, tmp_path, wav):
    (folder := tmp_path / "turns").mkdir()
    (folder / "link.wav").symlink_to(outside := wav("yes"))
    shutil.copy(outside, folder / "own.wav")
    paths = ("own.wav", "link.wav", f"../{outside.name}", str(outside))
    (folder / "corpus.jsonl").write_text("".join(json.dumps({"audio": path}) + "\n" for path in paths))
    port = console("coffee", folder)
    turns = json.loads(post(port, "queue")[1])["turns"]
    assert [post(port, "audio", {"key": turn["key"]})[0] for turn in turns] == [200, 400, 400, 400]
    foreign = ({"Host": "kiosk.example"}, {"Origin": "http://kiosk.example"}, {"Origin": "null"})
    assert [post(port, "about", **headers)[0] for headers in foreign] == [403] * 3
    assert "RTSLU_CONSOLE_TOKEN" in run_rtslu("console", "coffee", "--host", "0.0.0.0").stderr


NAMES = st.from_regex(r"[a-z][A-Za-z_]{0,5}", fullmatch=True)


@given(
    st.lists(
        st.builds(Frame, NAMES, st.dictionaries(NAMES, st.text() | st.integers() | st.lists(st.booleans())))
    )
)
def test_frames_are_read_as_they_are_written(frames):
    assert read_frames(describe_frames(frames)) == frames
