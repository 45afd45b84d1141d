"""Usage: python -m scripts.schemas. Rewrites docs/schemas/, the JSON Schema of every MQTT message."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from rtslu.frames import Reason
from rtslu.frames import Status as Outcome
from rtslu.pipeline.events import State
from rtslu.serve.requests import DoRequest, RequestId, SetRequest
from rtslu.storage import write_text

FOLDER = Path(__file__).parent.parent / "docs" / "schemas"
Probability = Annotated[float, Field(ge=0, le=1)]


class Evidence(BaseModel):
    text: str
    confidence: Probability
    ambiguous: bool = False


class PlainFrame(BaseModel):
    intent: str
    slots: dict[str, Any]


class Frame(PlainFrame):
    evidence: dict[str, Evidence]


class Alternative(BaseModel):
    frames: list[Frame]
    confidence: Probability


class Result(BaseModel):
    """The one, final answer to a turn."""

    version: Literal[1]
    id: str
    site: str
    source: str
    time: datetime
    expires: datetime
    speech: tuple[float, float] | None
    level_db: int | None
    context: dict[str, Any]
    revision: int
    status: Outcome
    text: str
    confidence: Probability
    frames: list[Frame]
    chosen: str | None
    late: list[str]
    latency_ms: int
    reason: Reason | None = None
    alternatives: list[Alternative] = []
    message: str | None = None
    explanation: dict[str, Any] | None = None


class FrameMessage(Frame):
    """One frame of a result."""

    id: str
    index: int
    confidence: Probability
    expires: datetime


class Speech(BaseModel):
    """A turn began or ended. `id` is that of its result."""

    id: str
    event: Literal["began", "ended"]
    seconds: float


class Partial(BaseModel):
    """The frames so far, for display only."""

    id: str
    frames: list[PlainFrame]


class Offline(BaseModel):
    """The last will, and the last status of a clean exit."""

    state: Literal["offline"]
    boot: str
    site: str


class Status(Offline):
    state: State
    reason: str | None
    source: str
    engines: list[str]
    revision: int
    mute: bool
    context: dict[str, Any]
    talking: bool
    lists: dict[str, int]
    level_db: int | None
    overflows: int
    missed_deadlines: int
    latency_ms: dict[str, int]
    results: dict[str, int]
    dropped_results: int
    refused_messages: int
    reconnects: int


class Ack(BaseModel):
    """A control message is in force, or was refused."""

    id: RequestId
    topic: str
    ok: bool
    revision: int
    error: str | None
    warnings: list[str]


class ListValue(BaseModel, extra="forbid"):
    spoken: str | float = Field(alias="in")
    out: Any = None
    context: dict[str, Any] = {}
    metadata: Any = None


MESSAGES = {
    "result": Result,
    "frame": FrameMessage,
    "speech": Speech,
    "partial": Partial,
    "status": Status | Offline,
    "ack": Ack,
    "set": SetRequest,
    "set-list": list[str | float | ListValue],
    "do": DoRequest,
}


def schema_of(name: str) -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TypeAdapter(MESSAGES[name]).json_schema(),
    }


if __name__ == "__main__":
    for name in MESSAGES:
        write_text(FOLDER / f"{name}.json", json.dumps(schema_of(name), indent=1) + "\n")
