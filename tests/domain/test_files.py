import math
from random import Random

import pytest
import yaml
from hassil import Intents, recognize

from rtslu.corpus import Utterance
from rtslu.domain.load import grammar_from_text, load_grammar
from rtslu.domain.ngram import BEGIN, Trigram, estimate_trigram
from rtslu.domain.progress import Progress, progress
from rtslu.domain.sample import sample_utterances
from rtslu.errors import DomainError
from rtslu.storage import GRAMMARS


def domain(sentence, more=""):
    return f'language: en\nintents:\n  go:\n    data:\n      - sentences: ["{sentence}"]\n{more}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("- a", "not a hassil domain"),
        ("intents: [\n", r"my.yaml:\d"),
        (domain("go {plac}", "lists: {place: {values: [a]}}"), "my.yaml:5.*{plac}.*place"),
        (domain("<to>"), "<to> is not defined"),
        (domain("<a>", "expansion_rules: {a: x <b>, b: y <a>}"), "refers to itself"),
        (domain("go (home"), "never closed"),
        (domain("(" + ";".join(f"w{letter}" for letter in "abcdefghijklmnopqrstuvwx") + ")"), "too large"),
        (domain("go").replace("  go:", "  a/b:"), "MQTT topic"),
        (domain("go", "rtslu: {urgent: [stop]}"), "no intent `stop`"),
        (domain("go", "rtslu: {urgnt: [go]}"), "urgent"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(DomainError, match=message):
        grammar_from_text(text, "my.yaml")


def test_hassil_reads_the_sampled_sentences_alike():
    reference = Intents.from_dict(yaml.safe_load((GRAMMARS / "coffee.yaml").read_text()))
    for sample in sample_utterances(load_grammar("coffee"), 200):
        found = recognize(sample.text, reference, intent_context=sample.context)
        slots = {name: entity.value for name, entity in found.entities.items()}
        assert (found.intent.name, slots) == (sample.frames[0].intent, sample.frames[0].slots)


@pytest.mark.parametrize(
    ("text", "stage"),
    [
        ("can i get a", Progress.UNFINISHED),
        ("can i get a latte", Progress.OPEN),
        ("show me the menu", Progress.CLOSED),
        ("nice weather", Progress.OUTSIDE),
    ],
)
def test_progress(text, stage):
    assert progress(load_grammar("coffee"), text) == stage


@pytest.fixture(scope="module")
def trigram():
    return estimate_trigram(load_grammar("coffee"), [Utterance(text="a nice big latte for my friend")] * 5)


def test_every_context_of_the_trigram_sums_to_one(trigram):
    for history in [(), ("never", "seen"), *trigram.backoffs]:
        total = sum(math.exp(trigram.log_prob(history, token)) for token in trigram.vocabulary - {BEGIN})
        assert total == pytest.approx(1)
    assert Trigram.from_arpa(trigram.to_arpa()).log_probs == pytest.approx(trigram.log_probs, abs=1e-5)


def test_kenlm_agrees_with_the_trigram(trigram, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    (tmp_path / "model.arpa").write_text(trigram.to_arpa())
    model, random = kenlm.Model(str(tmp_path / "model.arpa")), Random(0)
    pool = [*sorted(token for token in trigram.vocabulary if token[0] != "<"), "unheard"]
    for words in (["can", "i", "get", "a", "{drink}"], *(random.choices(pool, k=5) for _ in range(100))):
        tokens = (BEGIN, *words, "</s>")
        ours = sum(trigram.log_prob(tokens[:at], tokens[at]) for at in range(1, len(tokens)))
        assert model.score(" ".join(words)) * math.log(10) == pytest.approx(ours, abs=1e-3)
