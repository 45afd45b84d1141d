"""Keyphrase understanding: every concept that can be found, whatever the order."""

from itertools import groupby

from rtslu.domain.grammar import Span
from rtslu.domain.tree import Slot
from rtslu.frames import Context, Situation
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.understand.matches import Filled, Match, context_with, frames_of
from rtslu.understand.outline import Outline, Symbol
from rtslu.understand.reading import Parse, Reading, read_nbest
from rtslu.understand.sentence import Sentence, SentenceReader


class Keyphrase:
    name = "keyphrase"

    def __init__(self, reader: SentenceReader) -> None:
        self._reader = reader
        self._outlines: dict[str | tuple[str], list[Outline]] = {}  # By word, and by (list,).
        for outline in reader.outlines:
            for key in {(one.list_name,) if isinstance(one, Slot) else one for one in outline.symbols}:
                self._outlines.setdefault(key, []).append(outline)
        self._order = {outline: place for place, outline in enumerate(reader.outlines)}

    def understand(self, recognition: Recognition, situation: Situation) -> Reading | None:
        return read_nbest(recognition, lambda hypothesis: self.parse(hypothesis, situation))

    def parse(self, hypothesis: Hypothesis, situation: Situation, whole: bool = True) -> Parse:
        """Unless `whole`, a rule may lack slots that it needs, as it does in the middle of a turn."""
        sentence = self._reader.read(hypothesis.text, situation.now)
        key = self.name, whole, situation.key
        if key not in sentence.memo:
            matches: list[Match] = []
            for _, clause in groupby(range(len(sentence.words)), sentence.clauses.__getitem__):
                left = set(clause)
                while found := self._best(sentence, left, situation.context, whole):
                    matches.append(found[0])
                    left -= found[1]
            matches.sort(key=lambda match: match.start)
            sentence.memo[key] = Parse(frames_of(self._reader, sentence, matches, situation.context))
        parse: Parse = sentence.memo[key]
        return parse

    def _best(
        self, sentence: Sentence, left: set[int], context: Context, whole: bool
    ) -> tuple[Match, set[int]] | None:
        """The rule that explains most of the tokens left, and those tokens."""
        spans = [span for span in sentence.spans if left.issuperset(range(span.start, span.end))]
        keys: set[str | tuple[str]] = {
            *(word for index in left for word in sentence.spoken[index]),
            *((s.list_name,) for s in spans),
        }
        best, most = None, 0.0
        for outline in sorted(
            {one for key in keys for one in self._outlines.get(key, ())}, key=self._order.__getitem__
        ):
            filled = _fill(outline, sentence, spans)
            taken = {index for _, span in filled for index in range(span.start, span.end)}
            words: set[Symbol] = {word for index in left - taken for word in sentence.spoken[index]}
            fit = outline.fit(frozenset(words.union(slot for slot, _ in filled)))
            filled = [one for one in filled if one[0] in fit.found]
            taken = {index for _, span in filled for index in range(span.start, span.end)}
            gain = fit.gain + 0.5 * len(taken)
            if not whole:
                gain += sum(outline.weight(one) for one in fit.missing if isinstance(one, Slot) and filled)
            # Light words alone make a command only when none is missing.
            sound = not fit.missing or any(outline.weight(symbol) >= 1 for symbol in fit.found)
            if gain > most and sound and (fit.complete or not whole):
                taken.update(index for index in left if not sentence.spoken[index].isdisjoint(fit.found))
                if taken and outline.rule.allows(context_with(filled, context)):
                    start = filled[0][1].start if filled else min(taken)
                    end = filled[-1][1].end if filled else max(taken) + 1
                    best, most = (Match(outline.rule, tuple(filled), start, end), taken), gain
        return best


def _fill(outline: Outline, sentence: Sentence, spans: list[Span]) -> list[Filled]:
    """At most one value for each slot: the longest, and those whose neighbours the rule knows."""
    options = []
    for span in spans:
        if not (slots := outline.slots_of.get(span.list_name)):
            continue
        lead = sentence.lead(span.start)
        if (
            span.start in sentence.refusals
            and sentence.words[sentence.refusals[span.start]] not in outline.symbols
        ):
            continue
        for slot in slots:
            led = outline.leads(lead, slot)
            followed = any((slot, word) in outline.pairs for word in sentence.words[span.end : span.end + 1])
            is_light = sentence.cues.light_words.issuperset(sentence.words[span.start : span.end])
            if led or followed or (len(slots) == 1 and not is_light):
                options.append((span.end - span.start + 0.6 * led + 0.3 * followed, slot, span))
    filled: list[Filled] = []
    for _, slot, span in sorted(options, key=lambda option: (-option[0], option[2].start)):
        if all(
            (not slot.name or slot.name != other.name) and (span.end <= held.start or held.end <= span.start)
            for other, held in filled
        ):
            filled.append((slot, span))
    return sorted(filled, key=lambda one: one[1].start)
