"""Other tools' grammars: agreement with their own parsers, and accuracy on synthetic speech."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from hassil import Intents
from pocketsphinx import Jsgf, LogMath

from rtslu.corpus import Utterance
from rtslu.domain.language import plain
from rtslu.domain.load import load_grammar
from rtslu.domain.sample import sample_utterances
from rtslu.frames import describe_frames, meaning_of
from rtslu.pipeline.batch import understand_files
from rtslu.pipeline.options import Options
from rtslu.select.interpreter import Interpreter, load_interpreter
from scripts.benchmark.accuracy import show
from scripts.benchmark.common import arguments, percentiles
from scripts.rig.home import hassil_samples, home_domain
from scripts.rig.rhasspy import rhasspy_samples
from scripts.speech import voices

COUNT = 500
ACCENTED = "mañana miércoles sábado día días mediodía dieciséis veintidós veintitrés veintiséis"
Check = Callable[[Utterance, tuple], bool]


def by_pocketsphinx(path: Path) -> Check:
    theirs, text = Jsgf(str(path)), path.read_text()
    models = {
        rule.intent: theirs.build_fsg(theirs.get_rule(f"{theirs.get_name()}.{rule.intent}"), LogMath(), 1)
        for rule in load_grammar(path).rules
    }
    case = str.upper if sum(map(str.isupper, text)) > sum(map(str.islower, text)) / 2 else str.lower
    return lambda one, frames: len(frames) == 1 and models[frames[0].intent].accept(case(one.text))


def agreement(path: Path, interpreter: Interpreter, barista: Path, seed: int) -> list[tuple[str, bool]]:
    if path.suffix == ".ini":
        return [
            (
                text,
                {one.intent for one in frames} == {intent}
                and [[*slot] for one in frames for slot in one.slots.items()] == entities,
            )
            for text, intent, entities in rhasspy_samples(path, COUNT)
            for frames in [interpreter.parse(text).frames]
        ]
    if path.suffix == ".json":
        theirs = hassil_samples(Intents.from_dict(json.loads(path.read_text())), seed)
        return [
            (text, meaning_of(interpreter.parse(text, context).frames) == meaning_of(frames))
            for text, context, frames in islice(theirs, COUNT)
        ]
    if path.suffix == ".yaml":
        other = load_interpreter(barista)

        def check(one: Utterance, frames: tuple) -> bool:
            return frames == other.parse(one.text).frames != ()
    else:
        check = by_pocketsphinx(path)
    samples = sample_utterances(interpreter.grammar, COUNT)
    return [(one.text, check(one, interpreter.parse(one.text, one.context).frames)) for one in samples]


def spoken(domain: Path | str, count: int, speakers: list[str], options: Options, seed: int) -> None:
    """Where a sentence has several readings, the label is the one that it gets when typed."""
    interpreter = load_interpreter(domain)
    samples = [one for one in sample_utterances(interpreter.grammar, 3 * count, seed) if not one.context][
        :count
    ]
    samples = [replace(one, frames=interpreter.parse(one.text).frames or one.frames) for one in samples]
    clips = [
        voices.speak(_with_accents(interpreter, one.text), voice)
        for one, voice in zip(samples, cycle(speakers))
    ]
    answers = list(zip(samples, understand_files(domain, clips, options), strict=True))
    show(
        "  synthetic speech",
        answers,
        f", {percentiles([one.latency_ms for _, one in answers], 50, 95)} ms" * bool(options.budget_ms),
    )
    for one, result in answers:
        if meaning_of(result.frames) != meaning_of(one.frames):
            print(f"    {one.text} | {result.text} | {result.reason or describe_frames(result.frames)}")


def _with_accents(interpreter: Interpreter, text: str) -> str:
    """As the domain's file writes its words, for the synthesizer's sake."""
    source, language = Path(interpreter.grammar.domain.source).read_text(), interpreter.grammar.language
    written = {
        one.word: source[one.start : one.end]
        for one in language.tokenize(source)
        if not source[one.start : one.end].isascii()
    }
    written |= {plain(word): word for word in ACCENTED.split()}
    return " ".join(written.get(word, word) for word in text.split()) if language.code == "es" else text


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="*", default=["text", "speech", "spanish"])
    parser.add_argument("--count", type=int, default=50, help="sentences to synthesize for each grammar")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="part of the path of the grammars to run")
    parser.add_argument(
        "--kokoro", nargs="*", default=[], help="its Spanish voice files, in espeak-ng's place"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder, "home-assistant.json")).write_text(json.dumps(home_domain()))
        paths = sorted(
            path
            for path in (args.data / "grammars").rglob("*.*")
            if path.suffix in (".ini", ".gram", ".yaml")
        )
        for path in (*paths, home) if {"text", "speech"} & set(args.parts) else ():
            if args.only not in (name := "/".join(path.parts[-2:])):
                continue
            print(name, flush=True)
            interpreter = load_interpreter(path)
            if "text" in args.parts:
                checked = agreement(path, interpreter, args.data / "barista" / "domain.yaml", args.seed)
                others = [text for text, agrees in checked if not agrees]
                print(
                    f"  {len(checked) - len(others)} of {len(checked)} agree",
                    *sorted(set(others), key=len)[:6],
                    sep="\n    ",
                )
            if "speech" in args.parts and interpreter.grammar.language.code == "en":
                spoken(path, args.count, ["ljspeech", "john"], Options(), args.seed)
    if "spanish" in args.parts:
        print("trenes, with Whisper small")
        speakers = [voices.KOKORO + path for path in args.kokoro] or ["espeak:es", "espeak:es-419"]
        spoken("trenes", args.count, speakers, Options(budget_ms=60_000), args.seed)


if __name__ == "__main__":
    main()
