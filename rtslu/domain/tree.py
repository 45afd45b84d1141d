"""The grammar tree. Every file format is read into it, and every consumer starts from it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from rtslu.domain.language import Language
from rtslu.domain.language import Phrase as Phrase
from rtslu.errors import DomainError
from rtslu.frames import Context, Filler, Frame, Value, assemble, write_value


@dataclass(frozen=True)
class Words:
    words: Phrase = ()


@dataclass(frozen=True)
class Sequence:
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Choice:
    items: tuple[Node, ...]
    weights: tuple[float, ...] = ()  # Relative likelihoods; equal when absent.


@dataclass(frozen=True)
class AnyOrder:
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Repeat:
    """Its item, once or more."""

    item: Node


@dataclass(frozen=True)
class Slot:
    """One value of a list. It fills the slot `name`, or none if that is empty."""

    list_name: str
    name: str


Node = Words | Sequence | Choice | AnyOrder | Repeat | Slot
NOTHING = Words()


def optional(node: Node) -> Choice:
    return Choice((node, NOTHING))


@dataclass(frozen=True)
class Meaning:
    """What a list's phrase stands for."""

    value: Value
    ambiguous: bool = False
    context: Context = field(default_factory=dict)  # Joins the turn's context when a rule is checked.

    @property
    def written(self) -> str:
        return write_value(self.value)


@dataclass(frozen=True)
class ValueList:
    """Phrases and their meanings, the main way to say each value first."""

    meanings: Mapping[Phrase, Meaning]


@dataclass(frozen=True, eq=False)
class PatternList:
    """Phrases too many to list. `read` gives None for those with no meaning, such as February 30th.

    `read` is sent to worker processes, so it must be a module-level function or a partial of one.
    """

    pattern: Node
    read: Callable[[Phrase, datetime], Meaning | None]
    # Whether people pause inside a value, as they do in a telephone number.
    said_with_pauses: bool = False


@dataclass(frozen=True)
class FreeText:
    """Any words at all."""


SlotList = ValueList | PatternList | FreeText


MAX_INTENT_NAME = 200
INTENT_FILTER = "intent_filter"  # In a context, the only intents to listen for.


def is_topic_safe(name: str, longest: int = MAX_INTENT_NAME) -> bool:
    """Whether the name can be one level of an MQTT topic."""
    return 0 < len(name) <= longest and name.isprintable() and not set(name) & set("/+#")


@dataclass(frozen=True, eq=False)
class Rule:
    """Sentences that share an intent, fixed slots and a context."""

    intent: str
    sentences: tuple[Node, ...]
    slots: Mapping[str, Value] = field(default_factory=dict)
    requires_context: Context = field(default_factory=dict)
    excludes_context: Context = field(default_factory=dict)

    def allows(self, context: Context) -> bool:
        if isinstance(wanted := context.get(INTENT_FILTER), list) and self.intent not in wanted:
            return False
        required = (
            key in context and _matches(want, context[key]) for key, want in self.requires_context.items()
        )
        excluded = (
            key in context and _matches(want, context[key]) for key, want in self.excludes_context.items()
        )
        return all(required) and not any(excluded)

    def frames(self, fillers: Iterable[Filler], context: Context) -> list[Frame]:
        frames = assemble(self.intent, fillers)
        for frame in frames:
            for slot, value in self.fixed_slots(context).items():
                frame.slots.setdefault(slot, value)
        return frames

    def fixed_slots(self, context: Context) -> dict[str, Value]:
        """The slots that no word fills: constants, and context values marked `slot:`."""
        slots = dict(self.slots)
        for key, required in self.requires_context.items():
            if isinstance(required, Mapping) and required.get("slot") and key in context:
                value = context[key]
                name = key if required["slot"] is True else required["slot"]
                slots.setdefault(name, value.get("value") if isinstance(value, Mapping) else value)
        return slots


def _matches(wanted: Value, actual: Value) -> bool:
    """hassil's test, except that the context too may list several values."""
    wanted, actual = (side.get("value") if isinstance(side, Mapping) else side for side in (wanted, actual))
    if wanted is None:
        return True
    options, held = (side if isinstance(side, list) else [side] for side in (wanted, actual))
    return any(option in held for option in options)


@dataclass(frozen=True)
class IntentSettings:
    min_confidence: float | None = None
    min_silence_ms: int | None = None


@dataclass(frozen=True, eq=False)
class Domain:
    source: str  # The file, for messages.
    language: Language
    rules: tuple[Rule, ...] = ()
    lists: Mapping[str, SlotList] = field(default_factory=dict)  # The built-in ones in use included.
    skip_words: tuple[Phrase, ...] = ()
    pronounce: Mapping[str, str] = field(default_factory=dict)  # Lower-case word to respelling.
    urgent: frozenset[str] = frozenset()
    settings: Mapping[str, IntentSettings] = field(default_factory=dict)

    def require_speaker(self, languages: Collection[str], who: str) -> None:
        if self.language.code not in languages:
            raise DomainError(
                f"{self.source}: the language is `{self.language.code}`, which {who} does not speak. Install "
                "rtslu[whisper] and leave out --engine, or give --model-dir a CTC model of that language."
            )
