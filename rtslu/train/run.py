"""From a corpus to a trained folder."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from rtslu.corpus import Utterance, read_corpus
from rtslu.domain.compile import compile_domain
from rtslu.domain.english.chatter import CHATTER
from rtslu.domain.load import grammar_from_text, locate, read_domain_text
from rtslu.domain.ngram import estimate_trigram
from rtslu.domain.tree import Domain, is_topic_safe
from rtslu.errors import CorpusError
from rtslu.evaluate.labels import label_problems, read_labelled
from rtslu.evaluate.turns import Tracker, Turn, turns_of, untracked
from rtslu.frames import Value
from rtslu.pipeline.options import Options
from rtslu.select import folder
from rtslu.select.interpreter import untrained_interpreter
from rtslu.train.allocation import DEFAULT_ALLOCATION, Allocation, train_allocated
from rtslu.train.workshop import Workshop
from rtslu.understand.learned.encoder import Encoder
from rtslu.understand.learned.lessons import is_listed, lessons_of, slot_lists
from rtslu.understand.sentence import SentenceReader

EncoderUse = Literal["auto", "on", "off"]
_OPEN_SHARE = 0.1  # Of slot values seen only once. Above it, new ones keep coming.


def train_folder(
    corpus: Path,
    domain: str | None,
    out: Path,
    allocation: Allocation = DEFAULT_ALLOCATION,
    encoder: EncoderUse = "auto",
    options: Options | None = None,
    track: Tracker = untracked,
) -> dict[str, Value]:
    """Returns the report that the folder keeps."""
    folder.check_destination(out)
    text = _domain_text(domain) if domain else None
    grammar = compile_domain(Domain(str(corpus))) if text is None else grammar_from_text(text, str(domain))
    reader, utterances = SentenceReader(grammar), read_labelled(corpus)
    _check_intents(corpus, utterances, has_grammar=bool(grammar.rules))
    problems = label_problems(reader, utterances)
    if grammar.rules:
        turns = turns_of(untrained_interpreter(grammar), utterances, options or Options(), track=track)
    else:
        turns = [Turn(one, one.recognitions()) for one in utterances if one.recognitions()]
    # Without a grammar or such turns, nothing would ever have shown the models what is no command.
    chatter = CHATTER[: len(turns)] if not grammar.rules and all(one.frames for one in utterances) else ()
    others = [
        Utterance(text=text, frames=(), session=f"chatter {at // 6}") for at, text in enumerate(chatter)
    ]
    turns += [Turn(one, one.recognitions()) for one in others]
    wanted = encoder == "on" or (encoder == "auto" and has_open_slots(reader, utterances))
    workshop = Workshop(reader, turns, Encoder.download() if wanted else None, track)
    interpreter, for_modules, for_selector, why = train_allocated(workshop, workshop.everything, allocation)
    transcripts = [one for one in read_corpus(corpus) if one.text]
    report = {
        "turns": len(turns) - len(chatter),
        "chatter": len(chatter),
        "transcripts": len(transcripts),
        "module_turns": for_modules,
        "selector_turns": for_selector,
        "allocation": allocation,
        "why": why,
        "has_grammar": bool(grammar.rules),
        "encoder": wanted,
        "scheme": interpreter.scheme,
        "label_problems": len(problems),
    }
    trigram = estimate_trigram(grammar, transcripts)
    parts = interpreter.learned, interpreter.selector, trigram, interpreter.scheme
    folder.write_folder(out, folder.Trained(grammar, text, *parts, report))
    return report


def has_open_slots(reader: SentenceReader, utterances: Sequence[Utterance]) -> bool:
    """Whether slots take values that no list or corpus could hold: names, titles, places."""
    lists = slot_lists(reader)
    values = Counter(
        segment.concept
        for lesson in lessons_of(reader, list(utterances))
        for segment in lesson.segments
        if not is_listed(reader.grammar, lists.get(segment.concept[:2], set()))
    )
    return sum(count == 1 for count in values.values()) > max(_OPEN_SHARE * values.total(), 20)


def _domain_text(domain: str) -> str | None:
    path = locate(domain)
    return folder.read_folder(path).domain_text if path.is_dir() else read_domain_text(path)


def _check_intents(corpus: Path, utterances: Sequence[Utterance], has_grammar: bool) -> None:
    for one in utterances:
        if name := next(
            (frame.intent or " " for frame in one.frames or () if not is_topic_safe(frame.intent)), None
        ):
            raise CorpusError(
                f"{one.place}: the intent {name!r} cannot be in an MQTT topic. Name it without /, + or #."
            )
    if not has_grammar and not any(one.frames and one.recognitions() for one in utterances):
        raise CorpusError(
            f"{corpus}: no line has both words and a frame. Add `text` and `frames`, or give --domain."
        )
