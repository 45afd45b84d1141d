"""Corpus lines as the selector meets them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

from rtslu.corpus import Utterance
from rtslu.errors import CorpusError
from rtslu.frames import Reason
from rtslu.hypotheses import Recognition
from rtslu.pipeline.options import Options
from rtslu.select.interpreter import Interpreter

Source = Literal["best", "text"]
Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]  # Shows progress: the items, a title, a total.


def untracked(items: Iterable[Any], title: str, total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class Turn:
    utterance: Utterance
    recognitions: Sequence[Recognition]
    reason: Reason | None = None  # Why there are none.


def turns_of(
    interpreter: Interpreter,
    utterances: Sequence[Utterance],
    options: Options,
    source: Source = "best",
    track: Tracker = untracked,
) -> list[Turn]:
    """Each line's `nbest`, else its `audio` through the engines, else its `text`."""
    if source == "text":
        if wordless := next((one for one in utterances if one.text is None), None):
            raise CorpusError(
                f"{wordless.place}: the line has no `text`. Add it, or leave out --source text."
            )
        return [Turn(one, [Recognition.typed(one.text or "")]) for one in utterances]
    turns = [Turn(one, one.recognitions()) for one in utterances]
    spoken = {at: one.audio for at, one in enumerate(utterances) if one.audio and not one.nbest}
    for at, audio in spoken.items():  # Before the engines spend minutes on the others.
        if not audio.is_file():
            raise CorpusError(f"{utterances[at].place}: {audio}: no such file. Paths count from the corpus.")
    if spoken:
        from rtslu.pipeline.batch import recognize_all

        items = ((audio, utterances[at].context) for at, audio in spoken.items())
        with closing(recognize_all(interpreter.grammar, interpreter.trigram, items, options)) as results:
            for heard, at in zip(track(results, "Recognizing", len(spoken)), spoken, strict=True):
                if heard.error:
                    raise CorpusError(f"{utterances[at].place}: {heard.error}")
                turns[at] = Turn(utterances[at], heard.recognitions, heard.reason)
    return turns
