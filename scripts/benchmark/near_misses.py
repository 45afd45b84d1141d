"""Synthetic speech that is nearly a command: stories, retractions, unknown values and rhymes."""

from collections import Counter
from dataclasses import replace
from random import Random

from rtslu.corpus import Utterance
from rtslu.domain.language import words
from rtslu.domain.load import load_grammar
from rtslu.frames import Context, Frame, meaning_of
from rtslu.pipeline.batch import understand_files
from rtslu.select.interpreter import load_interpreter
from scripts.benchmark.common import NOISES, arguments, recorded_noise
from scripts.selector.trials import CONFIRMING, ONE_WORD, true_frames
from scripts.selector.variations import Variations
from scripts.speech import noise, voices

KINDS = ("story", "refusal", "disowned", "unknown_value")
NOISY_DB, CLEAR_DB = (6, 18), (25, 45)  # Clear sentences are skimmed.
# The default selector has met none of these.
RHYMES = words("""
    drop chop stuck stack slop swap stump hop fault vault malt bolt hurt colt mess dress bless yeast
    use yell yawn yard toe dough mow known node noon gnaw rope hope soap nor connect direct menu
""")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=16, help="of each kind, for each domain")
    parser.add_argument("--seed", type=int, default=99)
    args = parser.parse_args()
    sounds = [*(recorded_noise(args.data, name) for name in NOISES), noise.babble(30)]

    def run(
        title: str, domain: str, said: list[Utterance], levels: tuple[int, int], context: Context
    ) -> None:
        random, clips = Random(args.seed), []
        for at, one in enumerate(said):
            speech = voices.speak(one.text, random.choice(list(voices.PIPER_VOICES)), pad=0.5)
            clips.append(noise.mix(speech, random.choice(sounds), random.uniform(*levels), at))
        tally = Counter()
        for one, result in zip(said, understand_files(domain, clips, context=context), strict=True):
            is_right = meaning_of(result.frames) == meaning_of(one.frames)
            outcome = "rejected" if not result.frames else "right" if is_right else "wrong"
            tally[f"{'commands' if one.frames else 'others'} {outcome}"] += 1
        print(f"{title}, {domain}, at {levels[0]} to {levels[1]} dB: {sorted(tally.items())}", flush=True)

    for domain in ("coffee", "robot"):
        said = _sentences(domain, args.count, args.seed)
        run("sentences", domain, said, NOISY_DB, {})
        run("sentences", domain, said, CLEAR_DB, {})
    answers = [Utterance(text=text, frames=(Frame(intent),)) for text, intent in ONE_WORD.items()]
    lone = [*answers, *answers, *(Utterance(text=one, frames=()) for one in sorted(RHYMES))] * 3
    run("words, with a question pending", "robot", lone, NOISY_DB, CONFIRMING)


def _sentences(domain: str, count: int, seed: int) -> list[Utterance]:
    """Commands and near misses."""
    variations, interpreter = Variations(load_grammar(domain), seed), load_interpreter(domain)
    said = [one for kind in KINDS for one in variations.of_kind(kind, count)]
    said += variations.of_kind("exact", 2 * count)
    return [replace(one, frames=true_frames(interpreter, one)) for one in said if not one.context]


if __name__ == "__main__":
    main()
