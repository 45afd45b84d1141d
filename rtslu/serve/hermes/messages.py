"""Hermes's payloads."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue
from pydantic.alias_generators import to_camel

from rtslu.frames import Frame, Result, Value
from rtslu.serve.messages import Payload

DIALOGUE = "hermes/dialogueManager/"


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)


class Step(_Message):
    """What to say, and what to listen for next."""

    type: Literal["action", "notification"] = "action"
    can_be_enqueued: bool = True
    text: str | None = None
    intent_filter: list[str] | None = None
    send_intent_not_recognized: bool = False


class Switch(_Message):
    intent_id: str
    enable: bool


class Incoming(Step):
    """The fields of every message that rtslu takes."""

    site_id: str = "default"
    session_id: str | None = None
    id: str | None = None
    custom_data: str | None = None
    init: Step = Step()
    input: str = ""
    reason: str = ""
    intents: list[Switch] = []
    wakeword_id: str | None = None
    lang: str | None = None
    asr_confidence: float | None = None
    custom_entities: dict[str, JsonValue] | None = None


def intent_payload(result: Result, frame: Frame) -> Payload:
    tokens, at = [], 0
    for word in result.text.split():
        at = result.text.index(word, at) + len(word)
        tokens.append(
            {"value": word, "confidence": result.confidence, "rangeStart": at - len(word), "rangeEnd": at}
        )
    return {
        "input": result.text,
        "rawInput": result.text,
        "intent": {"intentName": frame.intent, "confidenceScore": result.confidence},
        "slots": [_slot(result, frame, name, value) for name, value in frame.slots.items()],
        "asrTokens": [tokens],
        "asrConfidence": result.confidence,
    }


def _slot(result: Result, frame: Frame, name: str, value: Value) -> Payload:
    evidence = frame.evidence.get(name)
    words = evidence.text if evidence else ""
    start = max(result.text.find(words), 0)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return {
        "entity": name,
        "slotName": name,
        "value": {"kind": "Number" if is_number else "Unknown", "value": value},
        "rawValue": words,
        "confidence": evidence.confidence if evidence else result.confidence,
        "range": {"start": start, "end": start + len(words), "rawStart": start, "rawEnd": start + len(words)},
    }
