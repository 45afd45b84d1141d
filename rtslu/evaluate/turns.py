"""Corpus lines as the selector meets them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from rtslu.audio.variations import VARIATIONS
from rtslu.corpus import Utterance
from rtslu.errors import CorpusError
from rtslu.frames import Reason
from rtslu.hypotheses import Recognition, Rehearings
from rtslu.recognize.engine import Setup
from rtslu.select.interpreter import Interpreter
from rtslu.select.vote import needs_rehearing
from rtslu.storage import exists

if TYPE_CHECKING:
    from rtslu.evaluate.decoding import Decoder

Source = Literal["best", "nbest", "text"]
Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]  # Shows progress: the items, a title, a total.


def untracked(items: Iterable[Any], title: str, total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class Turn:
    utterance: Utterance
    recognitions: Sequence[Recognition]
    reason: Reason | None = None  # Why there are none.
    again: Rehearings = ()


def is_spoken(utterance: Utterance) -> bool:
    """Whether its audio is to be heard. If that is gone, its `nbest` may stand in."""
    if not utterance.audio:
        return False
    found = exists(utterance.audio) and utterance.audio.is_file()
    if not found and not utterance.nbest:
        raise CorpusError(f"{utterance.place}: {utterance.audio}: no such file. Paths count from the corpus.")
    return found


def turns_of(
    setup: Setup,
    utterances: Sequence[Utterance],
    decoder: Decoder,
    source: Source = "best",
    track: Tracker = untracked,
) -> list[Turn]:
    """Each line's `audio` through the engines, else its `nbest`, else its `text`."""
    if source != "best" and (
        bare := next((one for one in utterances if getattr(one, source) in (None, {})), None)
    ):
        raise CorpusError(
            f"{bare.place}: the line has no `{source}`. Add it, or leave out --source {source}."
        )
    if source == "text":
        return [Turn(one, [Recognition.typed(one.text or "")]) for one in utterances]
    turns = [Turn(one, one.recognitions()) for one in utterances]
    if spoken := [at for at, one in enumerate(utterances) if source == "best" and is_spoken(one)]:
        results = decoder.hear(
            setup, (utterances[at] for at in spoken), decoder.engines(setup.grammar.domain)
        )
        for (one, heard), at in zip(track(results, "Recognizing", len(spoken)), spoken, strict=True):
            turns[at] = Turn(one, heard.recognitions, heard.reason)
    return turns


def reheard(
    interpreter: Interpreter, turns: Sequence[Turn], decoder: Decoder, track: Tracker = untracked
) -> list[Turn]:
    """With the further hearings that `listen` and `understand` give a doubtful recording."""

    def is_contested(turn: Turn) -> bool:
        judgement = interpreter.judge(turn.recognitions, turn.utterance.situation(), again=turn.again)
        return needs_rehearing(judgement.confidence, turn.recognitions, turn.again)

    done = list(turns)
    places = [at for at, turn in enumerate(done) if any(one.seconds for one in turn.recognitions)]
    for variation in VARIATIONS:
        if places := [at for at in places if is_contested(done[at])]:
            utterances = (done[at].utterance for at in places)
            results = decoder.hear(interpreter.setup, utterances, ("neural",), variation=variation)
            for (_, heard), at in zip(track(results, "Hearing again", len(places)), places, strict=True):
                done[at] = replace(done[at], again=(*done[at].again, heard.recognitions))
    return done
