"""Everything that is asked of the engines about one turn."""

import asyncio
import time
import uuid
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.frames import Result, Situation
from rtslu.hypotheses import Recognition, Rehearings, engine_of, of_last_engine
from rtslu.pipeline.closing import OUTSIDE_MS
from rtslu.pipeline.engines import Round
from rtslu.pipeline.events import Partial
from rtslu.pipeline.opinion import Opinion, alarmed, opinion_on
from rtslu.pipeline.process import WorkerGone
from rtslu.pipeline.rehearing import rehear
from rtslu.pipeline.session import Session
from rtslu.pipeline.supervisor import Supervisor, Take
from rtslu.pipeline.tasks import is_running
from rtslu.pipeline.turns import Turn, samples_in
from rtslu.recognize.repeats import may_hide_a_repeat
from rtslu.select.vote import is_sure
from rtslu.understand.urgent import Alarm

Spawn = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]

_GRACE_SECONDS = 0.05  # For the other engine, once the most accurate has answered.
_STREAM_FRAMES = 3
_LONE_WORD = samples_in(1120)  # With the audio before it.
_WINDOW_FRAMES = samples_in(1536) // FRAME_SAMPLES  # Searched for urgent commands, every _PROBE_FRAMES.
_PROBE_FRAMES = samples_in(128) // FRAME_SAMPLES
# A head start saves nothing in a shorter turn. Each step costs as much as a second of speech, however short.
ANTICIPATED_FRAMES, ANTICIPATION_STEP = (samples_in(one) // FRAME_SAMPLES for one in (1440, 480))


class Inquiry:
    """`on_news` is called when `opinion` or `partial` has changed."""

    def __init__(
        self, session: Session, turn: Turn, situation: Situation, spawn: Spawn, on_news: Callable[[], None]
    ) -> None:
        self.id = str(uuid.uuid4())
        self.turn, self.situation = turn, situation
        self.opinion: Opinion | None = None
        self.partial = Partial(self.id, ())
        self.moments: dict[str, float] = {}  # Of the last round, by time.monotonic().
        self.asking: asyncio.Task[None] | None = None
        self.probing: asyncio.Task[None] | None = None
        self.has_asked_again = False
        self._session, self._loaded = session, session.loaded
        self._spawn, self._on_news = spawn, on_news
        self._take = Take(situation.context, turn.frames)
        self._streaming: asyncio.Task[None] | None = None
        self._anticipating: asyncio.Task[None] | None = None
        self._streamed = self._probed = 0
        self._anticipate_at = ANTICIPATED_FRAMES
        self._suspicious = False
        self._confirmed = asyncio.Event()

    def stream(self) -> None:
        """Keep the streaming engine up with the speech."""
        worker = self._session.engines.workers[0]
        due = len(self.turn.frames) >= self._streamed + _STREAM_FRAMES
        if due and worker.spec.streaming and not is_running(self._streaming):
            self._streamed = len(self.turn.frames)
            self._streaming = self._spawn(self._feed(worker))

    def anticipate(self) -> None:
        """Give the most accurate engine a head start, unless it is busy or would throw that away."""
        worker = self._session.engines.workers[-1]
        due = len(self.turn.frames) >= self._anticipate_at and not is_running(self._anticipating)
        may_serve = worker.spec.anticipates and self._loaded.spotter is None
        if due and may_serve and not may_hide_a_repeat(self.partial.words):
            self._anticipate_at = len(self.turn.frames) + ANTICIPATION_STEP
            self._anticipating = self._spawn(self._anticipate(worker))

    @property
    def may_ask_early(self) -> bool:
        """A question must be cheap to withdraw. It cancels a probe, and speech fades in the p of "stop"."""
        spares_probes = self.turn.length <= _LONE_WORD and not self._suspicious
        anticipates = self._session.engines.workers[-1].spec.anticipates
        return anticipates and (spares_probes or not self._loaded.spotter)

    @property
    def probe_due(self) -> bool:
        return self._loaded.spotter is not None and len(self.turn.frames) >= self._probed + _PROBE_FRAMES

    def probe(self, at_pause: bool = False) -> None:
        """Look for an urgent command in the last moments. In mid-speech, a look under way is enough."""
        if self._loaded.spotter and (at_pause or not is_running(self.probing)):
            if self.probing:
                self.probing.cancel()
            self._probed = len(self.turn.frames)
            self._suspicious |= at_pause
            self.probing = self._spawn(self._probe())

    def ask(self, last_speech: float | None, again: bool = False) -> None:
        """`last_speech` is by time.monotonic(), or None for audio that outruns the clock."""
        self.has_asked_again = again
        self.withdraw()
        worker = self._session.engines.workers[-1]
        if again and not worker.spec.streaming and self.turn.keep_lead():
            self._take = replace(self._take, frames=self.turn.frames)
        if self._suspicious and self.turn.paused:
            self.probe()  # It answers sooner: it leaves the grammar search out, and may be nearly done.
        elif self.probing:
            self.probing.cancel()
        if worker.spec.anticipates and may_hide_a_repeat(self.partial.words):
            worker.forget()  # A hearing with the head start would only be thrown away.
        self.asking = self._spawn(self._ask(last_speech, may_vote=again))
        if self.turn.paused:
            self.confirm()

    def confirm(self) -> None:
        """The speech has stopped. A streaming engine that is asked sooner may have to start again."""
        self._confirmed.set()

    @property
    def is_tentative(self) -> bool:
        return self.asking is not None and not self._confirmed.is_set()

    def withdraw(self) -> None:
        if self.asking:
            self.asking.cancel()
        self.asking = None
        self._confirmed.clear()
        if self.opinion:
            self.opinion = None
            self._anticipate_at = ANTICIPATED_FRAMES  # That answer used the head start up.

    def close(self) -> None:
        for task in (self.asking, self.probing, self._streaming, self._anticipating):
            if task:
                task.cancel()

    async def _feed(self, worker: Supervisor) -> None:
        with suppress(WorkerGone):
            if words := await worker.feed(self._take):
                self.partial = Partial(self.id, self._loaded.interpreter.glance(words, self.situation), words)
                self._on_news()

    async def _anticipate(self, worker: Supervisor) -> None:
        with suppress(WorkerGone):
            await worker.anticipate(self._take)

    async def _probe(self) -> None:
        alive = [worker for worker in self._session.engines.workers if worker.alive and worker.spec.probes]
        if not alive:
            return
        window = self.turn.frames[-_WINDOW_FRAMES:]
        # A streaming engine has heard the turn already, and would have to start again for a window.
        take = self._take if alive[-1].spec.streaming else Take(self.situation.context, window)
        from_start = len(take.frames) == len(self.turn.frames)
        with suppress(WorkerGone):
            alarm = self._spot(await alive[-1].recognize(take, quick=True), from_start)
            # A window may end inside "stock" or "stopwatch", so its last word must be heard twice.
            if alarm and (self._suspicious or not alarm.is_last):
                self.opinion = alarmed(alarm)
                self._on_news()
            self._suspicious = alarm is not None

    def _spot(self, recognitions: Sequence[Recognition], from_start: bool) -> Alarm | None:
        spotter, threshold = self._loaded.spotter, self._loaded.interpreter.threshold
        alarm = spotter.spot(of_last_engine(recognitions), self.situation, from_start) if spotter else None
        passes = alarm and alarm.confidence >= threshold(alarm.frames, self._session.options.min_confidence)
        return alarm if passes else None

    async def _ask(self, last_speech: float | None, may_vote: bool) -> None:
        opinion = await self._hear(last_speech)
        if may_vote and not opinion.urgent and opinion.is_contested:
            opinion = await self._put_to_vote(opinion, last_speech)
        if self._session.options.explain and opinion.recognitions:
            explained = self._decide(opinion.recognitions, opinion.again, explain=True)
            opinion = replace(opinion, result=replace(explained, late=opinion.result.late))
        self.opinion = opinion
        self._on_news()

    async def _put_to_vote(self, first: Opinion, last_speech: float | None) -> Opinion:
        vote = partial(self._decide, first.recognitions)
        result, again = await rehear(
            self._session, self._take, last_speech, first.recognitions, first.result, vote
        )
        self.moments[self._session.engines.workers[-1].spec.name] = time.monotonic()
        result = replace(result, late=first.result.late)
        return self._opinion_on(result, first.recognitions, first.woken, again)

    async def _hear(self, last_speech: float | None) -> Opinion:
        engines = self._session.engines
        deadline = await engines.deadline(self._take, last_speech)
        async with Round(engines, self._take, deadline, self._patience(deadline), self._confirmed) as asking:
            self.moments = asking.moments
            if alarm := self._spot(await asking.most_accurate(), from_start=True):
                return alarmed(alarm)
            opinion = self._form_opinion(await asking.most_accurate())
            if opinion.recognitions and is_sure(opinion.result.confidence):
                # An engine that was not waited for is not late, unless it is down.
                hearing = asking.so_far()
                late = tuple(name for name in hearing.late if engine_of(name) not in engines.alive)
                opinion = replace(
                    opinion, recognitions=self._session.without_wake_phrase(hearing.recognitions)[1]
                )
            else:
                hearing = await asking.best(_GRACE_SECONDS)
                in_doubt = bool(opinion.recognitions)
                opinion, late = self._form_opinion(hearing.recognitions, in_doubt), hearing.late
        return replace(opinion, result=replace(opinion.result, late=late))

    def _patience(self, deadline: float | None) -> float | None:
        """On the same cores, the backup slows the most accurate engine by a tenth, and is seldom needed."""
        options, backup = self._session.options, self._session.engines.workers[0]
        if (
            options.explain
            or options.budget_ms is not None
            or self.has_asked_again
            or not backup.spec.gives_way
        ):
            return 0.0
        return None if deadline is None else max(deadline - time.monotonic(), 0) / 2

    def _decide(
        self,
        recognitions: Sequence[Recognition],
        again: Rehearings = (),
        explain: bool = False,
        in_doubt: bool = False,
    ) -> Result:
        interpreter, minimum = self._loaded.interpreter, self._session.options.min_confidence
        return interpreter.decide(recognitions, self.situation, minimum, explain, in_doubt, again)

    def _form_opinion(self, heard: Sequence[Recognition], in_doubt: bool = False) -> Opinion:
        if not heard:
            return Opinion(Result(status="rejected", reason="timeout"), silence=samples_in(OUTSIDE_MS))
        woken, recognitions = self._session.without_wake_phrase(heard)
        return self._opinion_on(self._decide(recognitions, in_doubt=in_doubt), recognitions, woken)

    def _opinion_on(
        self, result: Result, recognitions: tuple[Recognition, ...], woken: bool, again: Rehearings = ()
    ) -> Opinion:
        grammar = self._loaded.interpreter.grammar.within(self.situation.context)
        return replace(opinion_on(grammar, result, recognitions, self.turn, again), woken=woken)
