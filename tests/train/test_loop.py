"""Select, adapt, and learn from the recognizer's mistakes."""

import json
import os
import signal
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st

from rtslu.corpus import Utterance, read_corpus, to_line
from rtslu.domain.formats.hassil_lists import read_values
from rtslu.evaluate import hearing
from rtslu.evaluate.decoding import Decoder
from rtslu.frames import Frame, Situation, describe_frames
from rtslu.hypotheses import Recognition
from rtslu.pipeline.options import Options
from rtslu.select.interpreter import load_interpreter
from rtslu.select.selector import default_selector
from rtslu.train import run, selection
from rtslu.train.bands import pick
from rtslu.train.run import Plan, train_folder
from rtslu.train.trials import Mark, Trial
from scripts.speech import noise, voices

ORDERS = list(product(("small", "medium", "large"), ("latte", "mocha", "cappuccino", "espresso")))


def write(path, utterances):
    path.write_text("".join(to_line(one) + "\n" for one in utterances))
    return path


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("spoken"), []
    for at, (size, drink) in enumerate(ORDERS * 2):
        text = f"can i get a {size} {drink}"
        voices.write_audio(folder / f"{at}.wav", noise.mix(voices.speak(text), noise.motor(20), 11, at))
        frames = (Frame("orderDrink", {"size": size, "drink": drink}),)
        lines.append(Utterance(id=at, session=at // 12, audio=Path(f"{at}.wav"), text=text, frames=frames))
    return write(folder / "corpus.jsonl", lines)


def test_adaptation_helps_and_says_so(run_rtslu, spoken, tmp_path):
    lines = list(read_corpus(spoken))
    unlabelled = [replace(one, id=None, session=None, text=None, frames=None) for one in lines[:2]]
    corpus = write(tmp_path / "corpus.jsonl", [*lines, *unlabelled])
    done = run_rtslu("train", corpus, "--domain", "coffee", "--out", tmp_path / "model", "--engine", "light")
    assert "Kept the light engine, by MLLR" in done.stderr and "->" in done.stderr
    assert sorted(path.name[:6] for path in (tmp_path / "model").iterdir()) == ["manife", "parts-"]
    held = write(tmp_path / "held.jsonl", lines[:12])
    before, after = (
        json.loads(run_rtslu("eval", domain, held, "--engine", "light").stdout)
        for domain in ("coffee", tmp_path / "model")
    )
    assert after["wer"] < before["wer"]
    assert load_interpreter(tmp_path / "model").selector.weights("light") == default_selector().weights(
        "light"
    )


def test_an_interrupted_run_does_not_listen_again(spoken, tmp_path, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    corpus = write(tmp_path / "corpus.jsonl", list(read_corpus(spoken))[10:14])
    plan = Plan(options=Options(engine="neural"))
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(run, "train_allocated", fail)
        train_folder(corpus, "coffee", tmp_path / "model", plan)
    monkeypatch.setattr(hearing, "_model", fail)
    assert train_folder(corpus, "coffee", tmp_path / "model", plan)["is_adaptable"]


def test_a_habitual_mishearing_is_learned_until_its_value_is_retired(tmp_path, interpreter):
    lines = [
        Utterance(
            text=f"{ask} a {size} {drink}",
            nbest={"other": ((f"{ask} a {size} {drink.replace('mocha', 'mark her')}", 0.0),)},
            frames=(Frame("orderDrink", {"size": size, "drink": drink}),),
        )
        for ask, (size, drink) in product(("can i get", "i want", "give me", "i'd like") * 3, ORDERS)
    ]
    train_folder(write(tmp_path / "corpus.jsonl", lines), "coffee", tmp_path / "model")
    trained, heard = (
        load_interpreter(tmp_path / "model"),
        [Recognition.from_scores("other", [("can i have a small mark her", 0)])],
    )
    assert not interpreter("coffee").decide(heard, Situation()).frames
    assert (
        describe_frames(trained.decide(heard, Situation()).frames) == 'orderDrink size="small" drink="mocha"'
    )
    values = read_values(["latte"], "test", trained.grammar.language)
    retired = trained.with_list("drink", values).with_list("drinks", values)
    assert "mocha" not in describe_frames(retired.decide(heard, Situation(), 0.0).frames)


def test_a_part_that_adds_false_accepts_is_not_kept():
    order = ((("order", "", ""),),)
    before = [*[Mark(order, ())] * 30, *[Mark((), ())] * 10]
    assert Trial("", before, [*[Mark(order, order)] * 30, *[Mark((), ())] * 10]).is_better
    assert not Trial("", before, [*[Mark(order, order)] * 30, *[Mark((), order)] * 10]).is_better
    assert not Trial("", before, [*[Mark(order, ())] * 30, *[Mark((), order)] * 10]).is_no_worse


@given(st.integers(0, 500), st.integers(0, 600))
def test_the_band_widens_with_the_budget_and_takes_outliers_last(total, count):
    band = pick(range(total), count)
    assert len(band) == min(count, total) and set(band) <= set(pick(range(total), count + 2))
    assert not band or band[0] >= min(total // 20, total - len(band))


@pytest.mark.parametrize("method", ["likelihood", "confidence", "disagreement", "random"])
def test_select_leaves_out_noise_labels_and_bad_files(run_rtslu, spoken, tmp_path, wav, method):
    labelled, *lines = list(read_corpus(spoken))[:5]
    others = [Utterance(id="noise", audio=wav(noise.pink(2))), Utterance(id="gone", audio=Path("gone.wav"))]
    corpus = write(
        tmp_path / "corpus.jsonl",
        [labelled, *others, *(Utterance(id=one.id, audio=one.audio) for one in lines)],
    )
    done = run_rtslu(
        "select",
        "coffee",
        corpus,
        "--count",
        9,
        "--method",
        method,
        "--engine",
        "light" if method == "likelihood" else "both",
    )
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [1, 2, 3, 4]
    assert "corpus.jsonl:3" in done.stderr and not done.returncode


def test_select_prints_the_lines_it_chose_while_the_corpus_is_pruned(tmp_path, interpreter, monkeypatch):
    lines = [Utterance(id=at, nbest={"other": (("can i get a latte", 0.0),)}) for at in range(1, 9)]
    corpus, opened = write(tmp_path / "corpus.jsonl", lines), []

    def prune_then_open(path, *arguments, **options):
        opened.append(path)
        write(tmp_path / "pruned.jsonl", lines[len(opened) :]).replace(corpus)
        return path.open(*arguments, **options)

    monkeypatch.setattr("rtslu.corpus.open", prune_then_open, raising=False)
    # Ties go by chance, so the choice is fixed here.
    monkeypatch.setattr(selection, "choose", lambda scores, *_: [len(scores) - 2])
    chosen = selection.select_lines(interpreter("coffee"), corpus, 1, Decoder())
    assert [json.loads(line)["id"] for line in chosen] == [7]
    assert len(opened) == 3


def test_a_decoder_connects_to_its_cluster_once():
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with closing(Decoder(cluster=cluster.scheduler_address)) as decoder:
            for _ in range(3):
                assert list(decoder.map(abs, [(-1,), (-2,)])) == [1, 2]
        events = [event["action"] for _, event in cluster.scheduler.get_events("all")]
    assert events.count("add-client") == 1


def test_a_cluster_that_loses_a_worker_matches_this_machine(spoken, interpreter):
    setup, lines = interpreter("coffee").setup, list(read_corpus(spoken)) * 2
    local = [heard for _, heard in Decoder().hear(setup, lines[:24], ("neural",))] * 2
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        closing(Decoder(cluster=cluster.scheduler_address)) as decoder,
    ):
        results = decoder.hear(setup, lines, ("neural",))
        first = next(results)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert [heard for _, heard in (first, *results)] == local
