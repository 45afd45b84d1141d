"""A hassil YAML file to a Domain."""

import re
from functools import partial

from hassil.expression import INLINE_RANGE_PATTERN, ListReference

from rtslu.domain.english.lists import BUILTIN_LISTS
from rtslu.domain.hassil_lists import number_range, read_list, template_phrases
from rtslu.domain.hassil_templates import TemplateReader
from rtslu.domain.spoken import tokenize
from rtslu.domain.tree import MAX_INTENT_NAME, Domain, IntentSettings, Rule, Slot, SlotList, is_topic_safe
from rtslu.domain.yaml_item import Item, suggestion
from rtslu.frames import Value

_FILE_KEYS = (
    "language",
    "intents",
    "lists",
    "expansion_rules",
    "skip_words",
    "rtslu",
    "settings",
    "responses",
)
_BLOCK_KEYS = ("sentences", "slots", "requires_context", "excludes_context", "lists", "expansion_rules")
# Home Assistant's own annotations, which do not change what a sentence means.
_IGNORED_BLOCK_KEYS = (
    "response", "metadata", "settings", "required_keywords", "inferred_domain", "name_domains", "example"
)  # fmt: skip
_INTENT_SETTINGS = ("min_confidence", "min_silence_ms")

_Fields = dict[str, Item]


def read_hassil(text: str, source: str) -> Domain:
    root = Item.parse(text, source)
    if not root.is_mapping:
        raise root.error("not a hassil domain, which has `language` and `intents`. `rtslu init` writes one.")
    fields = root.mapping(_FILE_KEYS)
    language = fields["language"].text() if "language" in fields else "en"
    if re.split("[-_]", language.lower())[0] != "en":
        raise fields["language"].error(
            f"no engine speaks `{language}`. rtslu speaks English: `language: en`."
        )
    intents = _section(fields, "intents")
    if not intents:
        raise root.error("the domain has no `intents`. `rtslu init` writes one to start from.")
    reader = _RuleReader(fields)
    rules = tuple(rule for name, item in intents.items() for rule in reader.intent(name, item))
    own = fields["rtslu"].mapping() if "rtslu" in fields else {}
    return Domain(
        source,
        language,
        rules,
        reader.lists,
        skip_words=tuple(
            phrase for item in _items(fields, "skip_words") for phrase in template_phrases(item, {})
        ),
        pronounce=_respellings(_section(own, "pronounce")),
        urgent=frozenset(_known_intent(item.text(), item, intents) for item in _items(own, "urgent")),
        settings=_intent_settings(own, intents),
    )


class _RuleReader:
    def __init__(self, fields: _Fields) -> None:
        self._rules = _section(fields, "expansion_rules")
        self.lists: dict[str, SlotList] = {
            name: read_list(item, self._rules) for name, item in _section(fields, "lists").items()
        }
        self._shared = TemplateReader(self._rules, partial(self._slot, {}))

    def intent(self, name: str, item: Item) -> list[Rule]:
        if not is_topic_safe(name):
            raise item.error(
                f"the intent name {name[:MAX_INTENT_NAME]!r} cannot be part of an MQTT topic. "
                f"Use up to {MAX_INTENT_NAME} printable characters, without /, + or #."
            )
        blocks = _items(item.mapping(("data",)), "data")
        if not blocks:
            raise item.error(
                f"the intent `{name}` has no sentences. Add `data:` with `- sentences:` under it."
            )
        return [self._block(name, block) for block in blocks]

    def _block(self, intent: str, block: Item) -> Rule:
        fields = block.mapping(_BLOCK_KEYS + _IGNORED_BLOCK_KEYS)
        sentences = _items(fields, "sentences")
        if not sentences:
            raise block.error(f"this block of `{intent}` has no `sentences`. Add some, or remove it.")
        reader = self._reader(fields)
        return Rule(
            intent,
            tuple(reader.read(sentence) for sentence in sentences),
            _values(fields, "slots"),
            _values(fields, "requires_context"),
            _values(fields, "excludes_context"),
        )

    def _reader(self, fields: _Fields) -> TemplateReader:
        own_rules, own_lists = _section(fields, "expansion_rules"), _section(fields, "lists")
        if not own_rules and not own_lists:
            return self._shared
        rules = self._rules | own_rules
        renamed = {}
        for name, item in own_lists.items():
            renamed[name] = f"{name}@{len(self.lists)}"  # Other blocks may use the same name.
            self.lists[renamed[name]] = read_list(item, rules)
        return TemplateReader(rules, partial(self._slot, renamed))

    def _slot(self, renamed: dict[str, str], reference: ListReference, item: Item) -> Slot:
        name = renamed.get(reference.list_name.strip(), reference.list_name.strip())
        if name not in self.lists:
            if bounds := INLINE_RANGE_PATTERN.match(name):
                self.lists[name] = number_range(item, *(int(bound or 1) for bound in bounds.groups()))
            elif name in BUILTIN_LISTS:
                self.lists[name] = BUILTIN_LISTS[name]
            else:
                hint = suggestion(name, [*self.lists, *BUILTIN_LISTS]) or " Add it under `lists`."
                raise item.error(f"the list {{{name}}} is not defined.{hint}")
        return Slot(name, "" if reference.is_capture else reference.slot_name.strip())


def _section(fields: _Fields, key: str) -> _Fields:
    return fields[key].mapping() if key in fields else {}


def _items(fields: _Fields, key: str) -> list[Item]:
    return fields[key].sequence() if key in fields else []


def _values(fields: _Fields, key: str) -> dict[str, Value]:
    return {name: item.value() for name, item in _section(fields, key).items()}


def _known_intent(name: str, item: Item, intents: _Fields) -> str:
    if name not in intents:
        raise item.error(
            f"there is no intent `{name}`.{suggestion(name, intents) or ' Name one of `intents`.'}"
        )
    return name


def _respellings(entries: _Fields) -> dict[str, str]:
    respellings = {}
    for written, item in entries.items():
        tokens = tokenize(written)
        said = [word for token in tokenize(item.text()) for word in token.readings[0]]
        if len(tokens) != 1 or not said:
            raise item.error(
                f"`pronounce` takes one word and its respelling, as in `Siobhan: shiv awn`. "
                f'For "{written}", give each word its own line, or use `in` and `out` in the list.'
            )
        respellings[tokens[0].word] = " ".join(said)
    return respellings


def _intent_settings(own: _Fields, intents: _Fields) -> dict[str, IntentSettings]:
    """Takes `intents: {stop: {min_confidence: 0.3}}` and `min_confidence: {stop: 0.3}` alike."""
    found = {name: item.mapping(_INTENT_SETTINGS) for name, item in _section(own, "intents").items()}
    for key, item in own.items():
        if key in _INTENT_SETTINGS:
            for name, setting in item.mapping().items():
                found.setdefault(name, {})[key] = setting
        elif key not in ("pronounce", "urgent", "intents"):
            known = ("pronounce", "urgent", "intents", *_INTENT_SETTINGS)
            hint = suggestion(key, known) or " An intent's settings go under `intents`."
            raise item.error(f"unknown key `{key}` under `rtslu`.{hint}")
    return {
        _known_intent(name, next(iter(fields.values())), intents): IntentSettings(
            fields["min_confidence"].number(0, 1) if "min_confidence" in fields else None,
            fields["min_silence_ms"].integer(0, 10_000) if "min_silence_ms" in fields else None,
        )
        for name, fields in found.items()
        if fields
    }
