"""`--record`: each turn's audio, n-best lists, context and result, written by a thread so no turn waits."""

import io
import logging
import os
import queue
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

import soundfile

from rtslu.audio.sources import SAMPLE_RATE
from rtslu.corpus import BLOCK_LINES, RECORDING, Utterance, to_line
from rtslu.errors import RtsluError
from rtslu.pipeline.events import Answer, Event
from rtslu.recognize.neural.acoustic import to_pcm
from rtslu.serve.recording.ledger import Ledger, private
from rtslu.serve.recording.pruning import AUDIO, prune, settle, undecided

_MAX_WAITING = 200
_PRUNE_SECONDS = 3600
_PRUNED_TO = 0.9  # Of the limit, so that not every turn rewrites the corpus.
_SESSION_GAP = timedelta(seconds=60)
_DRAIN_SECONDS = 10

log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, folder: Path, max_mb: float, max_days: float) -> None:
        self._folder, self._ledger = folder, Ledger(folder / RECORDING)
        self._max_bytes, self._max_age = max_mb * 1e6, timedelta(days=max_days)
        self._waiting: queue.Queue[Answer | None] = queue.Queue(_MAX_WAITING)
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._bytes, self._prune_at, self._failing = 0, 0.0, False
        self._session: list[Answer] = []

    def __enter__(self) -> Self:
        try:
            is_ours = not self._folder.exists() or not any(self._folder.iterdir())
            for folder in (self._folder, self._folder / AUDIO):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            if is_ours:
                self._folder.chmod(0o700)
            with self._ledger.lock:
                self._ledger.mend()
                settle(self._ledger)
            self._ledger.path.chmod(0o600)
        except OSError as error:
            raise RtsluError(
                f"{self._folder}: cannot be recorded to ({error.strerror}). Give --record another folder."
            ) from None
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(queue.Full):
            self._waiting.put(None, timeout=_DRAIN_SECONDS)
        self._thread.join(_DRAIN_SECONDS)

    def watch(self, event: Event) -> None:
        # A cancelled turn may run into a mute, whose audio is never used.
        if isinstance(event, Answer) and event.audio is not None and event.result.reason != "cancelled":
            try:
                self._waiting.put_nowait(event)
            except queue.Full:
                log.warning("turn %s is not recorded: the disk is too slow", event.result.id)

    def _work(self) -> None:
        answer: Answer | None = None
        while True:
            try:
                if answer:
                    self._write(answer)
                    self._failing = False
            except OSError as error:
                if not self._failing:
                    log.warning("%s: turns are not being recorded (%s)", self._folder, error.strerror)
                self._failing = True
            self._prune()
            try:
                if (answer := self._waiting.get(timeout=_PRUNE_SECONDS)) is None:
                    return
            except queue.Empty:
                answer = None

    def _prune(self) -> None:
        is_full = self._bytes > self._max_bytes
        if is_full or time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + _PRUNE_SECONDS
            try:
                self._bytes = prune(
                    self._ledger,
                    self._max_bytes * (_PRUNED_TO if is_full else 1),
                    datetime.now(UTC) - self._max_age,
                )
            except OSError as error:
                log.warning("%s: old turns cannot be pruned (%s)", self._folder, error.strerror)

    def _write(self, answer: Answer) -> None:
        relative, sound = Path(AUDIO, f"{answer.result.id}.flac"), io.BytesIO()
        soundfile.write(sound, to_pcm(answer.audio), SAMPLE_RATE, format="FLAC")  # type: ignore[arg-type]
        line, clip = to_line(self._utterance(answer, relative), with_version=True), self._folder / relative
        with self._ledger.lock:
            try:
                with open(undecided(clip), "wb", opener=private) as file:
                    file.write(sound.getvalue())
                    file.flush()
                    os.fsync(file.fileno())
                self._ledger.append(line)
                undecided(clip).rename(clip)
            finally:
                undecided(clip).unlink(missing_ok=True)
        self._bytes += len(line.encode()) + len(sound.getvalue())

    def _utterance(self, answer: Answer, audio: Path) -> Utterance:
        result = answer.result
        if (
            not 0 < len(self._session) < BLOCK_LINES
            or result.time - self._session[-1].result.time > _SESSION_GAP
        ):
            self._session = []
        self._session.append(answer)
        return Utterance(
            id=result.id,
            session=self._session[0].result.id,
            audio=audio,
            nbest={
                heard.name: tuple((one.text, round(one.score, 2)) for one in heard.hypotheses)
                for heard in answer.recognitions
            },
            context=dict(result.context),
            time=result.time.astimezone(),
            result={key: value for key, value in result.to_json().items() if key != "explanation"},
        )
