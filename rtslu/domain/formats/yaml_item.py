"""YAML nodes that know their place in the file, so that every error can name it."""

import json
import math
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

import yaml

from rtslu.domain.formats.files import Place, place_in
from rtslu.errors import DomainError
from rtslu.frames import Value

MAX_DEPTH = 40
MAX_VALUE_NODES = 300
_NULL = "tag:yaml.org,2002:null"
# JSON writes an emoji as two escapes, which YAML refuses. An escaped backslash begins neither.
_PAIRED_ESCAPES = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_QUOTE_HINT = "Put quotes around text that starts with [ or { or holds a colon."


def suggestion(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, 1)
    return f" Did you mean `{close[0]}`?" if close else ""


@dataclass(frozen=True)
class Item:
    node: yaml.Node
    source: str

    @classmethod
    def parse(cls, text: str, source: str) -> Item:
        if source.lower().endswith(".json"):
            text = _PAIRED_ESCAPES.sub(
                lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text
            )
        try:
            _refuse_deep_nesting(text, source)
            node = yaml.compose(text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            place = f"{source}:{mark.line + 1}:{mark.column + 1}" if mark else source
            began = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
            raise DomainError(
                f"{place}: not valid YAML: {error.problem}{began}. Indent evenly, with spaces. {_QUOTE_HINT}"
            ) from None
        except yaml.reader.ReaderError as error:
            before = text.encode()[: error.position].decode(errors="ignore")  # libyaml counts bytes.
            at = place_in(Place(source, 1), before, len(before))
            raise at.error("the file holds control characters. Save it as UTF-8 text.") from None
        if node is None:
            raise DomainError(f"{source}: the file is empty. `rtslu init` writes a domain to start from.")
        return cls(node, source)

    @classmethod
    def of_json(cls, value: Value, source: str) -> Item:
        representer = yaml.representer.SafeRepresenter(default_flow_style=False)
        try:
            return cls(representer.represent_data(value), source)
        except RecursionError:
            raise DomainError(f"{source}: nested too deeply. Send a flat list of values.") from None

    @property
    def place(self) -> str:
        mark = self.node.start_mark
        return f"{self.source}:{mark.line + 1}:{mark.column + 1}" if mark else self.source

    def error(self, message: str) -> DomainError:
        return DomainError(f"{self.place}: {message}")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_empty(self) -> bool:
        return self.node.tag == _NULL

    def mapping(self, allowed: Collection[str] | None = None) -> dict[str, Item]:
        if self.is_empty:
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            keys = f" ({', '.join(allowed)})" if allowed else ""
            raise self.error(f"expected `key: value` lines here{keys}. Check the indentation.")
        merged: dict[str, Item] = {}
        own: dict[str, Item] = {}
        for key_node, value_node in self.node.value:
            key, value = Item(key_node, self.source), Item(value_node, self.source)
            name = key.text()
            if name == "<<":
                for base in reversed(value.sequence()):
                    merged |= base.mapping(allowed)
            elif name in own:
                raise key.error(f"`{name}` is given twice. Merge the two, or rename one.")
            elif allowed is not None and name not in allowed:
                hint = suggestion(name, allowed) or f" The keys here are: {', '.join(allowed)}."
                raise key.error(f"unknown key `{name}`.{hint}")
            else:
                own[name] = value
        return merged | own

    def sequence(self) -> list[Item]:
        """The items of a list. One item may stand for a list of one."""
        if isinstance(self.node, yaml.SequenceNode):
            return [Item(node, self.source) for node in self.node.value]
        return [] if self.is_empty else [self]

    def text(self) -> str:
        """A scalar as it was typed, so that no, on and 007 stay words."""
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(f"expected text here. {_QUOTE_HINT}")
        return str(self.node.value)

    def value(self) -> Value:
        return self._value(iter(range(MAX_VALUE_NODES)))

    def _value(self, allowance: Iterator[int]) -> Value:
        # Aliases can make a short file stand for a huge value.
        if next(allowance, None) is None:
            raise self.error(f"a value has over {MAX_VALUE_NODES} parts. Use a short name for it.")
        if self.is_mapping:
            return {key: item._value(allowance) for key, item in self.mapping().items()}
        if isinstance(self.node, yaml.SequenceNode):
            return [item._value(allowance) for item in self.sequence()]
        if self.is_empty:
            return None
        # Only what JSON would also take for a number or a truth value is one: not no, 007 or 12:30.
        if not self.node.tag.endswith(":str"):
            with suppress(ValueError):
                value = json.loads(self.text().lower())
                if math.isfinite(value):
                    return value
        return self.text()

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        with suppress(ValueError):
            if math.isfinite(number := float(self.text())) and low <= number <= high:
                return number
        bounds = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        raise self.error(f"expected a number{bounds}, not `{self.text()}`.")

    def integer(self, low: float = -math.inf, high: float = math.inf) -> int:
        if not (number := self.number(low, high)).is_integer():
            raise self.error(f"expected a whole number, not `{self.text()}`.")
        return int(number)

    def flag(self) -> bool:
        truth = yaml.constructor.SafeConstructor.bool_values.get(self.text().lower())
        if truth is None:
            raise self.error(f"expected true or false, not `{self.text()}`.")
        return bool(truth)


def _refuse_deep_nesting(text: str, source: str) -> None:
    # libyaml's composer recurses in C, where too deep a file would end the process.
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH and event.start_mark:
            at = Place(source, event.start_mark.line + 1, event.start_mark.column + 1)
            raise at.error(f"nested over {MAX_DEPTH} deep. Flatten it.")
