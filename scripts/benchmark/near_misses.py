"""Synthetic speech in noise that is nearly a command: stories, retractions, unknown values and rhymes."""

from random import Random

from rtslu.corpus import Utterance
from rtslu.domain.load import load_grammar
from rtslu.frames import Situation
from rtslu.hypotheses import Recognition
from rtslu.pipeline.batch import understand_files
from rtslu.select.interpreter import load_interpreter
from scripts.benchmark.common import NOISES, arguments, recorded_noise
from scripts.selector.trials import CONFIRMING, NEAR_WORDS
from scripts.selector.variations import Variations
from scripts.speech import noise, voices

KINDS = ("story", "refusal", "disowned", "unknown_value")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=16, help="of each kind, for each domain")
    parser.add_argument("--seed", type=int, default=99)
    args = parser.parse_args()
    random, sounds = Random(args.seed), [recorded_noise(args.data, name) for name in NOISES]
    sounds.append(noise.babble(30))

    def run(title: str, domain: str, said: list[Utterance], context: dict[str, str]) -> None:
        exact = load_interpreter(domain).models[0]

        def is_sentence(text: str) -> bool:
            reading = exact.understand(Recognition.typed(text), Situation(context))
            return bool(reading and reading.frames)

        # A variation may happen to be a command.
        texts = [one.text for one in said if not is_sentence(one.text)]
        speech = [voices.speak(text, random.choice(list(voices.PIPER_VOICES)), pad=0.5) for text in texts]
        clips = [
            noise.mix(audio, random.choice(sounds), random.uniform(6, 18), at)
            for at, audio in enumerate(speech)
        ]
        accepted = sum(bool(one.frames) for one in understand_files(domain, clips, context=context))
        print(f"{title}: {accepted} of {len(clips)} accepted", flush=True)

    for domain in ("coffee", "robot"):
        variations = Variations(load_grammar(domain), args.seed)
        said = [one for kind in KINDS for one in variations.of_kind(kind, args.count) if not one.context]
        run(f"sentences, {domain}", domain, said, {})
    run("words, with a question pending", "robot", [Utterance(text=one) for one in NEAR_WORDS], CONFIRMING)


if __name__ == "__main__":
    main()
