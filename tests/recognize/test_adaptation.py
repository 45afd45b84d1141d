import struct
import subprocess
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtslu.domain.languages import language_of
from rtslu.recognize.light.adaptation import mllr, mllr_transform, reestimate
from rtslu.recognize.light.dictionary import model_folder
from rtslu.recognize.light.mixtures import shipped_mixtures, sphinx_file
from rtslu.recognize.light.pronounce import pronounce, say_words
from rtslu.recognize.light.statistics import Scorer, Spoken, cepstra_of
from rtslu.recognize.light.triphones import triphones
from rtslu.recognize.neural.acoustic import ModelCard
from rtslu.recognize.neural.adaptation import Transcribed, adapt, train_map
from rtslu.recognize.neural.ctc import Speller, log_softmax
from rtslu.recognize.neural.losses import TransducerLoss
from rtslu.recognize.neural.models import open_model
from scripts.speech import noise

ENGLISH = language_of("en")
SENTENCES = [
    f"{ask} a {size} {drink}"
    for ask, size, drink in product(
        ("can i get", "i would like"), ("small", "large"), ("latte", "mocha", "green tea")
    )
]
LEXICON = pronounce(" ".join(SENTENCES).split(), {})
SPHINXTRAIN = "/usr/lib/sphinxtrain"


@pytest.fixture(scope="module")
def clips(speak):
    return [noise.mix(speak(text), noise.pink(10), 12, seed) for seed, text in enumerate(SENTENCES)]


@pytest.fixture(scope="module")
def turns(clips):
    return [
        Spoken(cepstra_of(clip), say_words(text.split(), LEXICON))
        for clip, text in zip(clips, SENTENCES, strict=True)
    ]


def test_mllr_and_then_em_fit_unseen_turns_better(turns):
    shipped = shipped_mixtures()
    moved = mllr(shipped, Scorer(shipped).gather(turns[::2]))
    trained = reestimate(moved, Scorer(moved).gather(turns[::2]))
    fits = [sum(map(Scorer(model).per_frame, turns[1::2])) for model in (shipped, moved, trained)]
    assert fits == sorted(fits)


def write_for_sphinxtrain(folder, turns):
    table, weights = triphones(), shipped_mixtures().weights
    bases, senones = len(table.names), len(weights)
    rows = [
        f"{name} - - - {'filler' if name[0] == '+' or name == 'SIL' else 'n/a'} {at}"
        for at, name in enumerate(table.names)
    ]
    rows += [
        f"{table.names[phone]} {table.names[left]} {table.names[right]} {'ibes'[place]} n/a {phone}"
        for place, phone, left, right in table.contexts[bases:]
    ]
    counts = bases, len(rows) - bases, 4 * len(rows), senones, 3 * bases, bases
    names = "n_base", "n_tri", "n_state_map", "n_tied_state", "n_tied_ci_state", "n_tied_tmat"
    header = ["0.3", *(f"{count} {name}" for count, name in zip(counts, names, strict=True))]
    states = (f"{row} {' '.join(map(str, own))} N" for row, own in zip(rows, table.senones, strict=True))
    for name, lines in {
        "mdef": [*header, *states],
        "dict": [f"{word} {ways[0]}" for word, ways in LEXICON.items()],
        "ids": map(str, range(len(turns))),
        "said": [f"<s> {text} </s> ({at})" for at, text in enumerate(SENTENCES)],
    }.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    (folder / "weights").write_bytes(sphinx_file(weights, weights.shape))
    for at, turn in enumerate(turns):
        (folder / f"{at}.mfc").write_bytes(struct.pack("<i", turn.cepstra.size) + turn.cepstra.tobytes())


def test_mllr_and_the_likelihood_agree_with_sphinxtrain(turns, tmp_path):
    write_for_sphinxtrain(tmp_path, turns)
    shipped, model = model_folder() / "en-us", shipped_mixtures()
    gaussians = f"-meanfn {shipped}/means -varfn {shipped}/variances -accumdir . -varfloor 1e-4"
    counted, _ = (
        subprocess.run(
            f"{SPHINXTRAIN}/{command} {gaussians}".split(),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )
        for command in (
            f"bw -moddeffn mdef -mixwfn weights -tmatfn {shipped}/transition_matrices -ts2cbfn .ptm. "
            "-feat 1s_c_d_dd -svspec 0-12/13-25/26-38 -cmn none -agc none -dictfn dict "
            f"-fdictfn {shipped}/noisedict -ctlfn ids -lsnfn said -cepdir . -topn 128 -timing no",
            "mllr_solve -outmllrfn transform",
        )
    )
    numbers = np.array((tmp_path / "transform").read_text().split()[2:], float).reshape(3, -1)
    theirs = np.concatenate([numbers[:, 1:170].reshape(3, 13, 13), numbers[:, 170:183, None]], axis=2)
    statistics = Scorer(model, pauses=False).gather(turns)
    ours = mllr_transform(model, statistics, list(range(len(model.means))))
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs - np.eye(13, 14))
    per_frame = float(counted.stdout.partition("overall>")[2].split()[3])
    assert statistics.log_likelihood / statistics.frames == pytest.approx(per_frame, abs=0.1)


@given(st.integers(0, 10**6), st.sampled_from(["a", "aa", "ab", "a b"]))
def test_ctc_sums_over_every_alignment_and_spelling(seed, text):
    pieces = (" a", " ", "a", "b", "ab")
    log_probs = log_softmax(np.random.default_rng(seed).normal(size=(4, 6)).astype("f"))
    total = 0.0
    for path in product(range(6), repeat=4):
        spelt = "".join(
            pieces[one] for before, one in zip((5, *path), path, strict=False) if one not in (before, 5)
        )
        total += np.exp(log_probs[range(4), path].sum()) * (spelt.removeprefix(" ").removesuffix(" ") == text)
    assert Speller(pieces).spell(text).log_likelihood(log_probs) == pytest.approx(np.log(total), abs=1e-4)


def test_the_affine_map_fits_unseen_turns_better(clips):
    model = open_model(None)
    turns = [Transcribed(model.listen(clip), text) for clip, text in zip(clips, SENTENCES, strict=True)]
    arrays, loss = train_map(turns[::2], model.card, ENGLISH), TransducerLoss(model.card, ENGLISH)
    unseen = np.concatenate([frames for frames, text in turns[1::2] if loss.admit(frames, text)])
    assert loss(adapt(unseen, arrays))[0] < loss(unseen)[0]
    assert train_map([Transcribed(turns[0].frames, "something else altogether")], model.card, ENGLISH) is None


def test_the_affine_map_teaches_a_ctc_model_a_piece_that_it_confuses():
    random, card = np.random.default_rng(0), ModelCard("test", (" a", " b", " c"), 80, ("en",))

    def turn():
        logits = np.float32([[0, 0, 0, 6], [6, 0, 0, 0], [0, 0, 0, 6], [0, 5, 6, 0]])
        return Transcribed(log_softmax(logits + random.normal(0, 0.1, logits.shape).astype("f")), "a b")

    arrays = train_map([turn() for _ in range(100)], card, ENGLISH)
    assert adapt(turn().frames, arrays).argmax(axis=1).tolist() == [3, 0, 3, 1]
