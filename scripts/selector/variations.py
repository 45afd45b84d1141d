"""Ways in which people leave a grammar, each with the frames that it should give. Model-written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from random import Random

from rtslu.corpus import Utterance
from rtslu.domain.grammar import Grammar
from rtslu.domain.sample import sample_utterances
from rtslu.frames import Frame

OPENERS = (
    "hi",
    "hello",
    "okay",
    "yeah um",
    "well",
    "so",
    "excuse me",
    "good morning",
    "hey there",
    "alright",
)
CLOSERS = ("please", "thanks", "thank you very much", "if you don't mind", "for me please", "if possible")
REQUESTS = (
    "could i please have",
    "i'll take",
    "i would love",
    "let me get",
    "i think i'll have",
    "we'd like",
)
REPAIRS = (", no, ", " no wait ", " sorry ", " i mean ", " actually ", " no sorry ", ", or rather ")
QUESTIONS = (
    "what do you think of {}", "is {} any good", "who invented {}", "have you ever tried {}",
    "why is {} so popular", "how do you spell {}", "did you say {}", "what does {} mean", "do you like {}",
)  # fmt: skip
STORIES = (
    "my sister loves {}", "i had {} last week", "he was talking about {}", "{} is overrated",
    "they told us about {}", "i dreamt of {}", "{} reminds me of home", "i like {}", "nice {}",
)  # fmt: skip
REFUSALS = ("i don't want {}", "no {}", "not {}", "anything but {}", "no {} for me thanks", "never {} again")
DISOWNED = (
    "she said {}", "don't {}", "{} never mind", "{} no forget it", "{} is what he told me", "do not {}",
    "what happens if i say {}", "{} just kidding", "yesterday i said {}", "{} actually no", "never {}",
)  # fmt: skip
ASIDES = ("{} i'm in a hurry", "let me see now {}", "{} my friend", "right then dear {}", "{} mate")
CONDITIONS = ("{} next time", "{} unless it rains", "{} apparently", "pretend {}", "{} backwards")
STRANGERS = ("banana", "giraffe", "smoothie", "paris", "pumpkin", "garden", "purple", "trumpet", "pizza")
_REQUEST = re.compile(r"^((can|could|may) i (get|have)|i'd like|i want|(give|get|make) me) (?=an? )")
_LEAD = r"((?:(?:from|to|with|at|on|for) )?(?:(?:the|an?) )?)$"


class Variations:
    """Each method turns a sentence of the grammar into another, or gives None if it does not apply."""

    def __init__(self, grammar: Grammar, seed: int) -> None:
        self._random = Random(seed)
        self._samples = [one for one in sample_utterances(grammar, 3000, seed) if len(one.text.split()) < 17]

    def of_kind(self, kind: str, count: int) -> list[Utterance]:
        vary: Callable[[Utterance], Utterance | None] = getattr(self, kind)
        drawn = self._random.sample(self._samples, len(self._samples))
        varied = (vary(replace(one)) for one in drawn)
        found = [one for one, _ in zip(filter(None, varied), range(count), strict=False)]
        return [replace(one, spans=None, id=kind) for one in found]

    def mixture(self, count: int) -> Iterator[Utterance]:
        kinds = [kind for kind, _ in zip(cycle(MIXTURE), range(count))]
        for kind in dict.fromkeys(kinds):
            yield from self.of_kind(kind, kinds.count(kind))

    def exact(self, one):
        return one

    def hesitant(self, one):
        cuts = [0, *(gap.end() for gap in re.finditer(" ", one.text))]
        outside = [cut for cut in cuts if not any(start < cut < end for start, end, _ in one.spans)]
        cut = self._random.choice(outside)
        is_value = any(start == cut for start, _, _ in one.spans)
        repeated = "um" if is_value else one.text[cut:].split()[0]
        filler = self._random.choice(["um", "uh", "er", "like", "you know", repeated])
        return None if self._is_free(one) else replace(one, text=f"{one.text[:cut]}{filler} {one.text[cut:]}")

    def polite(self, one):
        opener, closer = self._random.choice(OPENERS), self._random.choice(CLOSERS)
        text = self._random.choice([f"{opener} {{}}", f"{{}} {closer}", f"{opener} {{}} {closer}"])
        return None if self._is_free(one) or ("yeah" in text and one.context) else _said(one, text)

    def reworded(self, one):
        text, changed = _REQUEST.subn(self._random.choice([*REQUESTS, "", ""]) + " ", one.text)
        if not changed:
            text, changed = re.subn(r"\b(the|a|an) ", "", one.text, count=1)
            changed = changed and text.split() != self._values(one) and len(text.split()) > 2
        return replace(one, text=text.strip()) if changed and self._values_survive(one, text) else None

    def reordered(self, one):
        if len(one.spans) < 2 or self._is_free(one):
            return None
        start, end, _ = self._random.choice(one.spans)
        start = re.search(_LEAD, one.text[:start]).start()
        if start and one.text[start - 1] != " ":
            return None
        moved, rest = one.text[start:end], f"{one.text[:start]}{one.text[end + 1 :]}".strip()
        return replace(one, text=f"{moved}, {rest}" if end == len(one.text) else f"{rest}, {moved}")

    def corrected(self, one):
        if not one.spans or self._is_free(one):
            return None
        start, end, slot = self._random.choice(one.spans)
        others = (
            other.text[begin:stop]
            for other in self._random.sample(self._samples, 200)
            for begin, stop, name in other.spans
            if name == slot and other.frames[0].intent == one.frames[0].intent
        )
        wrong = next((value for value in others if value != one.text[start:end]), None)
        again = re.search(r"(\b(?:the|an?) )?$", one.text[:start])[0]
        repair = self._random.choice(REPAIRS)
        return wrong and replace(one, text=f"{one.text[:start]}{wrong}{repair}{again}{one.text[start:]}")

    def joined(self, one):
        other = self._random.choice(self._samples)
        if (
            one.context
            or other.context
            or one.frames[0].intent == other.frames[0].intent
            or self._is_free(one)
        ):
            return None
        text = f"{one.text} {self._random.choice(['and', 'and then'])} {other.text}"
        return replace(one, text=text, frames=one.frames + other.frames)

    def excluding(self, one):
        if not one.spans or not one.text[: one.spans[-1][0]].endswith(" with ") or len(one.spans) < 2:
            return None
        start, _, slot = one.spans[-1]
        text = (
            f"{one.text[: start - 5]}{self._random.choice(['without', 'with no', 'no'])} {one.text[start:]}"
        )
        kept = {name: value for name, value in one.frames[0].slots.items() if name != slot}
        return replace(one, text=text, frames=(Frame(one.frames[0].intent, kept),))

    def aside(self, one):
        return None if self._is_free(one) else _said(one, self._random.choice(ASIDES))

    def conditional(self, one):
        return None if self._is_free(one) else _void(one, self._random.choice(CONDITIONS).format(one.text))

    def question(self, one):
        return self._about_a_value(one, QUESTIONS)

    def story(self, one):
        return self._about_a_value(one, STORIES)

    def refusal(self, one):
        return None if one.context else self._about_a_value(one, REFUSALS)

    def bare(self, one):
        return None if one.context else self._about_a_value(one, ("{}",), articles=("",))

    def disowned(self, one):
        text = self._random.choice(DISOWNED).format(one.text)
        return None if self._is_free(one) or one.context else _void(one, text)

    def unknown_value(self, one):
        if not one.spans or self._is_free(one):
            return None
        start, end, _ = self._random.choice(one.spans)
        return _void(one, one.text[:start] + self._random.choice(STRANGERS) + one.text[end:])

    def unfinished(self, one):
        cut = one.text[: one.spans[-1][0]].strip() if one.spans else ""
        return _void(one, cut) if cut.endswith((" a", " an", " the", " to", " from")) else None

    def _about_a_value(self, one, templates, articles=("", "a ", "the ")):
        if not one.spans or self._is_free(one):
            return None
        start, end, _ = self._random.choice(one.spans)
        value = self._random.choice(articles) + one.text[start:end]
        return _void(one, re.sub("^no (a|the) ", "no ", self._random.choice(templates).format(value)))

    @staticmethod
    def _values(one):
        return [word for start, end, _ in one.spans for word in one.text[start:end].split()]

    @staticmethod
    def _values_survive(one, text):
        return all(one.text[start:end] in text for start, end, _ in one.spans)

    @staticmethod
    def _is_free(one):
        """Free text and spelling would swallow whatever is added."""
        return any(slot == "name" for _, _, slot in one.spans)


def _said(one: Utterance, template: str) -> Utterance:
    return replace(one, text=template.format(one.text))


def _void(one: Utterance, text: str) -> Utterance:
    return replace(one, text=text, frames=())


MEANT = ("hesitant", "polite", "reworded", "reordered", "corrected", "joined", "excluding")
NOT_MEANT = ("question", "story", "refusal", "disowned", "unknown_value", "unfinished", "bare", "conditional")
MIXTURE = (*["exact"] * 9, "polite", "reworded", "unknown_value", "aside", *MEANT, *NOT_MEANT)
