"""What an operator chooses about the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from rtslu.errors import RtsluError
from rtslu.frames import DEFAULT_LIFETIME

if TYPE_CHECKING:
    from rtslu.recognize.neural.acoustic import AcousticModel

EngineChoice = Literal["both", "light", "neural", "whisper"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/python-api.md describes each field."""

    engine: EngineChoice = "both"
    model_dir: Path | None = None
    whisper_model: str = "small"
    remote: Callable[[], AcousticModel] | None = None  # Stands in for the local neural model.
    lm: Path | None = None
    budget_ms: int | None = None  # By default it follows the engines' measured speed.
    min_confidence: float | None = None
    explain: bool = False
    site: str = "default"
    lifetime: timedelta = DEFAULT_LIFETIME
    push_to_talk: bool = False
    wake_phrase: str | None = None
    min_level_db: float | None = None
    echo_tail_ms: int = 300

    def __post_init__(self) -> None:
        if self.engine not in get_args(EngineChoice):
            raise RtsluError(f"there is no engine {self.engine!r}. Choose both, light, neural or whisper.")
        if self.budget_ms is not None and self.budget_ms < 0:
            raise RtsluError(f"the budget is {self.budget_ms} ms. Give 0 or more, or leave it out.")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise RtsluError(f"the minimum confidence is {self.min_confidence}. Give one from 0 to 1.")
        if self.lm and self.engine in ("light", "whisper"):
            raise RtsluError(f"{self.lm}: only the neural engine uses a language model. Leave one out.")
