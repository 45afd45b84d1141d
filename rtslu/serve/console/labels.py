"""The Label view's queue. A label goes into the corpus itself, and only over the line that was shown."""

import hashlib
import json
import re
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from rtslu.audio.files import read_audio
from rtslu.audio.sources import Samples
from rtslu.corpus import corpus_file, read_corpus
from rtslu.errors import CorpusError, RtsluError
from rtslu.frames import Frame, Value, describe_frames
from rtslu.pipeline.clips import MAX_CLIP_SECONDS
from rtslu.serve.messages import Payload
from rtslu.serve.recording.ledger import BOM, Ledger

QUEUE = "queue.jsonl"
_PAGE = 200
_REMEMBERED = 5000
_SLOT = re.compile(r'\s*([^\s=;"]+)\s*(=\s*)?')


class _Guess(TypedDict):
    confidence: NotRequired[float]
    reason: NotRequired[str | None]


class _Glance(TypedDict):
    """Only what the queue needs, which is many times quicker to read than the whole line."""

    id: NotRequired[str | int | None]
    audio: NotRequired[str | None]
    frames: NotRequired[list[object] | None]
    result: NotRequired[_Guess | None]


_GLANCE = TypeAdapter(_Glance)


class Labels:
    """Each method may block."""

    def __init__(self, corpus: Path, queue: Path | None = None) -> None:
        self.corpus = corpus_file(corpus)
        if not self.corpus.is_file() or self.corpus.suffix == ".gz" or (queue and not queue.is_file()):
            missing = (
                queue if queue and self.corpus.is_file() and self.corpus.suffix != ".gz" else self.corpus
            )
            raise CorpusError(
                f"{missing}: not a corpus that can be labelled. Give a JSON Lines file, not gzipped."
            )
        self._ledger, self._queue = Ledger(self.corpus), queue or self.corpus.with_name(QUEUE)
        self._shown: OrderedDict[str, bytes] = OrderedDict()  # Lines, by their digest.

    def queue(self) -> Payload:
        """What `rtslu select` picked, if its output is there; else the least confident turns first."""
        picked = self._picked() if self._queue.is_file() else None
        waiting: list[tuple[float, int, bytes]] = []
        total = labelled = 0
        for line, glance in self._glances():
            total += 1
            guess = glance.get("result") or {}
            if glance.get("frames") is not None:
                labelled += 1
            elif picked is not None:
                rank = picked.get(glance.get("id") or Path(glance.get("audio") or "").name)
                waiting += [] if rank is None else [(rank, total, line)]
            elif guess.get("reason") != "no-speech":
                waiting.append((abs(guess.get("confidence", 0.5) - 0.5), total, line))
                waiting = sorted(waiting)[:_PAGE] if len(waiting) > 10 * _PAGE else waiting
        left = len(waiting) if picked is not None else total - labelled
        turns = [self._show(line) for *_, line in sorted(waiting)[:_PAGE]]
        return {
            "total": total,
            "labelled": labelled,
            "left": left,
            "picked": picked is not None,
            "turns": turns,
        }

    def audio(self, key: str) -> Samples:
        folder = self.corpus.parent.resolve()
        path = (folder / (json.loads(self._line(key)).get("audio") or "")).resolve()
        if not path.is_relative_to(folder) or not path.is_file():
            raise RtsluError("This turn has no audio inside the corpus's folder.")
        return read_audio(path, MAX_CLIP_SECONDS)

    def label(self, key: str, text: str | None, frames: list[Frame]) -> str:
        """Returns the key of the labelled line."""
        fields = {name: value for name, value in json.loads(self._line(key)).items() if name != "spans"}
        fields |= {} if text is None else {"text": text}
        fields["frames"] = [{"intent": frame.intent, "slots": frame.slots} for frame in frames]
        labelled = self._remember(json.dumps(fields, ensure_ascii=False).encode(errors="backslashreplace"))
        self.exchange(key, labelled)
        return labelled

    def exchange(self, old: str, new: str) -> None:
        try:
            if not self._ledger.replace(self._line(old), self._line(new)):
                raise RtsluError(
                    "This turn has been labelled elsewhere, or pruned. Nothing was changed: skip it."
                )
        except OSError as error:
            raise RtsluError(
                f"{self.corpus}: cannot be written ({error.strerror}). The label is not saved."
            ) from None

    def _glances(self) -> Iterator[tuple[bytes, _Glance]]:
        for line in self._ledger.lines():
            with suppress(ValueError):  # Training names a bad line. Here it only stays out of the queue.
                yield line, _GLANCE.validate_json(line.removeprefix(BOM))

    def _picked(self) -> dict[object, int]:
        return {one.id or Path(one.audio or "").name: at for at, one in enumerate(read_corpus(self._queue))}

    def _show(self, line: bytes) -> Payload:
        fields = json.loads(line)
        result, frames = fields.get("result") or {}, ""
        with suppress(LookupError, TypeError, AttributeError):
            given = result.get("frames") or result["alternatives"][0]["frames"]
            frames = describe_frames(Frame(one["intent"], one["slots"]) for one in given)
        return {
            "key": self._remember(line.removeprefix(BOM).strip()),
            "id": fields.get("id") or fields.get("audio") or "",
            "text": fields.get("text") or result.get("text") or "",
            "frames": frames,
            "context": fields.get("context") or {},
            "time": fields.get("time"),
            "confidence": result.get("confidence"),
        }

    def _remember(self, line: bytes) -> str:
        key = hashlib.sha256(line).hexdigest()[:32]
        self._shown[key] = line
        self._shown.move_to_end(key)
        if len(self._shown) > _REMEMBERED:
            self._shown.popitem(last=False)
        return key

    def _line(self, key: str) -> bytes:
        if key not in self._shown:
            raise RtsluError("The console no longer knows this turn. Reload the page.")
        return self._shown[key]


def read_frames(written: str) -> list[Frame]:
    """The reverse of `describe_frames`. A value that is one word needs no quotes."""
    frames: list[Frame] = []
    at, opens = 0, True
    while written[at:].strip(" ;"):
        if written[at:].lstrip().startswith(";"):
            at, opens = written.index(";", at) + 1, True
            continue
        found = _SLOT.match(written, at)
        if not found or opens == bool(found[2]):
            raise RtsluError(
                f'Cannot read the frames at "{written[at:].strip()[:20]}". '
                'Write: intent slot="two words" count=2; intent'
            )
        at = found.end()
        if opens:
            frames.append(Frame(found[1]))
        else:
            frames[-1].slots[found[1]], at = _read_value(written, at)
        opens = False
    return frames


def _read_value(written: str, at: int) -> tuple[Value, int]:
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder().raw_decode(written, at)
        json.dumps(value, allow_nan=False)
        if written[end : end + 1] in ("", " ", ";"):
            return value, end
    if word := re.match(r'[^\s;"]+', written[at:]):
        return word[0], at + word.end()
    raise RtsluError(f'Cannot read the value at "{written[at:][:20]}". Close its quotes.')
