"""Recordings in a batch: their order, the skim, and numbers."""

import pytest

import rtslu
from rtslu.frames import describe_frames, meaning_of
from rtslu.pipeline.supervisor import Supervisor
from scripts.speech import noise, voices

ORDER = "can I get a large latte with soy milk please"


@pytest.fixture
def skims(monkeypatch):
    """Whether each question to the neural engine was for a skim."""
    asked, recognize = [], Supervisor.recognize

    def noted(worker, take, quick=False):
        if worker.spec.name == "neural":
            asked.append(take.is_skimmed)
        return recognize(worker, take, quick)

    monkeypatch.setattr(Supervisor, "recognize", noted)
    return asked


def test_only_a_clear_sentence_is_skimmed_and_only_a_command_stands(speak, skims):
    noisy = noise.mix(speak(ORDER), noise.pink(5), 12)
    clips = [
        speak(ORDER),
        speak("a coffee"),
        noisy,
        speak("the roof has been leaking since the storm last winter"),
    ]
    results = list(rtslu.understand_files("coffee", clips))
    assert skims.count(True) == 2
    assert describe_frames(results[0].frames) == describe_frames(results[2].frames) != ""
    assert results[3].status == "rejected"


def test_a_domain_with_digits_or_free_text_is_never_skimmed(speak, skims):
    list(rtslu.understand_files("car-rental", [speak("I would like to rent a small car please")]))
    assert skims and not any(skims)


def test_a_result_is_the_same_alone_explained_and_in_a_batch_with_its_place_kept(speak):
    doubtful = noise.mix(speak(ORDER), noise.babble(10), 2)
    clips = [doubtful, *[speak(ORDER), voices.silence(1), speak("a coffee")] * 4]
    results = list(rtslu.understand_files("coffee", clips))
    assert [bool(one.frames) for one in results[1:]] == [True, False, True] * 4
    [alone] = rtslu.understand_files("coffee", clips[1:2], rtslu.Options(explain=True))
    assert alone.explanation and alone.confidence == pytest.approx(results[1].confidence, abs=0.001)
    assert meaning_of(alone.frames) == meaning_of(results[1].frames)


def test_a_number_that_the_domain_lacks_is_not_taken_for_one_that_it_has():
    def accepted(number):
        speech = (
            voices.speak(f"can I get {number} large lattes", one, pad=0.5) for one in voices.PIPER_VOICES
        )
        clips = [noise.mix(audio, noise.pink(5), level) for audio in speech for level in (12, 20, 40)]
        return [bool(one.frames) for one in rtslu.understand_files("coffee", clips)]

    assert all(accepted("five")) and not any(accepted("fifty"))
