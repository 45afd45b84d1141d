"""What the negative words of a sentence do to its frames."""

from typing import NamedTuple

from rtslu.domain.grammar import Span
from rtslu.understand.grounding import Grounds
from rtslu.understand.sentence import Sentence


class Negation(NamedTuple):
    denied: int  # Negations that strike the frames themselves.
    explained: set[int]  # The tokens of those that do not: "no, ..." and "... without sugar".


def negation(sentence: Sentence, grounds: list[Grounds]) -> Negation:
    words = sentence.words
    owners = {
        index: (one, slot)
        for one in grounds
        for slot, span in one.filled
        for index in range(span.start, span.end)
    }
    used_lists = {slot.list_name for _, slot in owners.values()}
    denied, explained = 0, set[int]()
    for index, word in enumerate(words):
        length = sentence.cues.excluders.length_at(words, index)
        if (
            not (length or word in sentence.cues.negators or word in sentence.cues.weak_negators)
            or index in owners
            or index in explained
        ):
            continue
        if sentence.harmless[index] and word != sentence.cues.no:
            continue
        if not index and word in sentence.cues.contrasts:  # "But" excepts a value only from something.
            continue
        scope = _scope(sentence, index + max(length, 1), grounds)
        struck = [span for span in scope if not owners.keys().isdisjoint(range(span.start, span.end))]
        if _is_reply(sentence, index, scope):
            explained.add(index)
        elif struck:
            one, slot = next(owners[at] for at in range(struck[0].start, struck[0].end) if at in owners)
            apart = struck[0].start > index + 1
            denied += not (one.outline and word in one.fit.found and (apart or one.outline.leads(word, slot)))
        elif any(word in one.fit.found for one in grounds):
            continue
        # "A latte no mocha" may be a correction, so it is no safe exclusion.
        elif (
            length
            and scope
            and not (word == sentence.cues.no and _lists_at(sentence, scope[0].start) & used_lists)
        ):
            explained.update(range(index, scope[-1].end))
        elif (
            word in sentence.cues.contrasts
            and index + 1 < len(words)
            and sentence.cues.excluders.length_at(words, index + 1)
        ):
            explained.add(index)
        elif word not in sentence.cues.weak_negators:
            denied += all(one.outline for one in grounds)  # Without a grammar, the word may be the intent.
    return Negation(denied + _is_taken_back(sentence, grounds, set(owners) | explained), explained)


def _is_taken_back(sentence: Sentence, grounds: list[Grounds], understood: set[int]) -> bool:
    """As in "a latte, sorry, a smoothie": a correction that cannot be followed still voids the command."""
    if not all(one.outline for one in grounds):
        return False
    found = {symbol for one in grounds for symbol in one.fit.found}
    known = [at in understood or not words.isdisjoint(found) for at, words in enumerate(sentence.spoken)]
    has_begun = is_correcting = False
    cue_end = 0
    for index, word in enumerate(sentence.words):
        end = index + sentence.cues.repairs.length_at(sentence.words, index)
        if has_begun and not all(known[index:end]):
            is_correcting, cue_end = True, end
        is_minor = index not in understood and (sentence.harmless[index] or word in sentence.cues.light_words)
        if index >= cue_end and not is_minor:
            if is_correcting and not known[index]:
                return True
            has_begun, is_correcting = has_begun or known[index], False
    return False


def _lists_at(sentence: Sentence, index: int) -> set[str]:
    return {span.list_name for span in sentence.spans_from.get(index, ())}


def _scope(sentence: Sentence, index: int, grounds: list[Grounds]) -> list[Span]:
    """The values that follow with only light words before and between them."""
    starts = {span.start: span for one in grounds for _, span in one.filled}
    starts |= {span.start: span for span in sentence.longest_spans if span.start not in starts}
    scope: list[Span] = []
    while index < len(sentence.words):
        word = sentence.words[index]
        if sentence.pauses[index] and not (scope and index in starts):
            break
        if index in starts:
            scope.append(starts[index])
            index = starts[index].end
        elif (
            word in sentence.cues.connectives or word in sentence.cues.disjunctions
            if scope
            else word in sentence.cues.light_words
        ):
            index += 1
        else:
            break
    return scope


def _is_reply(sentence: Sentence, index: int, scope: list[Span]) -> bool:
    """Whether this is a "no" that opens the turn and answers what came before it."""
    opens = all(sentence.harmless[at] or sentence.words[at] == sentence.cues.no for at in range(index))
    following = sentence.words[index + 1 : index + 2]
    governs = (scope and scope[0].start == index + 1) or not sentence.cues.denied_by_no.isdisjoint(following)
    return sentence.words[index] == sentence.cues.no and opens and (sentence.pauses[index + 1] or not governs)
