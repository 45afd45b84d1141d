"""What the Live view shows. The page asks for it, so a slow or stuck browser holds nothing up."""

from collections import deque
from dataclasses import replace

from rtslu.errors import RtsluError
from rtslu.frames import Situation, describe_frames
from rtslu.pipeline.events import Answer, Event, Partial, Speech
from rtslu.pipeline.listener import Listener
from rtslu.serve.messages import Payload

MAX_TURNS = 50


class Live:
    """Unless it `shares_text`, an open or rejected turn's words are left out: they may be a bystander's."""

    def __init__(self, listener: Listener, shares_text: bool) -> None:
        self._listener, self._shares_text = listener, shares_text
        self._turns: deque[Answer] = deque(maxlen=MAX_TURNS)
        self._count = 0
        self._partial: Partial | None = None

    def watch(self, event: Event) -> None:
        if isinstance(event, Answer):
            self._turns.append(replace(event, audio=None))
            self._count += 1
        elif isinstance(event, Speech):
            self._partial = Partial(event.id, ()) if event.began else None
        elif isinstance(event, Partial):
            self._partial = event

    def since(self, seen: int) -> Payload:
        fresh = min(self._count - seen if seen <= self._count else self._count, len(self._turns))
        return {
            "state": self._listener.status().state,
            "level_db": round(self._listener.level_db),
            "speech": self._partial is not None,
            "partial": describe_frames(self._partial.frames) if self._partial else "",
            "words": self._partial.words if self._partial and self._shares_text else "",
            "count": self._count,
            "turns": [self._summary(one) for one in list(self._turns)[len(self._turns) - fresh :]],
        }

    def explain(self, turn_id: str) -> Payload:
        """Only now, so that no turn waits for it."""
        answer = next((one for one in self._turns if one.result.id == turn_id), None)
        if answer is None:
            raise RtsluError(f"only the last {MAX_TURNS} turns are kept.")
        if not answer.recognitions:
            return {"why": "The selector did not see this turn.", "candidates": []}
        session, situation = (
            self._listener.session,
            Situation(answer.result.context, answer.result.time.astimezone()),
        )
        result = session.loaded.interpreter.decide(
            answer.recognitions, situation, session.options.min_confidence, True, again=answer.again
        )
        explanation = result.explanation or {"why": "It is too long.", "candidates": []}
        if answer.result.frames or self._shares_text:
            return explanation
        candidates = [
            {"module": one["module"], "probability": one["probability"]} for one in explanation["candidates"]
        ]
        hidden = " Its words are hidden: start with --share-rejected-text to see them."
        return {"why": explanation["why"] + hidden, "candidates": candidates}

    def _summary(self, answer: Answer) -> Payload:
        result = answer.result if self._shares_text else answer.shareable
        return {**replace(result, explanation=None).to_json(), "timeline": dict(answer.timeline)}
