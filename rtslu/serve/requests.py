"""The control messages that clients send, and their limits."""

import json
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from rtslu.errors import RtsluError
from rtslu.frames import Value

MAX_REQUEST_BYTES = 16 * 1024
MAX_LIST_BYTES = 16 * 1024 * 1024  # Room for 100,000 names with their values.
MAX_ID_LENGTH = 200
MAX_TTL_S = 7 * 24 * 3600

RequestId = Annotated[str, Field(max_length=MAX_ID_LENGTH)] | int | None


class RequestError(RtsluError):
    """A control message cannot be obeyed."""


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    id: RequestId = Field(None, description="Comes back in the ack.")


class SetRequest(Request):
    """Changes that are applied together, and cancel an open turn."""

    mute: bool | None = None
    context: dict[str, JsonValue] | None = Field(None, description="Replaces the context; {} clears it.")
    ttl_s: float | None = Field(
        None, gt=0, le=MAX_TTL_S, description="They lapse after this, unless renewed."
    )


class DoRequest(Request):
    """An action. Only `parse` has `text`, and it must."""

    action: Literal["talk", "done", "cancel", "reload", "parse"]
    text: str | None = None

    @model_validator(mode="after")
    def _text_goes_with_parse(self) -> Self:
        if (self.action == "parse") != (self.text is not None):
            raise ValueError('"parse" needs "text", and no other action takes it')
        return self


def check_size(payload: bytes, limit: int) -> None:
    if len(payload) > limit:
        raise RequestError(f"the message has {len(payload):,} bytes, and the limit is {limit:,}")


def read_json(payload: bytes) -> Value:
    try:
        value = json.loads(payload.decode())
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # It may have to be sent on.
    except (ValueError, RecursionError) as error:
        raise RequestError(f"the message is not valid JSON: {error}") from error
    return value


def read_request[AnyRequest: Request](kind: type[AnyRequest], payload: bytes) -> AnyRequest:
    check_size(payload, MAX_REQUEST_BYTES)
    value = read_json(payload)
    keys = ", ".join(kind.model_fields)
    if not isinstance(value, dict):
        raise RequestError(f"the message must be a JSON object. Its keys: {keys}")
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"unknown key. The keys: {keys}" if first["type"] == "extra_forbidden" else first["msg"]
        raise RequestError(
            ": ".join([*map(str, first["loc"][:1]), problem.removeprefix("Value error, ")])
        ) from error


def request_id(payload: bytes) -> RequestId:
    """The id of a message that may be wrong in every other way."""
    try:
        check_size(payload, MAX_REQUEST_BYTES)
        return Request(id=read_json(payload)["id"]).id
    except RequestError, ValidationError, KeyError, TypeError:
        return None
