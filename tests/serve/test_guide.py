"""The shipped dialogue manager, with its loudspeaker looped into the microphone."""

import subprocess
import sys
from contextlib import contextmanager

from examples.guide import reply_to


@contextmanager
def guide(port):
    command = [sys.executable, "examples/guide.py", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "Ready.\n"
            yield process
        finally:
            process.kill()


def test_a_dialogue_survives_the_death_of_either_side(
    virtual_microphone, listen, mosquitto, client, say, wav
):
    def speak(text):
        virtual_microphone.play(wav(say(0.5, text, after=0.3)))

    site = listen("guidance", source="pulse")
    with guide(mosquitto.port) as manager:
        speak("I need directions")
        assert "Where would you like to go?" in manager.stdout.readline()
        client.wait_status(state="listening", context={"ask": "place"})
        site.kill()
        client.wait_status(state="offline")
        listen("guidance", source="pulse", state="muted")
        assert "Where would you like to go?" in manager.stdout.readline()
        client.wait_status(state="listening", context={"ask": "place"})
        speak("the library")
        assert "first floor" in manager.stdout.readline()
        client.wait_status(state="muted")
    client.wait_status(state="listening", mute=False)
    with guide(mosquitto.port) as manager:
        speak("where is the cafe")
        assert "straight ahead" in manager.stdout.readline()
    intents = [frame["intent"] for result in client.messages["result"] for frame in result["frames"]]
    assert intents == ["directions", "givePlace", "directions"]


def test_a_doubtful_request_is_confirmed():
    doubtful = {"frames": [{"intent": "directions", "slots": {"place": "cafe"}}], "confidence": 0.4}
    question = reply_to({"frames": [], "alternatives": [doubtful], "context": {}})
    assert question.words == "Did you mean cafe?"
    yes = {"frames": [{"intent": "confirm", "slots": {}}], "confidence": 0.9, "context": question.context}
    assert "straight ahead" in reply_to(yes).words
