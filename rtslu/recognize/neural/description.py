"""What a user says of their own CTC model: `ctc.json` and `tokens.txt`, beside `model.onnx`."""

import hashlib
import re
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rtslu.domain.language import plain
from rtslu.errors import ModelError
from rtslu.recognize.neural.acoustic import ModelCard

DESCRIPTION, TOKENS, GRAPH = "ctc.json", "tokens.txt", "model.onnx"
_HASHED_BYTES = 1 << 20


class Description(BaseModel):
    """docs/models.md describes each field."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Literal[1] = 1
    languages: tuple[str, ...] = Field(min_length=1)
    features: Literal["waveform", "normalized-waveform", "log-mel"]
    frame_ms: float = Field(ge=10, le=160)
    blank: str
    space: str = Field(min_length=1)


class Described(NamedTuple):
    card: ModelCard
    features: str
    columns: list[int]  # The model's outputs in the card's order, the blank last.


def describe(folder: Path) -> Described:
    try:
        description = Description.model_validate_json((folder / DESCRIPTION).read_text(encoding="utf-8-sig"))
        lines = (folder / TOKENS).read_text(encoding="utf-8-sig").rstrip("\n").split("\n")
        with (folder / GRAPH).open("rb") as graph:
            graph.seek((folder / GRAPH).stat().st_size // 2)
            digest = hashlib.sha256(graph.read(_HASHED_BYTES) + repr(lines).encode()).hexdigest()
    except OSError as error:
        raise ModelError(
            f"{error.filename}: {error.strerror}. A model is {GRAPH}, {TOKENS} and {DESCRIPTION}."
        ) from None
    except UnicodeDecodeError:
        raise ModelError(
            f"{folder}: {TOKENS} or {DESCRIPTION} is not UTF-8 text. Save it as UTF-8."
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        key = "".join(f"`{name}`: " for name in first["loc"][:1])
        raise ModelError(f"{folder / DESCRIPTION}: {key}{first['msg']}. See docs/models.md.") from None
    tokens = [re.sub(rf"(?<=.)\s+{number}$", "", line) for number, line in enumerate(lines)]
    if description.blank not in tokens:
        raise ModelError(
            f"{folder / TOKENS}: has no line `{description.blank}`. Correct `blank` in {DESCRIPTION}."
        )
    blank = tokens.index(description.blank)
    columns = [number for number in range(len(tokens)) if number != blank]
    pieces = tuple(_piece(tokens[number], description.space) for number in columns)
    card = ModelCard(f"ctc-{digest[:12]}", pieces, description.frame_ms, description.languages)
    return Described(card, description.features, [*columns, blank])


def _piece(token: str, space: str) -> str:
    is_special = not token or re.fullmatch(r"<.+>|\[.+\]", token)
    return " " if token == space else "<>" if is_special else plain(token.replace(space, " ")).lower()
