"""The payloads that a site publishes. docs/messages.md specifies them."""

from collections.abc import Iterator

from rtslu.frames import Result, Value
from rtslu.pipeline.events import Partial, Speech

Payload = dict[str, Value]


def frame_messages(result: Result) -> Iterator[tuple[str, Payload]]:
    whole = result.to_json()
    turn = {key: whole[key] for key in ("id", "confidence", "expires")}
    for index, frame in enumerate(whole["frames"]):
        yield f"frame/{frame['intent']}", {**turn, "index": index, **frame}


def speech_message(speech: Speech) -> Payload:
    return {
        "id": speech.id,
        "event": "began" if speech.began else "ended",
        "seconds": round(speech.seconds, 2),
    }


def partial_message(partial: Partial) -> Payload:
    return {
        "id": partial.id,
        "frames": [{"intent": frame.intent, "slots": frame.slots} for frame in partial.frames],
    }
