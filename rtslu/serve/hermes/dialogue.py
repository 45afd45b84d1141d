"""Sessions, in which apps get intents and ask for more. An app cannot spot a repeat, so all is QoS 0."""

import asyncio
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from rtslu.domain.tree import INTENT_FILTER
from rtslu.frames import Context, Result
from rtslu.pipeline.events import Answer, Event
from rtslu.pipeline.listener import Listener
from rtslu.serve.control import Allowance
from rtslu.serve.hermes.messages import DIALOGUE, Incoming, Step, intent_payload
from rtslu.serve.hermes.voice import Voice
from rtslu.serve.messages import Payload
from rtslu.serve.outbox import Outbox
from rtslu.serve.requests import MAX_REQUEST_BYTES

_STEP_SECONDS = 30
_MAX_QUEUED = 20


@dataclass
class _Session:
    custom_data: str | None = None
    step: Step | None = None  # None while the app has the floor.
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    timer: asyncio.TimerHandle | None = None


class Hermes:
    def __init__(self, listener: Listener, outbox: Outbox, shares_text: bool) -> None:
        self._shares_text = shares_text
        self._listener, self._outbox, self._site = listener, outbox, listener.session.options.site
        self._voice, self._allowance = Voice(self._advance), Allowance()
        self._session: _Session | None = None
        self._queued: deque[_Session] = deque()
        self._ended: str | None = None
        self._disabled: set[str] = set()
        self._handlers: dict[str, Callable[[Incoming], None]] = {
            DIALOGUE + "startSession": self._start,
            DIALOGUE + "continueSession": self._continue,
            DIALOGUE + "endSession": self._finish,
            DIALOGUE + "configure": self._configure,
            "hermes/nlu/query": self._query,
            "hermes/tts/say": lambda message: self._voice.began(message.id, message.text or ""),
            "hermes/tts/sayFinished": lambda message: self._voice.finished(message.id),
            "hermes/asr/toggleOn": lambda message: self._voice.toggle(True, message.reason),
            "hermes/asr/toggleOff": lambda message: self._voice.toggle(False, message.reason),
        }
        self.topics = tuple(self._handlers)

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if retained or len(payload) > MAX_REQUEST_BYTES or self._listener.status().state == "starting":
            return
        try:
            message = Incoming.model_validate_json(payload)
        except ValidationError as error:
            if self._allowance.take():
                first = error.errors()[0]
                self._send(
                    "hermes/error/dialogueManager",
                    {"error": f"{first['loc']}: {first['msg']}", "context": topic},
                )
            return
        has_site = not topic.endswith(("continueSession", "endSession"))
        if (message.site_id == self._site or not has_site) and (
            topic.endswith("Finished") or self._allowance.take()
        ):
            self._handlers[topic](message)

    def watch(self, event: Event) -> None:
        if not isinstance(event, Answer) or event.result.reason in ("cancelled", "no-speech"):
            return
        session, result = self._session, event.result
        is_urgent = all(
            one.intent in self._listener.session.loaded.interpreter.grammar.domain.urgent
            for one in result.frames
        )
        if result.frames and (is_urgent or _passes(result, self._context())):
            if not session or not session.step:
                self._end("abortedByUser")
                session = self._open(_Session())
            self._wait(session, None)
            self._publish(result, {"sessionId": session.id, "customData": session.custom_data})
        elif session and session.step:
            missed = {**_about(session), "input": result.text if self._shares_text else ""}
            self._send("hermes/nlu/intentNotRecognized", missed)
            if session.step.send_intent_not_recognized:
                self._wait(session, None)
                self._send(DIALOGUE + "intentNotRecognized", missed)
            else:
                self._end("intentNotRecognized")
        self._advance()

    def _start(self, message: Incoming) -> None:
        session = _Session(message.custom_data, message.init)
        if self._session and message.init.can_be_enqueued:
            if len(self._queued) < _MAX_QUEUED:
                self._queued.append(session)
                self._send(DIALOGUE + "sessionQueued", _about(session))
        else:
            self._end("abortedByUser")
            self._open(session)
        self._advance()

    def _continue(self, message: Incoming) -> None:
        if (session := self._session) and session.id == message.session_id:
            session.custom_data = message.custom_data or session.custom_data
            self._wait(session, message)
            self._advance()

    def _finish(self, message: Incoming) -> None:
        if (session := self._session) and session.id == message.session_id:
            session.custom_data = message.custom_data or session.custom_data
            self._wait(session, message.model_copy(update={"type": "notification"}))
            self._advance()
        elif message.session_id and message.session_id == self._ended:  # The reply to a turn's second frame.
            self._say(message.text, message.session_id)

    def _configure(self, message: Incoming) -> None:
        intents = {rule.intent for rule in self._listener.session.loaded.interpreter.grammar.rules}
        self._disabled = (self._disabled | {one.intent_id for one in message.intents}) & intents
        self._disabled -= {one.intent_id for one in message.intents if one.enable}
        self._advance()

    def _query(self, message: Incoming) -> None:
        session, context = (
            self._listener.session,
            {INTENT_FILTER: message.intent_filter} if message.intent_filter else {},
        )
        minimum = session.options.min_confidence
        result = session.loaded.interpreter.parse(
            message.input, {**self._listener.status().context, INTENT_FILTER: None, **context}, minimum
        )
        echoed = message.model_dump(by_alias=True, include={"id", "session_id", "custom_data"})
        if not result.frames or not _passes(result, context):
            self._send("hermes/nlu/intentNotRecognized", {**echoed, "input": message.input})
            return
        frames = tuple(
            replace(one, slots=one.slots | (message.custom_entities or {})) for one in result.frames
        )
        more = message.model_dump(
            by_alias=True, include={"wakeword_id", "lang", "asr_confidence"}, exclude_none=True
        )
        self._publish(replace(result, frames=frames), echoed | more)

    def _open(self, session: _Session) -> _Session:
        self._session = session
        self._send(DIALOGUE + "sessionStarted", _about(session))
        self._wait(session, session.step)
        return session

    def _wait(self, session: _Session, step: Step | None) -> None:
        self._say(step.text if step else None, session.id)
        session.step = step
        self._set_timer(session)

    def _set_timer(self, session: _Session) -> None:
        if session.timer:
            session.timer.cancel()
        session.timer = asyncio.get_running_loop().call_later(_STEP_SECONDS, self._time_out, session)

    def _time_out(self, session: _Session) -> None:
        if session is self._session and self._voice.is_speaking:
            self._set_timer(session)
        elif session is self._session:
            self._end("timeout")
            self._advance()

    def _end(self, reason: str) -> None:
        if session := self._session:
            self._session, self._ended = None, session.id
            self._send(DIALOGUE + "sessionEnded", {**_about(session), "termination": {"reason": reason}})

    def _advance(self) -> None:
        while not self._voice.is_speaking:
            if self._session and self._session.step and self._session.step.type == "notification":
                self._end("nominal")
            if self._session or not self._queued:
                break
            self._open(self._queued.popleft())
        self._listener.impose(
            self._voice.is_muted, self._context(), bool(self._session and self._session.step)
        )

    def _context(self) -> Context:
        if self._session and self._session.step and self._session.step.intent_filter:
            return {INTENT_FILTER: self._session.step.intent_filter}
        intents = {rule.intent for rule in self._listener.session.loaded.interpreter.grammar.rules}
        return {INTENT_FILTER: sorted(intents - self._disabled)} if self._disabled else {}

    def _say(self, text: str | None, session_id: str) -> None:
        if text:
            say_id = str(uuid.uuid4())
            self._send("hermes/tts/say", {"text": text, "id": say_id, "sessionId": session_id})
            self._voice.began(say_id, text)

    def _publish(self, result: Result, about: Payload) -> None:
        for frame in result.frames:
            payload = intent_payload(result, frame) | about
            self._send("hermes/nlu/intentParsed", payload)
            self._send(f"hermes/intent/{frame.intent}", payload)

    def _send(self, topic: str, payload: Payload) -> None:
        self._outbox.announce(topic, {**payload, "siteId": self._site}, is_foreign=True)


def _about(session: _Session) -> Payload:
    return {"sessionId": session.id, "customData": session.custom_data}


def _passes(result: Result, context: Context) -> bool:
    """A domain without a grammar has no rules for the filter to narrow."""
    return INTENT_FILTER not in context or all(one.intent in context[INTENT_FILTER] for one in result.frames)
