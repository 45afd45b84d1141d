"""The console's page and its API."""

import io
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import soundfile
from aiohttp import web
from pydantic import BaseModel, JsonValue, ValidationError

from rtslu.audio.sources import SAMPLE_RATE
from rtslu.corpus import Utterance
from rtslu.domain.sample import sample_utterances
from rtslu.errors import RtsluError
from rtslu.evaluate.labels import label_problems
from rtslu.frames import Situation, describe_frames
from rtslu.hypotheses import Recognition
from rtslu.pipeline.recordings import Recordings
from rtslu.pipeline.session import Session
from rtslu.pipeline.tasks import in_thread
from rtslu.serve.console.guard import Access, Handler
from rtslu.serve.console.improve import Improver
from rtslu.serve.console.labels import Labels, read_frames
from rtslu.serve.console.live import Live
from rtslu.serve.messages import Payload

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_MAX_BODY_BYTES = 4 * SAMPLE_RATE * 60
_SAMPLES = 8

log = logging.getLogger(__name__)


class _Body(BaseModel):
    text: str | None = None
    context: dict[str, JsonValue] = {}
    time: datetime | None = None
    frames: str = ""
    key: str = ""
    restore: str = ""
    back: bool = False
    seed: int = 0
    seen: int = 0


@dataclass
class Console:
    session: Session
    switch: Callable[[str | Path], Awaitable[object]]  # Puts another domain in force.
    labels: Labels | None = None
    live: Live | None = None

    @asynccontextmanager
    async def serving(self, access: Access) -> AsyncIterator[None]:
        self._recordings, self._earlier = Recordings(self.session), list[str | Path]()
        self._improver = self.labels and Improver(self.labels.corpus, self.session.options)

        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            return await access.guard(request, handler)

        app = web.Application(middlewares=[guard], client_max_size=_MAX_BODY_BYTES)
        app.add_routes([web.post("/api/speak", self._speak), web.post("/api/{action}", self._act)])
        app.add_routes(
            web.get(f"/{path.name}".removesuffix("index.html"), _file(path)) for path in _PAGE.iterdir()
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, access.host, access.port).start()
            except OSError as error:
                raise RtsluError(
                    f"cannot serve the console at {access.url}: {error.strerror}. Choose another port."
                ) from None
            log.info("the console is at %s", access.url)
            yield
        finally:
            await runner.cleanup()
            if self._improver:
                await self._improver.close()

    async def _act(self, request: web.Request) -> web.Response:
        action = getattr(self, f"_do_{request.match_info['action']}", None)
        if action is None:
            raise web.HTTPNotFound
        answer = await action(_read_body(await request.read()))
        return (
            web.Response(body=answer, content_type="audio/wav")
            if isinstance(answer, bytes)
            else web.json_response(answer)
        )

    async def _speak(self, request: web.Request) -> web.Response:
        """The body is 16 kHz floats. Like typed text, a trial goes nowhere but back to the page."""
        body, context = await request.read(), _read_body(request.query.get("with", "{}").encode()).context
        await self.session.ready.wait()
        await self.session.start_engines()
        samples = np.frombuffer(body, "<f4", len(body) // 4)
        return web.json_response(
            (await self._recordings.understand(samples, context, explain=True)).to_json()
        )

    async def _do_about(self, _: _Body) -> Payload:
        corpus = self.labels and str(self.labels.corpus)
        return {"domain": str(self.session.domain), "live": bool(self.live), "corpus": corpus}

    async def _do_live(self, body: _Body) -> Payload:
        return self._live.since(body.seen)

    async def _do_explain(self, body: _Body) -> Payload:
        return self._live.explain(body.key)

    async def _do_try(self, body: _Body) -> Payload:
        await self.session.ready.wait()
        situation = Situation(body.context, body.time or Situation().now)
        typed, minimum = [Recognition.typed(body.text or "")], self.session.options.min_confidence
        result = self.session.loaded.interpreter.decide(typed, situation, minimum, explain=True)
        return {**result.to_json(), "written": describe_frames(result.frames)}

    async def _do_samples(self, body: _Body) -> Payload:
        await self.session.ready.wait()
        samples = sample_utterances(self.session.loaded.interpreter.grammar, _SAMPLES, body.seed)
        distinct = {one.text: one.context for one in samples}
        return {"samples": [{"text": text, "context": context} for text, context in distinct.items()]}

    async def _do_queue(self, _: _Body) -> Payload:
        return await in_thread(self._labels.queue)

    async def _do_audio(self, body: _Body) -> bytes:
        sound = io.BytesIO()
        soundfile.write(
            sound, await in_thread(lambda: self._labels.audio(body.key)), SAMPLE_RATE, format="WAV"
        )
        return sound.getvalue()

    async def _do_label(self, body: _Body) -> Payload:
        frames = read_frames(body.frames)
        key = await in_thread(lambda: self._labels.label(body.key, body.text, frames))
        await self.session.ready.wait()
        saved = Utterance(frames=tuple(frames), place="Saved, but")
        return {
            "key": key,
            "warnings": label_problems(self.session.loaded.interpreter.reader, [saved], logged=0),
        }

    async def _do_undo(self, body: _Body) -> Payload:
        await in_thread(lambda: self._labels.exchange(body.key, body.restore))
        return {}

    async def _do_train(self, body: _Body) -> Payload:
        self._trainer.start(str(self.session.domain))
        return await self._do_progress(body)

    async def _do_progress(self, _: _Body) -> Payload:
        earlier = str(self._earlier[-1]) if self._earlier else None
        return {**self._trainer.state(), "domain": str(self.session.domain), "earlier": earlier}

    async def _do_switch(self, body: _Body) -> Payload:
        await self.session.ready.wait()
        current, wanted = (
            self.session.domain,
            next(reversed(self._earlier), None) if body.back else self._trainer.model,
        )
        if wanted in (None, current):
            raise RtsluError("There is no other model to switch to.")
        await self.switch(wanted or "")
        log.info("the console switched to %s", wanted)
        self._earlier = self._earlier[:-1] if body.back else [*self._earlier, current]
        return await self._do_progress(body)

    @property
    def _live(self) -> Live:
        if not self.live:
            raise RtsluError("No daemon is running. Start one with: rtslu listen DOMAIN --console PORT")
        return self.live

    @property
    def _labels(self) -> Labels:
        if not self.labels:
            raise RtsluError(_NO_CORPUS)
        return self.labels

    @property
    def _trainer(self) -> Improver:
        if not self._improver:
            raise RtsluError(_NO_CORPUS)
        return self._improver


_NO_CORPUS = "There is no corpus. Start the daemon with --record DIR, or run: rtslu console DOMAIN CORPUS"


def _read_body(raw: bytes) -> _Body:
    try:
        body = _Body.model_validate_json(raw or b"{}")
        json.dumps(body.context, allow_nan=False)
    except ValidationError, ValueError:
        raise RtsluError(
            'The request is malformed. A context is a JSON object, such as {"ask": "size"}.'
        ) from None
    return body


def _file(path: Path) -> Handler:
    async def send(_: web.Request) -> web.Response:
        return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")

    return send
