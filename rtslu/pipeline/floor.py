"""Turn taking: who has the floor, and when a turn gets its one result."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.frames import Context, Reason, Result, Situation
from rtslu.hypotheses import Recognition, Rehearings
from rtslu.pipeline.background import Background
from rtslu.pipeline.events import Answer, Event, Speech
from rtslu.pipeline.inquiry import Inquiry, Spawn
from rtslu.pipeline.opinion import Opinion
from rtslu.pipeline.session import Session
from rtslu.pipeline.tasks import is_running
from rtslu.pipeline.turns import BREATH, PAUSE, PRE_ROLL, Moment, Turn, TurnTaker, samples_in
from rtslu.pipeline.wake import AWAKE_SECONDS

_IGNORED_SILENCE = samples_in(512)  # Ends speech that gets no result.
_URGENT_PAUSE = samples_in(1500)  # "Stop stop stop" is one command.
_PATIENCE_SECONDS = 2.0  # With a probe, when the input can wait.


@dataclass
class _Open:
    """The speech in progress."""

    inquiry: Inquiry
    revision: int
    began: float  # By time.monotonic().
    last_speech: float
    # Only urgent commands count: the button is up, or this is the rest of a turn that has had its result.
    ignored: bool
    damaged: bool
    announced: bool = False
    asked_at: int = -1  # The end of the speech that the engines were last asked about.
    shown: str = ""  # The words of the last partial.


class Floor:
    def __init__(self, session: Session, spawn: Spawn, emit: Callable[[Event], None]) -> None:
        self.context: Context = {}
        self.revision = 0
        self.talking = self.is_asking = False
        self.background = Background()
        self._session, self._options = session, session.options
        self._spawn, self._emit = spawn, emit
        self._taker = TurnTaker()
        self._open: _Open | None = None
        self._now = 0
        self._finishing = False
        # In samples, until when: new speech is ignored, or is damaged; no wake phrase is needed; no alarm.
        self._ignore_until = self._damaged_until = self._awake_until = self._calm_until = -1

    async def hear(self, moment: Moment, arrived: float) -> None:
        self._now = moment.end
        if self._finishing:  # What comes after the button is no part of the turn.
            self._ignore_until = moment.end + _IGNORED_SILENCE if moment.speech else self._ignore_until
            return
        self._taker.hear(moment)
        turn = self._taker.turn
        if turn is None:
            return
        current = self._open = self._open or self._begin(turn, arrived)
        if turn.end == moment.end:
            current.last_speech = arrived
        if turn.too_long:
            self.background.establish(turn.levels)
            self.drop("too-long")
        elif not self.background.active and not turn.paused and (middle := self.background.rescue(turn)):
            self._narrow(current, middle, arrived)
        else:
            self._advance(current)
            await self._keep_pace(current)

    async def finish(self) -> None:
        """End the turn now, with whatever it has."""
        self._finishing = True
        try:
            while (current := self._open) and self._counts(current):
                self._taker.keep_tail()
                if not current.inquiry.asking or current.asked_at != current.inquiry.turn.last_word:
                    self._ask(current)
                await self._answered(current)
                self._review()
        finally:
            self._finishing = False
        self.drop("cancelled")

    def drop(self, reason: Reason) -> None:
        """Reject the turn. The rest of its speech must not pass for a turn of its own."""
        if current := self._open:
            self._ignore_until = current.inquiry.turn.end + _IGNORED_SILENCE
            self._close(
                current, Opinion(Result(status="rejected", reason=reason)) if current.announced else None
            )
        self._taker = TurnTaker()

    def hold(self) -> None:
        """Push-to-talk: what was said before is not part of it, and no silence ends the turn."""
        if not self.talking:
            self.drop("cancelled")
            self.talking, self._ignore_until = True, -1

    async def release(self) -> None:
        if self.talking and not (self._open and self._counts(self._open)):
            self.publish(
                Result(status="rejected", reason="no-speech", context=self.context, revision=self.revision)
            )
        await self.finish()
        self.talking = False

    def note_gap(self) -> None:
        self._damaged_until = self._now + PRE_ROLL
        if self._open:
            self._open.damaged = True

    def publish(
        self,
        result: Result,
        audio: Samples | None = None,
        recognitions: tuple[Recognition, ...] = (),
        timeline: dict[str, int] | None = None,
        again: Rehearings = (),
    ) -> None:
        result = replace(result, site=self._options.site, lifetime=self._options.lifetime)
        shareable = self._session.loaded.interpreter.shareable(result)
        self._emit(Answer(result, shareable, audio, recognitions, timeline or {}, again))

    def _begin(self, turn: Turn, arrived: float) -> _Open:
        inquiry = Inquiry(self._session, turn, Situation(self.context), self._spawn, self._review)
        ignored = turn.start < self._ignore_until or (self._options.push_to_talk and not self.talking)
        return _Open(inquiry, self.revision, arrived, arrived, ignored, turn.start < self._damaged_until)

    def _narrow(self, current: _Open, middle: Turn, arrived: float) -> None:
        current.inquiry.close()
        inquiry = Inquiry(self._session, middle, current.inquiry.situation, self._spawn, self._review)
        inquiry.id, current.inquiry, self._taker.turn = current.inquiry.id, inquiry, middle
        current.last_speech = arrived

    def _is_near(self, current: _Open) -> bool:
        least = self._options.min_level_db
        return least is None or current.inquiry.turn.loudest_db >= least

    def _counts(self, current: _Open) -> bool:
        return not current.ignored and self._is_near(current)

    def _advance(self, current: _Open) -> None:
        inquiry, turn = current.inquiry, current.inquiry.turn
        if not self._counts(current):
            if turn.silence >= _IGNORED_SILENCE and not is_running(inquiry.probing):
                self._close(current, None)
            elif turn.silence == PAUSE and self._is_near(current) and self._now > self._calm_until:
                inquiry.probe(at_pause=True)
            return
        self._announce(current)
        if not turn.paused and not (turn.fading and inquiry.may_ask_early and self._is_paced(current)):
            inquiry.withdraw()
            current.asked_at = -1
            inquiry.stream()
            if self._is_paced(current):
                inquiry.anticipate()
        elif current.asked_at != turn.last_word:
            self._ask(current)
        elif turn.has_tail and not (inquiry.opinion and not inquiry.opinion.doubtful):
            self._taker.keep_tail()  # Now, before it leaves the pre-roll.
        self._review()

    async def _keep_pace(self, current: _Open) -> None:
        """Hold the audio back wherever running ahead of the engines would change the answer."""
        inquiry, turn = current.inquiry, current.inquiry.turn
        if self._open is not current or not self._is_near(current):
            return
        if turn.lull >= BREATH and not self.talking:
            while self._open is current and inquiry.asking and not inquiry.opinion:
                await self._answered(current)
        if (
            self._open is current
            and inquiry.probe_due
            and not inquiry.asking
            and self._now > self._calm_until
        ):
            if inquiry.probing and not self._is_paced(current):
                await asyncio.wait([inquiry.probing], timeout=_PATIENCE_SECONDS)
            if self._open is current:
                inquiry.probe()
        if not self._session.live and inquiry.probing and turn.paused and not self._counts(current):
            await asyncio.wait([inquiry.probing], timeout=_PATIENCE_SECONDS)

    def _is_paced(self, current: _Open) -> bool:
        turn = current.inquiry.turn
        return (
            self._session.live
            or current.last_speech - current.began > (turn.end - turn.start) / SAMPLE_RATE / 2
        )

    def _ask(self, current: _Open, again: bool = False) -> None:
        current.asked_at = current.inquiry.turn.last_word
        current.inquiry.ask(current.last_speech if self._is_paced(current) else None, again)

    @staticmethod
    async def _answered(current: _Open) -> None:
        current.inquiry.confirm()
        if asking := current.inquiry.asking:
            await asyncio.wait([asking])
            if not asking.cancelled():
                asking.result()

    def _review(self) -> None:
        current = self._open
        if current is None:
            return
        inquiry, turn, opinion = current.inquiry, current.inquiry.turn, current.inquiry.opinion
        if turn.paused:
            inquiry.confirm()
        if inquiry.is_tentative:  # What faded may yet be half of "stopwatch".
            return
        may_ask_again = not inquiry.has_asked_again and self._options.budget_ms is None
        if opinion and opinion.urgent:
            self._raise_alarm(current, opinion)
        elif not self._counts(current):
            return
        elif opinion is None:
            if inquiry.partial.words not in ("", current.shown) and not self._needs_waking(current):
                current.shown = inquiry.partial.words
                self._emit(inquiry.partial)
        elif self._finishing and not (may_ask_again and opinion.is_contested):
            self._settle(current, opinion)
        elif opinion.may_be_cut_off and not self._finishing and self.background.hold():
            return
        elif may_ask_again and opinion.doubtful:
            if self._finishing or turn.has_tail:
                self._taker.keep_tail()
                self._ask(current, again=True)
        elif inquiry.has_asked_again and turn.run_on(opinion.trailing_seconds):
            current.asked_at, inquiry.has_asked_again = turn.last_word, False
        elif self._has_waited(turn, opinion) and not self.talking and not self._taker.may_resume:
            self._settle(current, opinion)

    def _has_waited(self, turn: Turn, opinion: Opinion) -> bool:
        # The stopwatch would time a background's speech too.
        is_over = turn.lull >= opinion.silence if self.background.active else turn.has_waited(opinion.silence)
        return is_over and turn.lull >= opinion.least_silence

    def _raise_alarm(self, current: _Open, opinion: Opinion) -> None:
        self._announce(current)
        turn = current.inquiry.turn
        if not turn.paused:
            self._ignore_until = turn.end + _IGNORED_SILENCE
            self._calm_until = self._now + _URGENT_PAUSE
        self._close(current, opinion)

    def _needs_waking(self, current: _Open) -> bool:
        return (
            bool(self._session.wake)
            and not (self.talking or self.is_asking)
            and current.inquiry.turn.start > self._awake_until
        )

    def _settle(self, current: _Open, opinion: Opinion) -> None:
        result = opinion.result
        if current.damaged:
            result = Result(status="rejected", reason="audio-gap", text=result.text)
        elif self._needs_waking(current) and not opinion.woken and not self._answers_a_question(result):
            result = Result(status="rejected", reason="out-of-domain", text=result.text)
        self._awake_until = (
            self._now + AWAKE_SECONDS * SAMPLE_RATE if opinion.woken and not result.frames else -1
        )
        self._close(current, replace(opinion, result=result))

    def _answers_a_question(self, result: Result) -> bool:
        unasked = {rule.intent for rule in self._session.loaded.interpreter.grammar.within({}).rules}
        return bool(result.frames and self.context) and all(
            one.intent not in unasked for one in result.frames
        )

    def _announce(self, current: _Open) -> None:
        if not current.announced:
            current.announced = True
            self._emit(Speech(current.inquiry.id, True, current.inquiry.turn.speech[0]))

    def _close(self, current: _Open, opinion: Opinion | None) -> None:
        inquiry, turn = current.inquiry, current.inquiry.turn
        inquiry.close()
        self._taker.close()
        self._open = None
        if opinion:
            self._emit(Speech(inquiry.id, False, turn.speech[1]))
            result = replace(
                opinion.result,
                id=inquiry.id,
                time=datetime.now(UTC),
                speech=turn.speech,
                level_db=round(turn.loudest_db),
                context=inquiry.situation.context,
                revision=current.revision,
                latency_ms=round(1000 * (time.monotonic() - current.last_speech)),
            )
            timeline = {
                name: round(1000 * (at - current.last_speech)) for name, at in inquiry.moments.items()
            }
            self.publish(result, turn.audio, opinion.recognitions, timeline, opinion.again)
