import gzip
import json
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import get_args

import pytest

from rtslu.corpus import Utterance, group_indices, read_corpus, to_line
from rtslu.domain.languages import language_of
from rtslu.domain.load import load_grammar
from rtslu.domain.sample import sample_utterances
from rtslu.errors import CorpusError, ModelError
from rtslu.evaluate.metrics import calibration, concept_accuracy, concept_scores, word_error_rate
from rtslu.evaluate.turns import is_spoken
from rtslu.frames import Frame, describe_frames, meaning_of
from rtslu.select.interpreter import load_interpreter
from rtslu.train.allocation import Allocation
from rtslu.train.run import Plan, train_folder
from rtslu.understand.learned.models import LearnedModels

SLANG = ("hook me up with a {}", "sling us a {} champ", "i could murder a {}")


def write(path, utterances):
    path.write_text("".join(to_line(one) + "\n" for one in utterances))
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    random, drinks = Random(0), ("latte", "mocha", "tea", "cortado")
    slang = [
        Utterance(text=random.choice(SLANG).format(drink), frames=(Frame("orderDrink", {"drink": drink}),))
        for drink in random.choices(drinks, k=70)
    ]
    talk = [
        Utterance(text=f"{who} {what} {drink}", frames=())
        for who in ("he", "mum")
        for what in ("hates", "spilt my")
        for drink in drinks
    ]
    lines = [*slang, *talk, *sample_utterances(load_grammar("coffee"), 70)]
    random.shuffle(lines)
    return write(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", lines)


def test_a_folder_given_as_audio_is_an_error(tmp_path):
    with pytest.raises(CorpusError, match="no such file"):
        is_spoken(Utterance(text="a latte", audio=tmp_path))


def test_training_learns_what_the_grammar_lacks(run_rtslu, corpus, tmp_path, interpreter, wav):
    sentence = "sling us a macchiato champ"
    assert not interpreter("coffee").parse(sentence).frames
    done = run_rtslu("train", corpus, "--domain", "coffee", "--out", tmp_path / "model")
    assert "156 turns" in done.stderr
    trained = load_interpreter(tmp_path / "model")
    assert describe_frames(trained.parse(sentence).frames) == 'orderDrink drink="macchiato"'
    assert not any(trained.parse(text).frames for text in ("he hates mocha", "don't sling us a tea champ"))
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".json", ".yaml", ".arpa", ".npz"}
    heard = json.loads(
        run_rtslu("understand", tmp_path / "model", wav("hook me up with a cappuccino")).stdout
    )
    assert heard["frames"][0]["slots"] == {"drink": "cappuccino"}


@pytest.mark.parametrize("allocation", get_args(Allocation))
def test_every_allocation_accounts_for_the_turns(corpus, tmp_path, allocation):
    report = train_folder(corpus, "coffee", tmp_path, Plan(allocation=allocation))
    shares = report["module_turns"], report["selector_turns"]
    assert shares == (156, 156) if allocation in ("none", "out-of-fold") else sum(shares) in (156, 312)
    assert load_interpreter(tmp_path).parse("can I get a large latte").frames


def test_without_a_grammar_slots_take_new_values(run_rtslu, tmp_path, wav):
    random = Random(0)
    names = [
        f"{first} {last}"
        for first in ("Ann", "Bob", "Carla", "Dev", "Eve")
        for last in ("Smith", "Okafor", "Li", "Novak")
    ]
    cities = "Paris Rome Lagos Lima Oslo Delhi Cairo Quito Dublin Tokyo Perth Accra".split()  # noqa: SIM905
    lines = [
        Utterance(
            text=random.choice(["call {} now", "phone {}", "please ring {}"]).format(name),
            frames=(Frame("call", {"who": name}),),
        )
        for name in names * 2
    ]
    lines += [
        Utterance(
            text=random.choice(["weather in {}", "is it raining in {} today"]).format(city),
            frames=(Frame("weather", {"city": city}),),
        )
        for city in cities * 3
    ]
    random.shuffle(lines)
    train_folder(write(tmp_path / "corpus.jsonl", lines), None, tmp_path / "model", Plan(encoder="on"))
    trained = load_interpreter(tmp_path / "model")
    assert describe_frames(trained.parse("please ring Maria Lopez").frames) == 'call who="Maria Lopez"'
    assert not trained.parse("my cat sat on the mat").frames
    heard = json.loads(
        run_rtslu("understand", tmp_path / "model", wav("is it raining in Berlin today")).stdout
    )
    assert heard["frames"][0]["slots"] == {"city": "berlin"}


def test_audio_is_recognized_for_training_and_evaluation(run_rtslu, tmp_path, wav):
    samples = sample_utterances(load_grammar("starter"), 6)
    lines = [replace(one, audio=Path(wav(one.text).name), session=at) for at, one in enumerate(samples)]
    corpus = write(tmp_path / "corpus.jsonl", lines)
    assert train_folder(corpus, "starter", tmp_path / "model")["turns"] == 6
    figures = json.loads(run_rtslu("eval", tmp_path / "model", corpus).stdout)
    assert figures["exact"] > 0.8 and len(figures["modules"]) == 30 and figures["wer"] < 0.2


def test_a_failed_run_leaves_the_old_folder_whole(corpus, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    train_folder(corpus, "coffee", tmp_path, Plan(allocation="none"))
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.setattr(LearnedModels, "save", fail)
    with pytest.raises(ModelError, match="unchanged"):
        train_folder(corpus, "coffee", tmp_path, Plan(allocation="none"))
    assert sorted(tmp_path.rglob("*")) == before
    next(tmp_path.rglob("models.npz")).write_bytes(b"PK")
    with pytest.raises(ModelError, match="damaged"):
        load_interpreter(tmp_path)
    with pytest.raises(ModelError, match="not a trained folder"):
        train_folder(corpus, "coffee", corpus.parent)


def test_a_folder_of_format_1_still_opens():
    trained = load_interpreter(Path(__file__).with_name("format-1"))
    assert describe_frames(trained.parse("turn on the light").frames) == 'switchLight state="on"'


def test_the_report_has_its_plots_and_keeps_text_as_text(run_rtslu, corpus, tmp_path):
    odd = Utterance(text="<script>alert(1)</script>", frames=(Frame("orderDrink", {"drink": "<b>beer"}),))
    labelled = write(tmp_path / "corpus.jsonl", [odd, *read_corpus(corpus)])
    done = run_rtslu("eval", "coffee", labelled, "--html", tmp_path / "report.html")
    figures, page = json.loads(done.stdout), (tmp_path / "report.html").read_text()
    assert "corpus.jsonl:1" in done.stderr and "beer" in figures["label_problems"][0]
    assert figures["learning_curve"][-1]["exact"] > figures["learning_curve"][0]["exact"]
    assert figures["delta"]["CRF"] and figures["oracle"] >= figures["exact"]
    assert page.count('src="data:image/svg') == 3 and "<script" not in page and "<b>" not in page


def test_a_corpus_as_users_save_it(tmp_path):
    content = '\ufeff{"text": "a"}\r\n\r\n{"text": "b", "frames": []}\r\n'.encode()
    (tmp_path / "corpus.jsonl.gz").write_bytes(gzip.compress(content))
    assert [one.text for one in read_corpus(tmp_path / "corpus.jsonl.gz")] == ["a", "b"]
    (tmp_path / "corpus.jsonl").write_bytes(content + b'{"frames": [{"slots": {}}]}')
    with pytest.raises(CorpusError, match=r"corpus.jsonl:4.*intent"):
        list(read_corpus(tmp_path / "corpus.jsonl"))


def test_groups_divide_no_speaker_or_session():
    named = [Utterance(speaker=who, session=when) for who, when in ("a1", "b2", "a3", "c3")]
    assert group_indices(named) == [[0, 2, 3], [1]]
    assert [len(group) for group in group_indices([Utterance()] * 20)] == [17, 3]


def test_the_metrics_on_a_worked_example():
    truth = meaning_of([Frame("order", {"size": "large", "drink": "tea"})])
    answer = meaning_of([Frame("order", {"size": "small", "drink": "tea"}), Frame("pay")])
    assert concept_accuracy([(truth, answer)]) == pytest.approx(1 / 3, abs=1e-3)
    assert concept_scores([(truth, answer)])["f1"] == 0.4
    said = SimpleNamespace(language=language_of("en"), utterance=Utterance(text="go to room 2"))
    assert word_error_rate([(said, "go to the room two")]) == 0.25
    assert calibration([(0.95, True), (0.95, False), (0.1, False), (0.1, False)])["ece"] == 0.275
