"""Semantic frames, and the result that carries them."""

import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal

RESULT_VERSION = 1
DEFAULT_MIN_CONFIDENCE = 0.5
DEFAULT_LIFETIME = timedelta(seconds=5)

Value = Any  # Whatever JSON holds.
Context = Mapping[str, Value]
Status = Literal["understood", "rejected", "error"]
Reason = Literal[
    "no-speech", "out-of-domain", "low-confidence", "too-long", "timeout", "audio-gap", "cancelled"
]
# (intent, slot, value as JSON); slot and value are "" for a frame without slots.
Concept = tuple[str, str, str]

_ENCODER = json.JSONEncoder(sort_keys=True, ensure_ascii=False)


def write_value(value: Value) -> str:
    """As it stands in a concept."""
    return _ENCODER.encode(value)


@dataclass(frozen=True)
class Situation:
    """What was in force when a turn began. `now` is in the site's time zone."""

    context: Context = field(default_factory=dict)
    now: datetime = field(default_factory=lambda: datetime.now().astimezone())

    @cached_property
    def key(self) -> str:
        """The context, in a form that can key a cache."""
        return repr(self.context)


@dataclass(frozen=True)
class Evidence:
    """The words behind a slot's value."""

    text: str
    confidence: float = 1.0
    ambiguous: bool = False

    def to_json(self) -> dict[str, Value]:
        doubt = {"ambiguous": True} if self.ambiguous else {}
        return {"text": self.text, "confidence": round(self.confidence, 4), **doubt}


@dataclass(frozen=True)
class Frame:
    intent: str
    slots: dict[str, Value] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict, compare=False)

    def concept(self, slot: str) -> Concept:
        return (self.intent, slot, write_value(self.slots[slot]))

    def concepts(self) -> list[Concept]:
        return [self.concept(slot) for slot in self.slots] or [(self.intent, "", "")]

    def to_json(self) -> dict[str, Value]:
        evidence = {slot: found.to_json() for slot, found in self.evidence.items()}
        return {"intent": self.intent, "slots": self.slots, "evidence": evidence}


def concepts_of(frames: Iterable[Frame]) -> list[Concept]:
    return [concept for frame in frames for concept in frame.concepts()]


def meaning_of(frames: Iterable[Frame]) -> tuple[tuple[Concept, ...], ...]:
    """A hashable key, equal for frames with the same intents and slots in the same order."""
    return tuple(tuple(sorted(frame.concepts())) for frame in frames)


def describe_frames(frames: Iterable[Frame]) -> str:
    def slots(frame: Frame) -> list[str]:
        return [f"{slot}={json.dumps(value, ensure_ascii=False)}" for slot, value in frame.slots.items()]

    return "; ".join(" ".join([frame.intent, *slots(frame)]) for frame in frames)


Filler = tuple[str, Value, Evidence | None]  # A slot, its value, and the words for it.


def assemble(intent: str, fillers: Iterable[Filler]) -> list[Frame]:
    """Frames from fillers in spoken order. A slot given twice starts a new frame."""
    frames = [Frame(intent)]
    for slot, value, evidence in fillers:
        if slot in frames[-1].slots:
            frames.append(Frame(intent))
        frames[-1].slots[slot] = value
        if evidence:
            frames[-1].evidence[slot] = evidence
    return frames


@dataclass(frozen=True)
class Alternative:
    """What a turn that was rejected as `low-confidence` may have meant."""

    frames: tuple[Frame, ...]
    confidence: float

    def to_json(self) -> dict[str, Value]:
        return {"frames": [frame.to_json() for frame in self.frames], "confidence": round(self.confidence, 4)}


@dataclass(frozen=True, kw_only=True)
class Result:
    """The final answer to one turn. docs/messages.md describes each field."""

    status: Status
    frames: tuple[Frame, ...] = ()
    text: str = ""
    confidence: float = 0.0
    reason: Reason | None = None
    alternatives: tuple[Alternative, ...] = ()
    message: str | None = None
    chosen: str | None = None
    explanation: dict[str, Value] | None = None
    late: tuple[str, ...] = ()
    latency_ms: int = 0
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    site: str = "default"
    source: str = ""
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    lifetime: timedelta = DEFAULT_LIFETIME
    speech: tuple[float, float] | None = None
    level_db: int | None = None
    context: Context = field(default_factory=dict)
    revision: int = 0

    @property
    def expires(self) -> datetime:
        return self.time + self.lifetime

    def to_json(self) -> dict[str, Value]:
        optional = {
            "reason": self.reason,
            "alternatives": [alternative.to_json() for alternative in self.alternatives],
            "message": self.message,
            "explanation": self.explanation,
        }
        return {
            "version": RESULT_VERSION,
            "id": self.id,
            "site": self.site,
            "source": self.source,
            "time": timestamp(self.time),
            "expires": timestamp(self.expires),
            "speech": self.speech and [round(seconds, 2) for seconds in self.speech],
            "level_db": self.level_db,
            "context": dict(self.context),
            "revision": self.revision,
            "status": self.status,
            "text": self.text,
            "confidence": round(self.confidence, 4),
            "frames": [frame.to_json() for frame in self.frames],
            "chosen": self.chosen,
            "late": list(self.late),
            "latency_ms": self.latency_ms,
            **{key: value for key, value in optional.items() if value},
        }


def timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
