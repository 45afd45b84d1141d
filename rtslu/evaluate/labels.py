"""Labelled corpora, and the labels that a domain cannot produce."""

import logging
from collections.abc import Sequence
from pathlib import Path

from rtslu.corpus import Utterance
from rtslu.domain.tree import ValueList
from rtslu.errors import CorpusError
from rtslu.frames import Frame
from rtslu.understand.learned.lessons import slot_lists
from rtslu.understand.sentence import SentenceReader

log = logging.getLogger(__name__)


def labelled_of(path: Path, utterances: Sequence[Utterance], needed: bool = True) -> list[Utterance]:
    labelled = [one for one in utterances if one.frames is not None]
    for one in labelled:
        if one.text is None and not one.nbest and not one.audio:
            raise CorpusError(
                f"{one.place}: the line has no `text`, `nbest` or `audio`. Add one, or remove it."
            )
    if needed and not labelled:
        raise CorpusError(f"{path}: no line has `frames`. Label some, with [] for what is out of domain.")
    if len(labelled) < len(utterances):
        log.info(
            "%s: %d of %d lines have no `frames`", path, len(utterances) - len(labelled), len(utterances)
        )
    return labelled


def label_problems(reader: SentenceReader, utterances: Sequence[Utterance], logged: int = 10) -> list[str]:
    """One for each line with such a label. The first few are logged too."""
    if not reader.outlines:
        return []
    check = _Check(reader)
    found = ((one, next(filter(None, map(check, one.frames or ())), None)) for one in utterances)
    problems = [f"{one.place}: {problem}" for one, problem in found if problem]
    for problem in problems[:logged]:
        log.warning("%s. Correct the label, or add it to the domain.", problem)
    if len(problems) > logged > 0:
        log.warning("%d more lines have a label that the domain cannot produce.", len(problems) - logged)
    return problems


class _Check:
    def __init__(self, reader: SentenceReader) -> None:
        self._rules, self._slot_lists = reader.grammar.rules, slot_lists(reader)
        self._grammar = reader.grammar

    def __call__(self, frame: Frame) -> str | None:
        rules = [rule for rule in self._rules if rule.intent == frame.intent]
        if not rules:
            return f"the domain has no intent `{frame.intent}`"
        for slot, value in frame.slots.items():
            written = frame.concept(slot)[2]
            fixed = [rule.fixed_slots(dict.fromkeys(rule.requires_context, value)) for rule in rules]
            lists = self._slot_lists.get((frame.intent, slot), set())
            if not lists and all(slot not in slots for slots in fixed):
                return f"the intent `{frame.intent}` has no slot `{slot}`"
            listed = any(
                written in self._grammar.values(name)
                or not isinstance(self._grammar.domain.lists[name], ValueList)
                for name in lists
            )
            if not listed and all(slots.get(slot, fixed) != value for slots in fixed):
                return f"`{slot}` of `{frame.intent}` cannot be {written}"
        return None
