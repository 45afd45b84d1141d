"""Reasons to think that a sentence does not mean some frames. The selector learns what each is worth."""

from collections import Counter
from itertools import pairwise

from rtslu.domain.automaton import START, Automaton
from rtslu.domain.ngram import BEGIN
from rtslu.domain.tree import Slot
from rtslu.frames import Context, Frame, Situation, meaning_of
from rtslu.hypotheses import Hypothesis
from rtslu.understand.grounding import Grounds, ground, words_outside
from rtslu.understand.negation import negation
from rtslu.understand.outline import Symbol
from rtslu.understand.parser import EXACT, Parser
from rtslu.understand.sentence import Sentence, SentenceReader

Doubts = dict[str, float]
DOUBTS = {
    "negated": "a negative word or a correction strikes the command or one of its values",
    "mentioned": "it sounds like a question, a story or a condition",
    "misplaced": "a value follows the word that introduces another slot",
    "unsupported": "a value or an intent is not in the sentence",
    "incomplete": "a slot that the grammar needs is empty",
    "ambiguous": "another intent fits as well",
    "dropped": "a value was said and not used",
    "unexplained": "a word belongs to no part of the command",
    "intruding": "such a word stands inside the command, or beside a value",
    "usurped": "such a word stands where a value should",
    "adrift": "such words are all that there is beside the values",
    "outweighed": "such words are a large part of the sentence",
    "stray": "a minor word belongs to no part of the command",
    "missing": "a word that the grammar needs was not said",
    "clipped": "a minor word of a command without slots was not said",
    "dangling": "the sentence breaks off",
    "bare": "there is nothing but a value",
    "surplus": "no one sentence of the grammar has all these slots",
    "crossed": "a frame's values come from different clauses",
    "unjoined": "nothing joins two commands",
    "excluded": "a value was ruled out",
    "repaired": "the speaker made a correction",
    "inexact": "the grammar does not have this very sentence",
}


class Doubter:
    def __init__(self, reader: SentenceReader) -> None:
        self.reader = reader
        self._exact = Parser("fst", reader, EXACT)

    def is_yes_or_no(self, text: str) -> bool:
        return " ".join(self.reader.grammar.language.spoken(text)) in self.reader.cues.yes_or_no

    def __call__(self, text: str, frames: tuple[Frame, ...], situation: Situation) -> Doubts:
        sentence = self.reader.read(text, situation.now)
        key = "doubts", meaning_of(frames), situation.key
        if key not in sentence.memo:
            exact = self._exact.parse(Hypothesis(text), situation)
            is_exact = exact is not None and meaning_of(exact.frames) == key[1]
            found: Doubts = {"repaired": sentence.repaired}
            if not (exact and is_exact and not exact.signals["sentences"]):  # The author's word is law.
                found |= self._examine(sentence, frames, situation.context) | {"inexact": not is_exact}
            sentence.memo[key] = {name: float(amount) for name, amount in found.items() if amount}
        doubts: Doubts = sentence.memo[key]
        return doubts

    def _examine(self, sentence: Sentence, frames: tuple[Frame, ...], context: Context) -> Doubts:
        grounds = ground(self.reader, sentence, frames, context)
        denied, ruled_out = negation(sentence, grounds)
        if not self.reader.outlines:
            return {"negated": denied}
        found = Counter(negated=denied, excluded=len(ruled_out) > 1)
        found.update(_leftovers(sentence, grounds, ruled_out))
        for one in grounds:
            found.update(_frame_doubts(sentence, one))
            found["ambiguous"] += self._has_rival(sentence, one, context)
        joins = sum(word in sentence.cues.connectives for word in sentence.words)
        return {
            **found,
            "unjoined": max(len(frames) - 1 - joins, 0),
            "mentioned": _mentions(sentence, grounds, self.reader.grammar.top),
        }

    def _has_rival(self, sentence: Sentence, one: Grounds, context: Context) -> bool:
        if not one.outline or not one.fit.missing:
            return False
        rule, words = one.outline.rule, words_outside(sentence, one.filled)
        lists = {slot.list_name for slot, _ in one.filled}
        for other in self.reader.outlines:
            if (other.rule.intent, other.rule.slots) != (rule.intent, rule.slots) and other.rule.allows(
                context
            ):
                slots = {slot.list_name: slot for slot in other.slots if slot.list_name in lists}
                if (
                    len(slots) == len(lists)
                    and other.fit(frozenset({*words, *slots.values()})).gain >= one.fit.gain
                ):
                    return True
        return False


def _frame_doubts(sentence: Sentence, one: Grounds) -> dict[str, int]:
    missing = [symbol for symbol in one.fit.missing if isinstance(symbol, str)]
    light = [word for word in missing if word in sentence.cues.light_words]
    carriers = words_outside(sentence, one.filled) - sentence.cues.definite_articles
    return {
        "unsupported": one.unsupported,
        "incomplete": not one.fit.complete,
        "missing": len(missing) - len(light),
        "clipped": 0 if one.filled else sum(word not in sentence.cues.articles for word in light),
        "bare": bool(missing) and len(one.filled) == 1 and not carriers,
        "surplus": sum(slot not in one.fit.found for slot, _ in one.filled if slot.name),
        "crossed": len({sentence.clauses[span.start] for _, span in one.filled}) > 1,
        "misplaced": sum(
            _is_misplaced(sentence, one, slot, sentence.lead(span.start)) for slot, span in one.filled
        ),
    }


def _is_misplaced(sentence: Sentence, one: Grounds, slot: Slot, lead: str) -> bool:
    """As "from Leeds" is, when it is taken for the destination."""
    if not one.outline or one.outline.leads(lead, slot):
        return False
    rivals = [other for other in one.outline.slots if other.list_name == slot.list_name and other != slot]
    directions = sentence.cues.directions
    contrary = lead in directions and any(one.outline.leads(other, slot) for other in directions - {lead})
    return contrary or any(one.outline.leads(lead, other) for other in rivals)


def _leftovers(sentence: Sentence, grounds: list[Grounds], ruled_out: set[int]) -> dict[str, int]:
    values = {index for one in grounds for _, span in one.filled for index in range(span.start, span.end)}
    known = {symbol for one in grounds for symbol in one.fit.found}
    command = values | {index for index, words in enumerate(sentence.spoken) if not words.isdisjoint(known)}
    left = [
        index
        for index, harmless in enumerate(sentence.harmless)
        if not harmless and index not in command and index not in ruled_out
    ]
    content = [index for index in left if sentence.words[index] not in sentence.cues.light_words]
    stray = sum(sentence.words[index] not in sentence.cues.articles for index in left) - len(content)
    is_carried = any(sentence.words[index] not in sentence.cues.articles for index in command - values)
    last = len(sentence.words) - 1
    return {
        "dropped": len(
            {span.start for span in sentence.longest_spans if set(content) & set(range(*span[:2]))}
        ),
        "unexplained": len(content),
        "intruding": sum(
            bool({index - 1, index + 1} & values)
            or min(command, default=index) < index < max(command, default=0)
            for index in content
        ),
        "usurped": sum(
            one.outline.leads(sentence.lead(index), slot)
            for index in content
            for one in grounds
            if one.outline
            for slot in one.outline.slots
        )
        > 0,
        "adrift": bool(content) and not is_carried,
        "bare": bool(stray) and not is_carried and sum(len(one.filled) for one in grounds) == 1,
        "outweighed": 2 * len(content) >= len(command) > 0,
        "stray": stray,
        "dangling": last not in values and not sentence.cues.dangling.isdisjoint(sentence.words[-1:]),
    }


def _mentions(sentence: Sentence, grounds: list[Grounds], top: Automaton) -> int:
    """Cues of a question or a story that the rules do not have in that place."""
    symbols: list[Symbol] = list(sentence.words)
    for slot, span in (filled for one in grounds for filled in one.filled):
        symbols[span.start : span.end] = [slot] * (span.end - span.start)
    outlines = [one.outline for one in grounds if one.outline]
    linked = [
        any(pair in outline.pairs for outline in outlines) for pair in pairwise([BEGIN, *symbols, BEGIN])
    ]
    count = 0
    for index, symbol in enumerate(symbols):
        if isinstance(symbol, Slot):
            continue
        if sentence.cues.statements.length_at(sentence.words, index) and not sentence.harmless[index + 1]:
            if all(sentence.harmless[:index]):  # "I have" is in "can I have", but begins no sentence.
                count += top.follow(START, sentence.words[index : index + 2]) is None
            else:
                count += not (linked[index] and linked[index + 1])
        elif symbol in sentence.cues.mentions and not sentence.harmless[index]:
            count += not (linked[index] or linked[index + 1])
    return count
