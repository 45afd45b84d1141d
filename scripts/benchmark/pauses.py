"""Turn taking, replayed without a clock: where the time goes, and latency against turns cut short."""

import math
import time
from dataclasses import replace
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.corpus import Utterance
from rtslu.domain.languages import language_of
from rtslu.frames import Situation, meaning_of
from rtslu.pipeline.clips import moments
from rtslu.pipeline.inquiry import ANTICIPATED_FRAMES, ANTICIPATION_STEP
from rtslu.pipeline.lineup import DECODER_THREADS
from rtslu.pipeline.opinion import opinion_on
from rtslu.pipeline.turns import Turn, TurnTaker, samples_in
from rtslu.recognize.neural.beam import BLANK, search
from rtslu.recognize.neural.engine import NeuralEngine
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import OpenLanguage
from rtslu.recognize.neural.searches import OPEN
from rtslu.recognize.neural.transducer import Transducer, TransducerReader
from rtslu.recognize.parakeet.model import Parakeet
from rtslu.recognize.parakeet.store import ensure_model
from rtslu.select.interpreter import load_interpreter
from scripts.benchmark.common import arguments, clips, plot
from scripts.benchmark.latency import staged
from scripts.speech import voices

SCALES = (0.5, 0.625, 0.75, 0.875, 1, 1.25, 1.5, 2)
INSERTED_SECONDS = (0.3, 0.5, 0.8, 1.5)
MS = 1000 / SAMPLE_RATE
FRAME_MS = FRAME_SAMPLES * MS


class Pause(NamedTuple):
    """In milliseconds."""

    late: float  # From the end of the order to the VAD's end of speech. Far below zero in mid-order.
    needed: float
    asked: float  # From the VAD's end of speech.
    model: float
    searches: float
    selection: float
    is_right: bool
    states: list[Turn]  # At each of its frames that could end the turn.

    def waited(self, scale: float) -> float:
        """Infinite if the speech resumed first."""
        ready = self.asked + self.model + self.searches + self.selection
        wait = samples_in(scale * self.needed)
        ends = (
            one.silence * MS
            for one in self.states
            if one.silence * MS + FRAME_MS > ready and one.has_waited(wait)
        )
        return max(next(ends, math.inf), ready)


class TimedParakeet(Parakeet):
    seconds = 0.0  # In the passes that a question waits for.

    def complete(self, *arguments):
        began, frames = time.perf_counter(), super().complete(*arguments)
        self.seconds += time.perf_counter() - began
        return frames


class Replay:
    def __init__(self, domain: object) -> None:
        self._interpreter = load_interpreter(domain)
        self.model = TimedParakeet(ensure_model(None))
        self._engine = NeuralEngine(lambda: self.model, decoder_threads=DECODER_THREADS)
        self._engine.configure(self._interpreter.setup)

    def pauses(self, order: Utterance, audio: Samples) -> list[Pause]:
        """The last is the one after the order."""
        taker, pauses, asked, judged = TurnTaker(), [], None, None
        for moment in moments(audio):
            taker.hear(moment)
            if (turn := taker.turn) and (turn.paused or turn.fading) and turn.last_word != asked:
                asked, audio_then = turn.last_word, turn.audio
                asked_at = moment.end
            if turn and turn.paused and turn.end != judged:
                judged = turn.end
                pauses.append(self._judge(order, turn, audio_then, asked_at))
            if turn and turn.paused and not taker.may_resume:
                pauses[-1].states.append(replace(turn))
        return pauses

    def _judge(self, order: Utterance, turn: Turn, audio: Samples, asked_at: int) -> Pause:
        self._engine.begin({})
        steps = range(ANTICIPATED_FRAMES, len(audio) // FRAME_SAMPLES, ANTICIPATION_STEP)
        *earlier, rest = np.split(audio, [count * FRAME_SAMPLES for count in steps])
        for part in earlier:
            self._engine.feed(part)
            self._engine.anticipate()
        self._engine.feed(rest)
        grammar, began, self.model.seconds = self._interpreter.grammar, time.perf_counter(), 0.0
        heard = self._engine.recognize()
        passed = began + self.model.seconds
        searched = time.perf_counter()
        result = self._interpreter.decide(heard, Situation())
        needed = opinion_on(grammar, result, tuple(heard), turn).silence * MS
        times = passed - began, searched - passed, time.perf_counter() - searched
        late, is_right = (
            turn.end * MS - 1000 * order.speech[1],
            meaning_of(result.frames) == meaning_of(order.frames),
        )
        return Pause(late, needed, (asked_at - turn.end) * MS, *(1000 * one for one in times), is_right, [])


def closing(pauses: list[Pause], scale: float = 1) -> Pause:
    return next((one for one in pauses if one.waited(scale) < math.inf), pauses[-1])


def cut_share(turns: list[list[Pause]], scale: float = 1) -> float:
    """With engines that take no time. Slow ones would lengthen the waits, and so hide cuts."""
    instant = ([one._replace(model=0, searches=0, selection=0) for one in pauses] for pauses in turns)
    ends = (closing(pauses, scale) for pauses in instant)
    return 100 * fmean(one.late < -250 and not one.is_right for one in ends)


def word_boundary(replay: Replay, audio: Samples, random: Random) -> int:
    """The quietest point just before a word that the model hears."""
    card, frames = replay.model.card, replay.model.listen(audio)
    graph = Graph(OpenLanguage(), None, card.pieces, language_of("en"))
    moves = search(graph, TransducerReader(Transducer(card), frames, 8), OPEN)[0].moves()
    starts = [one.choices.frame for one in moves if one.piece != BLANK and card.pieces[one.piece][0] == " "]
    around = random.choice(starts[1:]) * 1280
    return min(
        range(around - 1280, around + 640, 160),
        key=lambda at: float(np.abs(audio[at - 160 : at + 160]).sum()),
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--inserted", type=int, default=186, help="orders for each length of inserted pause")
    parser.add_argument("--level", type=int, default=15, help="of the kitchen noise, in dB")
    args = parser.parse_args()
    replay, orders = (
        Replay(args.data / "barista" / "domain.yaml"),
        clips(args.data / "barista" / f"{args.split}.jsonl"),
    )
    turns = [replay.pauses(*case) for case in staged(args.data, orders, args.level)]
    print(f"right at the first hearing: {sum(closing(pauses).is_right for pauses in turns)} of {len(turns)}")
    for name in ("late", "asked", "model", "searches", "selection"):
        print(f"{name}: median {median(getattr(closing(pauses), name) for pauses in turns):.0f} ms")
    needs = [closing(pauses).needed for pauses in turns]
    print("silence needed:", {needed: needs.count(needed) for needed in sorted(set(needs))})
    lines = {"p50": [], "p95": []}
    for scale in SCALES:
        ends = (closing(pauses, scale) for pauses in turns)
        # A wait that outlasts the audio is infinite, and must not be interpolated.
        ranks = np.percentile([one.late + one.waited(scale) for one in ends], (50, 95), method="nearest")
        cut = cut_share(turns, scale)
        print(f"silences x {scale}: p50 {ranks[0]:.0f}, p95 {ranks[1]:.0f} ms; {cut:.1f}% cut short")
        for line, rank in zip(lines.values(), ranks, strict=True):
            line.append((rank, cut))
    plot(
        args.plots / "pauses.png",
        "latency in ms, as the silences go from half to twice the default",
        "% of turns cut short",
        lines,
    )
    random = Random(0)
    places = [
        (order, audio, word_boundary(replay, audio, random)) for order, audio in orders[: args.inserted]
    ]
    for seconds in INSERTED_SECONDS if places else ():
        cases = [
            (
                replace(order, speech=(order.speech[0], order.speech[1] + seconds)),
                np.insert(audio, at, voices.silence(seconds)),
            )
            for order, audio, at in places
        ]
        cut = cut_share([replay.pauses(*case) for case in staged(args.data, cases, args.level)])
        print(f"{seconds} s inserted: {cut:.1f}% cut short", flush=True)


if __name__ == "__main__":
    main()
