"""From a corpus to a trained folder."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rtslu.corpus import Utterance, read_corpus
from rtslu.domain.compile import compile_domain
from rtslu.domain.grammar import Grammar
from rtslu.domain.language import Language, plain
from rtslu.domain.languages import DEFAULT, UNDETERMINED, language_code, language_of
from rtslu.domain.load import compile_files
from rtslu.domain.ngram import estimate_trigram
from rtslu.domain.tree import Domain, is_topic_safe
from rtslu.errors import CorpusError, RtsluError
from rtslu.evaluate.decoding import Decoder
from rtslu.evaluate.labels import label_problems, labelled_of
from rtslu.evaluate.turns import Tracker, Turn, is_spoken, untracked
from rtslu.frames import Value
from rtslu.pipeline.options import Options
from rtslu.select import folder
from rtslu.select.interpreter import untrained_interpreter
from rtslu.train.acoustics import Acoustics
from rtslu.train.allocation import DEFAULT_ALLOCATION, Allocation, train_allocated
from rtslu.train.vetting import vet_trigram, vet_understanding
from rtslu.train.workshop import Workshop, thinned
from rtslu.understand.learned.encoder import LANGUAGES, Encoder
from rtslu.understand.learned.lessons import is_listed, lessons_of, slot_lists
from rtslu.understand.sentence import SentenceReader

EncoderUse = Literal["auto", "on", "off"]
_OPEN_SHARE = 0.1  # Of slot values seen only once. Above it, new ones keep coming.


@dataclass(frozen=True, kw_only=True)
class Plan:
    allocation: Allocation = DEFAULT_ALLOCATION
    encoder: EncoderUse = "auto"
    language: str | None = None  # Of a corpus without a domain.
    noise: float | None = None  # The weight of recognizers' output. By default held-out turns pick it.
    options: Options = field(default_factory=Options)
    cluster: str | None = None


def train_folder(
    corpus: Path, domain: str | None, out: Path, plan: Plan | None = None, track: Tracker = untracked
) -> dict[str, Value]:
    """Returns the report that the folder keeps."""
    plan = plan or Plan()
    folder.check_destination(out)
    files, lines = folder.files_of(domain) if domain else None, list(read_corpus(corpus))
    if domain:
        grammar = compile_files(files) if files else folder.grammar_of(domain)
    else:
        grammar = compile_domain(Domain(str(corpus), _language(plan.language, lines)))
    reader, transcripts = SentenceReader(grammar), [one for one in lines if one.text]
    labelled = labelled_of(corpus, lines, needed=not (grammar.rules and transcripts))
    _check_intents(corpus, labelled, has_grammar=bool(grammar.rules))
    problems = label_problems(reader, labelled)
    keeps_trigram, trials = vet_trigram(grammar, transcripts)
    transcripts = transcripts if keeps_trigram else []
    with closing(Decoder(plan.options, plan.cluster, out / folder.WORK)) as decoder:
        acoustics = _acoustics(grammar, lines, transcripts, decoder, track)
        heard = {turn.utterance.place: turn for turn in (acoustics.turns() if acoustics else ())}
    turns = [heard.get(one.place) or Turn(one, one.recognitions()) for one in labelled]
    turns = [turn for turn in turns if grammar.rules or turn.recognitions]
    chatter = _chatter(reader, labelled)
    turns += [Turn(one, one.recognitions()) for one in chatter]
    may_encode = plan.encoder == "auto" and grammar.language.code in LANGUAGES
    wanted = plan.encoder == "on" or (may_encode and has_open_slots(reader, labelled))
    workshop = Workshop(reader, turns, Encoder.download() if wanted else None, track, plan.noise)
    trained, for_modules, for_selector, why = train_allocated(workshop, workshop.everything, plan.allocation)
    interpreter, vetted = vet_understanding(workshop, trained, has_selector=bool(for_selector))
    report = {
        "turns": len(turns) - len(chatter),
        "chatter": len(chatter),
        "transcripts": len(transcripts),
        "module_turns": for_modules,
        "selector_turns": for_selector,
        "allocation": plan.allocation,
        "why": why,
        "has_grammar": bool(grammar.rules),
        "has_audio": bool(acoustics),
        "is_adaptable": bool(acoustics and acoustics.reports),
        "noise": workshop.noise,
        "encoder": wanted,
        "scheme": interpreter.scheme,
        "label_problems": len(problems),
        "held_out": [*trials, *(acoustics.reports if acoustics else ()), *vetted],
    }
    parts = (
        interpreter.learned,
        interpreter.selector,
        estimate_trigram(grammar, transcripts),
        interpreter.scheme,
    )
    adaptations = acoustics.adaptations if acoustics else {}
    folder.write_folder(out, folder.Trained(grammar, files, *parts, adaptations, report))
    shutil.rmtree(out / folder.WORK, ignore_errors=True)
    return report


def _acoustics(
    grammar: Grammar, lines: list[Utterance], transcripts: list[Utterance], decoder: Decoder, track: Tracker
) -> Acoustics | None:
    known = [one for one in lines if one.text or one.frames is not None] if grammar.rules else []
    if not (spoken := [one for one in known if is_spoken(one)]):
        return None
    acoustics = Acoustics(untrained_interpreter(grammar), spoken, transcripts, decoder, track)
    acoustics.adapt([one for one in lines if one.audio and not one.text and one.frames is None])
    return acoustics


def _chatter(reader: SentenceReader, labelled: Sequence[Utterance]) -> list[Utterance]:
    """Where no turn is out of domain, nothing else would show the models what is no command."""
    if not all(one.frames for one in labelled):
        return []
    texts = list(reader.grammar.language.chatter[: len(labelled)])
    if reader.outlines:  # The grammar has no trouble with small talk, unless a value is in it.
        lessons = lessons_of(reader, thinned(labelled, len(texts)))
        values = [one.sentence.written(start, end) for one in lessons for start, end, _ in one.segments[-1:]]
        texts = [f"{text} {value}" for text, value in zip(texts, values, strict=False)]
    return [Utterance(text=text, frames=(), session=f"chatter {at // 6}") for at, text in enumerate(texts)]


def _language(tag: str | None, lines: Sequence[Utterance]) -> Language:
    """A corpus in another script is never taken for English."""
    if tag and not language_code(tag):
        raise RtsluError(f"--language: `{tag}` is no language code. Give one such as `en` or `es`.")
    words = [word for one in lines[:1000] for word in re.findall(r"[^\W\d]+", one.text or "")]
    is_latin = 2 * sum(len(word) for word in words if plain(word).isascii()) >= sum(map(len, words))
    return language_of(language_code(tag or "") or (DEFAULT if is_latin else UNDETERMINED))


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
