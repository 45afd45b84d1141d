"""The Improve view: trains in another process, and compares the new model with the one in use."""

import asyncio
import hashlib
import json
import os
import re
import sys
import tempfile
from collections import deque
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from rtslu.corpus import group_indices, read_corpus, to_line
from rtslu.errors import RtsluError
from rtslu.pipeline.options import Options
from rtslu.pipeline.tasks import in_thread, is_running, stop
from rtslu.serve.messages import Payload

MODELS = "models"
_HELD_OUT = 0.2
_COUNT = re.compile(r": \d+ of \d+$")  # The end of a line of progress.
_FIGURES = ("turns", "exact", "wrong_frames", "false_rejects", "false_accepts", "concept_f1", "wer")


class Improver:
    def __init__(self, corpus: Path, options: Options) -> None:
        self.model: Path | None = None
        self._corpus = corpus.absolute()
        self._flags = [
            "--engine",
            options.engine,
            *(["--model-dir", str(options.model_dir)] if options.model_dir else []),
        ]
        self._log: deque[str] = deque(maxlen=200)
        self._comparison: Payload | None = None
        self._error: str | None = None
        self._task: asyncio.Task[None] | None = None

    def state(self) -> Payload:
        return {
            "running": is_running(self._task),
            "log": list(self._log),
            "error": self._error,
            "comparison": self._comparison,
            "model": self.model and str(self.model),
        }

    def start(self, domain: str) -> None:
        if is_running(self._task):
            raise RtsluError("A model is being trained already.")
        self._log.clear()
        self.model = self._comparison = self._error = None
        self._task = asyncio.create_task(self._train(domain))

    async def close(self) -> None:
        await stop(*filter(None, [self._task]))

    async def _train(self, domain: str) -> None:
        out = self._corpus.parent / MODELS / f"{datetime.now():%Y-%m-%d-%H%M%S}"
        try:
            out.parent.mkdir(0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as work:
                taught, held = Path(work, "train.jsonl"), Path(work, "held-out.jsonl")
                await in_thread(lambda: self._split(taught, held))
                await self._run("train", str(taught), "--domain", domain, "--out", str(out))
                comparison = {}
                for side, model in (("old", domain), ("new", str(out))):
                    self._tell(f"Scoring the {side} model on held-out turns")
                    figures = json.loads(await self._run("eval", model, str(held)))
                    comparison[side] = {name: figures[name] for name in _FIGURES}
            self._tell("Done.")
            self.model, self._comparison = out, comparison
        except (RtsluError, OSError) as error:
            self._error = str(error)

    def _tell(self, line: str) -> None:
        """A count is shown only while it is the latest, so that the log fits on the page."""
        if self._log and _COUNT.search(self._log[-1]):
            self._log.pop()
        self._log.append(line)

    def _split(self, taught: Path, held: Path) -> None:
        """By a digest of each group's names, so that what one run holds out, the next mostly does too."""
        lines = list(read_corpus(self._corpus))
        groups = [
            group for group in group_indices(lines) if any(lines[at].frames is not None for at in group)
        ]
        if len(groups) < 2:
            raise RtsluError(
                "Label more turns first: a comparison takes two speakers, sessions or blocks of 17 lines."
            )
        groups.sort(
            key=lambda group: hashlib.sha256(repr(lines[group[0]].names or group[0]).encode()).digest()
        )
        apart = {at for group in groups[: max(round(_HELD_OUT * len(groups)), 1)] for at in group}
        for path, is_held in ((taught, False), (held, True)):
            own = (replace(one, result=None) for at, one in enumerate(lines) if (at in apart) == is_held)
            path.write_text("".join(to_line(one) + "\n" for one in own), encoding="utf-8")

    async def _run(self, *arguments: str) -> bytes:
        process = await asyncio.create_subprocess_exec(
            *("nice", "-n", "19", sys.executable, "-P", "-m", "rtslu", *arguments, *self._flags),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            process_group=0,
        )
        assert process.stdout and process.stderr
        output = asyncio.create_task(process.stdout.read())
        try:
            async for line in process.stderr:
                self._tell(line.decode(errors="replace").rstrip())
            if await process.wait():
                raise RtsluError(self._log[-1] if self._log else "The training was killed.")
            return await output
        finally:
            if process.returncode is None:
                os.killpg(process.pid, 9)
            await stop(output)
