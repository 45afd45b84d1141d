"""A hassil YAML file to a Domain."""

from functools import partial

from hassil.expression import INLINE_RANGE_PATTERN, ListReference

from rtslu.domain.formats.files import checked_code
from rtslu.domain.formats.hassil_lists import read_list, template_phrases
from rtslu.domain.formats.hassil_templates import TemplateReader
from rtslu.domain.formats.values import check_intent, number_range
from rtslu.domain.formats.yaml_item import Item, suggestion
from rtslu.domain.language import Language
from rtslu.domain.languages import DEFAULT, language_of
from rtslu.domain.tree import (
    Domain,
    IntentSettings,
    Rule,
    Slot,
    SlotList,
    ValueList,
)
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
# Home Assistant's own annotations, and its keywords for finding a sentence sooner.
_IGNORED_BLOCK_KEYS = (
    "response", "metadata", "settings", "required_keywords", "inferred_domain", "name_domains", "example"
)  # fmt: skip
_INTENT_SETTINGS = ("min_confidence", "min_silence_ms")

_Fields = dict[str, Item]


def read_hassil(root: Item) -> Domain:
    if not root.is_mapping:
        raise root.error("not a hassil domain, which has `language` and `intents`. `rtslu init` writes one.")
    fields = root.mapping(_FILE_KEYS)
    code = checked_code(fields["language"].text(), fields["language"]) if "language" in fields else DEFAULT
    language = language_of(code)
    intents = _section(fields, "intents")
    if not intents:
        raise root.error("the domain has no `intents`. `rtslu init` writes one to start from.")
    reader = _RuleReader(fields, language)
    rules = tuple(rule for name, item in intents.items() for rule in reader.intent(name, item))
    own = fields["rtslu"].mapping() if "rtslu" in fields else {}
    return Domain(
        root.source,
        language,
        rules,
        reader.lists,
        skip_words=tuple(
            phrase for item in _items(fields, "skip_words") for phrase in template_phrases(item, {}, language)
        ),
        pronounce=_respellings(_section(own, "pronounce"), language),
        urgent=frozenset(_known_intent(item.text(), item, intents) for item in _items(own, "urgent")),
        settings=_intent_settings(own, intents),
    )


class _RuleReader:
    def __init__(self, fields: _Fields, language: Language) -> None:
        self._language = language
        self._rules = _section(fields, "expansion_rules")
        self.lists: dict[str, SlotList] = {
            name: read_list(item, self._rules, language) for name, item in _section(fields, "lists").items()
        }
        if "responses" in fields:  # Home Assistant's own files leave these to each home.
            self.lists = {name: ValueList({}) for name in ("name", "area", "floor")} | self.lists
        self._shared = TemplateReader(self._rules, partial(self._slot, {}), language)

    def intent(self, name: str, item: Item) -> list[Rule]:
        check_intent(name, item)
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
            self.lists[renamed[name]] = read_list(item, rules, self._language)
        return TemplateReader(rules, partial(self._slot, renamed), self._language)

    def _slot(self, renamed: dict[str, str], reference: ListReference, item: Item) -> Slot:
        name = renamed.get(reference.list_name.strip(), reference.list_name.strip())
        if name not in self.lists:
            if bounds := INLINE_RANGE_PATTERN.match(name):
                self.lists[name] = number_range(
                    item, self._language, *(int(bound or 1) for bound in bounds.groups())
                )
            elif name in self._language.lists:
                self.lists[name] = self._language.lists[name]
            elif name in language_of(DEFAULT).lists:
                raise item.error(
                    f"the list {{{name}}} is not built in for `{self._language.code}`. Add it under `lists`."
                )
            else:
                hint = suggestion(name, [*self.lists, *self._language.lists]) or " Add it under `lists`."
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


def _respellings(entries: _Fields, language: Language) -> dict[str, str]:
    respellings = {}
    for written, item in entries.items():
        tokens = language.tokenize(written)
        said = language.spoken(item.text())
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
