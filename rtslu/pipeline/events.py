"""What a Listener tells its owner."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from rtslu.audio.sources import Samples
from rtslu.frames import Context, Frame, Result
from rtslu.hypotheses import Recognition, Rehearings

State = Literal["starting", "listening", "muted", "no-audio"]


@dataclass(frozen=True)
class Speech:
    """A turn began or ended. `id` is that of its result."""

    id: str
    began: bool
    seconds: float  # Since the start of the audio.


@dataclass(frozen=True)
class Partial:
    """The frames so far, for display only. They hold values, and no evidence or free text."""

    id: str
    frames: tuple[Frame, ...]
    words: str = ""  # For the operator's own screen. They may be a bystander's.


@dataclass(frozen=True, eq=False)
class Answer:
    """A turn's one result, with what was heard."""

    result: Result
    shareable: Result  # The same, but a rejection has none of the words: they may be a bystander's.
    audio: Samples | None = None  # As the engines heard it.
    recognitions: tuple[Recognition, ...] = ()
    # In ms from the last speech: when the engines were "asked", when each answered, and the "deadline".
    timeline: Mapping[str, int] = field(default_factory=dict)
    again: Rehearings = ()


@dataclass(frozen=True, kw_only=True)
class Status:
    """Sent on every change, and as the audio loop's heartbeat. Every field is plain JSON data."""

    state: State
    reason: str | None  # Why there is no audio.
    source: str
    engines: tuple[str, ...]  # Those alive.
    revision: int
    mute: bool
    context: Context
    talking: bool
    lists: Mapping[str, int]  # The number of phrases in each list that has been replaced.
    level_db: int | None  # The loudest moment since the last heartbeat.
    overflows: int
    missed_deadlines: int
    latency_ms: Mapping[str, int]  # p50, p95 and p99 of recent understood turns; empty before the first.
    results: Mapping[str, int]  # Counts of "understood", and of each reason for rejection.


@dataclass(frozen=True)
class Applied:
    """A control request is in force."""

    revision: int
    warnings: tuple[str, ...] = ()


Event = Speech | Partial | Answer | Status
