"""`rtslu check`: validate a domain and show sample sentences."""

import json
import sys
from typing import Annotated

from cyclopts import Parameter, validators

from rtslu.cli.options import DomainArgument
from rtslu.cli.output import print_line
from rtslu.cli.terminal import tell
from rtslu.corpus import to_line
from rtslu.domain.grammar import Grammar
from rtslu.domain.load import locate
from rtslu.domain.sample import sample_utterances
from rtslu.domain.tree import ValueList
from rtslu.errors import DomainError
from rtslu.frames import describe_frames
from rtslu.recognize.light.dictionary import LANGUAGES
from rtslu.recognize.light.pronounce import pronunciation_warnings
from rtslu.select.folder import grammar_of, read_folder


def check(
    domain: DomainArgument,
    /,
    *,
    samples: Annotated[
        int,
        Parameter(metavar="N", validator=validators.Number(gte=0, lte=100_000), help="Sentences to show."),
    ] = 10,
    seed: Annotated[int, Parameter(metavar="N", help="Another seed gives other sentences.")] = 0,
) -> None:
    """Validate a domain and show sample sentences.

    Unless the output is a terminal, the sentences are corpus lines.
    """
    grammar = grammar_of(domain)
    if locate(domain).is_dir():
        read_folder(locate(domain), grammar)
    if grammar.language.code in LANGUAGES and (warnings := pronunciation_warnings(grammar)):
        raise DomainError(warnings[0])
    summary = (
        _summary(grammar) if grammar.rules else "trained without a grammar, so it has no sample sentences"
    )
    tell(f"{domain} is valid: {summary}, in the language `{grammar.language.code}`.")
    for name, values in grammar.domain.lists.items():
        if isinstance(values, ValueList) and not values.meanings:
            tell(f"The list {{{name}}} is empty, so its sentences are not heard until it is set.")
    for sample in sample_utterances(grammar, samples, seed):
        context = f"  (context {json.dumps(sample.context)})" if sample.context else ""
        shown = f"{sample.text}{context}\n  {describe_frames(sample.frames or ())}"
        print_line(shown if sys.stdout.isatty() else to_line(sample))


def _summary(grammar: Grammar) -> str:
    counts = {
        "intent": len({rule.intent for rule in grammar.rules}),
        "template": sum(len(rule.sentences) for rule in grammar.rules),
        "list": len(grammar.domain.lists),
        "word": len(grammar.vocabulary),
    }
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
