import shutil
import signal
import time

from rtslu.storage import GRAMMARS
from scripts.rig.waiting import wait_until


def answer(site, client, audio):
    seen = len(client.messages["result"])
    site.feed(audio)
    return client.wait_for("result", seen + 1)


def meaning(result):
    return [(frame["intent"], frame["slots"]) for frame in result["frames"]]


def test_yes_is_a_command_only_while_the_question_is_pending(listen, client, say):
    site = listen("guidance")
    assert not answer(site, client, say("yes"))["frames"]
    ack = client.request("set", {"context": {"ask": "confirm"}})
    result = answer(site, client, say("no", voice="john"))
    assert meaning(result) == [("deny", {})]
    assert (result["context"], result["revision"]) == ({"ask": "confirm"}, ack["revision"])
    client.request("set", {"context": {}})
    assert client.request("set", {"context": {"ask": "confirm"}, "mute": True, "ttl_s": 1})["ok"]
    client.wait_status(state="muted")
    client.wait_status(state="listening", context={})
    assert not answer(site, client, say("yes"))["frames"]


def test_a_list_is_replaced_everywhere_and_survives_a_reload(listen, client, say, tmp_path):
    domain = shutil.copy(GRAMMARS / "guidance.yaml", tmp_path / "domain.yaml")
    client.publish("set/list/vehicle", ["ferry"], retain=True)
    client.publish("set", {"context": {"floor": 2}}, retain=True)
    client.publish("do", {"action": "talk"}, retain=True)
    site = listen(domain)
    first = next(one for one in client.messages["status"] if one["state"] == "listening")
    assert (first["lists"], first["context"], first["talking"]) == ({"vehicle": 1}, {"floor": 2}, False)
    assert client.request("set/list/exhibit", ["Volcanoes", {"in": "the Vikings", "out": "vikings"}])["ok"]
    domain.write_text(domain.read_text().replace("say that again", "come again"))
    acks = len(client.messages["ack"])
    site.process.send_signal(signal.SIGHUP)
    assert client.wait_for("ack", acks + 1)["ok"]
    domain.write_text("intents: [")
    refusal = client.request("do", {"action": "reload"})
    assert not refusal["ok"] and "domain.yaml" in refusal["error"]
    assert not client.request("set/list/exhibit", ["(unclosed"])["ok"]
    heard = [meaning(answer(site, client, say(text))) for text in ("tell me about volcanoes", "come again")]
    assert heard == [[("aboutExhibit", {"exhibit": "Volcanoes"})], [("repeat", {})]]
    assert not answer(site, client, say("tell me about dinosaurs"))["frames"]


def test_a_set_cancels_the_turn_and_its_rest_is_no_command(listen, client, say):
    site, audio = listen("robot"), say("whatever you do, never ever go to the kitchen")
    site.feed(audio[:24_000])
    client.wait_for("speech")
    client.request("set", {"context": {"mode": "busy"}})
    site.feed(audio[24_000:])
    site.finish()
    assert [one.get("reason") for one in site.printed] == ["cancelled"]


def test_bad_messages_and_a_flood_are_refused(listen, client, say):
    site = listen("coffee", "--engine", "light")
    for topic, payload, cause in [
        ("set", b"{", "JSON"),
        ("set", b"[" * 9000, "JSON"),
        ("set", {"mutte": True}, "mutte"),
        ("set", {"mute": "yes"}, "mute"),
        ("set", {"context": {"a": "x" * 20_000}}, "limit"),
        ("do", {"action": "parse", "text": "a latte"}, "--allow-parse"),
        ("set/list/drnk", ["tea"], "drink"),
        ("set/list/drink", {"a": 1}, "list of values"),
    ]:
        ack = client.request(topic, payload)
        assert (ack["ok"], ack["revision"]) == (False, 0) and cause in ack["error"]
    client.flood("do", {"action": "dance"}, 3000)  # A real action might rightly end the turn.
    assert answer(site, client, say("can I get a large latte"))["frames"]
    assert wait_until(
        lambda: any("too many" in (one["error"] or "") for one in client.messages["ack"]), "refusals"
    )


def test_typed_text_where_it_is_allowed(listen, client):
    listen("coffee", "--engine", "light", "--allow-parse")
    assert client.request("do", {"action": "parse", "text": "two lattes"})["ok"]
    assert meaning(client.wait_for("result")) == [("orderDrink", {"count": 2, "drink": "latte"})]


def test_mute_holds_with_the_loudspeaker_looped_in(virtual_microphone, listen, client, say, wav):
    listen("robot", source=virtual_microphone.device)
    client.request("set", {"mute": True})
    virtual_microphone.play(wav(say("you can say, go to the kitchen", 0.6, "or", 0.6, "stop", after=0)))
    client.request("set", {"mute": False})
    time.sleep(0.5)
    virtual_microphone.play(wav(say("follow me")))
    assert meaning(client.wait_for("result")) == [("follow", {})]


def test_a_prompt_is_interrupted_behind_the_echo_canceller(virtual_microphone, listen, client, say, wav):
    virtual_microphone.cancel_echo()
    prompt = wav(0.25 * say(*["welcome, I am your guide today", 0.9] * 30, voice="john", after=0))
    interruption = wav(say("stop", 0.2, "stop", after=1.0))
    listen("robot", source=virtual_microphone.device)
    with virtual_microphone.prompt(prompt) as playing:
        time.sleep(4)
        # The canceller damps a voice that talks over the prompt, so a user may have to say it again.
        while playing.poll() is None and not client.messages["frame/stop"]:
            virtual_microphone.play(interruption)
        was_playing = playing.poll() is None
        playing.kill()
    assert was_playing
    assert {frame["intent"] for result in client.messages["result"] for frame in result["frames"]} == {"stop"}
