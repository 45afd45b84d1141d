"""Corpus files: JSON Lines, optionally gzipped, one turn a line."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rtslu.errors import CorpusError
from rtslu.frames import Frame, Situation, Value
from rtslu.hypotheses import Recognition

if TYPE_CHECKING:
    from pydantic import TypeAdapter

CORPUS_VERSION = 1
MAX_LINE_CHARACTERS = 1_000_000
RECORDING = "corpus.jsonl"  # In a folder that `--record` fills.
BLOCK_LINES = 17  # The length of an average dialogue session.


@dataclass(frozen=True, kw_only=True)
class Utterance:
    """One corpus line. docs/training.md describes each field."""

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    version: int = CORPUS_VERSION
    id: str | int | None = None
    speaker: str | int | None = None
    session: str | int | None = None
    audio: Path | None = None
    text: str | None = None
    frames: tuple[Frame, ...] | None = None  # Empty when out of domain, None when unlabelled.
    spans: tuple[tuple[int, int, str], ...] | None = None
    nbest: dict[str, tuple[tuple[str, float], ...]] = field(default_factory=dict)
    context: dict[str, Value] = field(default_factory=dict)
    speech: tuple[float, float] | None = None
    time: datetime | None = None
    result: dict[str, Value] | None = None
    place: str = field(default="", compare=False)  # "file:line", for messages.

    @property
    def names(self) -> list[tuple[str, object]]:
        return [
            name for name in (("speaker", self.speaker), ("session", self.session)) if name[1] is not None
        ]

    def situation(self, now: datetime | None = None) -> Situation:
        """Relative dates resolve from `now`, or else from the turn's own time if the line has one."""
        return Situation(self.context, now or self.time or datetime.now().astimezone())

    def recognitions(self) -> list[Recognition]:
        """The n-best lists or, failing those, the transcript."""
        if self.nbest:
            # Without its acoustic scores, a grammar search's list makes a command of anything.
            free = {name: scored for name, scored in self.nbest.items() if not name.endswith("/grammar")}
            return [Recognition.from_scores(name, scored) for name, scored in (free or self.nbest).items()]
        return [] if self.text is None else [Recognition.typed(self.text)]


@cache
def _adapter() -> TypeAdapter[Utterance]:
    from pydantic import TypeAdapter  # It would cost the light engine's process 13 MB.

    return TypeAdapter(Utterance)


def parse_line(line: str, place: str) -> Utterance:
    from pydantic import ValidationError

    if len(line) > MAX_LINE_CHARACTERS:
        raise CorpusError(
            f"{place}: the line is over {MAX_LINE_CHARACTERS:,} characters. Put one turn on each."
        )
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise CorpusError(f"{place}: not JSON ({cause}). Put one JSON object on each line.") from None
    if not isinstance(fields, dict):
        raise CorpusError(
            f"{place}: not a JSON object. Put one object on each line, with no list around them."
        )
    if fields.get("version") not in (None, CORPUS_VERSION):
        raise CorpusError(
            f"{place}: corpus version {fields['version']!r}, but this rtslu reads {CORPUS_VERSION}. "
            "Upgrade rtslu."
        )
    try:
        given = {key: value for key, value in fields.items() if value is not None}
        utterance = _adapter().validate_python({**given, "place": place})
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        problem = (
            first["msg"].replace("tuple", "list").replace("dictionary or an instance of Frame", "object")
        )
        raise CorpusError(f"{place}: `{key}`: {problem}. Correct or remove the line.") from None
    for start, end, slot in utterance.spans or ():
        if not 0 <= start < end <= len(utterance.text or ""):
            raise CorpusError(
                f"{place}: the span [{start}, {end}] of `{slot}` is not inside `text`. Correct it."
            )
    return utterance


def corpus_file(path: Path) -> Path:
    return path / RECORDING if path.is_dir() else path


def read_corpus(path: Path) -> Iterator[Utterance]:
    """Stream a corpus, with audio paths resolved against its folder."""
    return (utterance for utterance, _ in read_with_lines(path))


def read_with_lines(path: Path) -> Iterator[tuple[Utterance, str]]:
    """Each turn with its line as written, which may hold keys of the user's own."""
    path = corpus_file(path)
    for number, line in read_lines(path):
        utterance = parse_line(line, f"{path}:{number}")
        yield replace(utterance, audio=utterance.audio and path.parent / utterance.audio), line


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if line.strip():
                    yield number, line
    except UnicodeDecodeError:
        raise CorpusError(f"{path}: not UTF-8 text. Save it as UTF-8, or name a gzipped file *.gz.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CorpusError(f"{path}: cannot be read ({cause}). Check the path and the file.") from None


def to_line(utterance: Utterance, with_version: bool = False) -> str:
    exclude = {"place": True, "frames": {"__all__": {"evidence"}}}
    fields = _adapter().dump_python(utterance, mode="json", exclude_defaults=True, exclude=exclude)  # type: ignore[arg-type]
    for frame in fields.get("frames", ()):
        frame.setdefault("slots", {})
    return json.dumps({"version": CORPUS_VERSION, **fields} if with_version else fields, ensure_ascii=False)


def group_indices(utterances: Sequence[Utterance]) -> list[list[int]]:
    """The smallest groups that divide no speaker and no session, in order of first appearance."""
    leaders: dict[tuple[str, object], tuple[str, object]] = {}

    def leader(name: tuple[str, object]) -> tuple[str, object]:
        while leaders.setdefault(name, name) != name:
            leaders[name] = leaders[leaders[name]]
            name = leaders[name]
        return name

    def names(index: int) -> Iterable[tuple[str, object]]:
        return utterances[index].names or [("block", index // BLOCK_LINES)]

    firsts = []
    for index in range(len(utterances)):
        first, *others = names(index)
        for other in others:
            leaders[leader(other)] = leader(first)
        firsts.append(first)
    groups: dict[tuple[str, object], list[int]] = {}
    for index, first in enumerate(firsts):
        groups.setdefault(leader(first), []).append(index)
    return list(groups.values())


def fold_indices(utterances: Sequence[Utterance], count: int) -> list[list[int]]:
    """Up to `count` folds, as equal as whole groups allow."""
    folds: list[list[int]] = [[] for _ in range(count)]
    for group in sorted(group_indices(utterances), key=len, reverse=True):
        min(folds, key=len).extend(group)
    return [sorted(fold) for fold in folds if fold]
