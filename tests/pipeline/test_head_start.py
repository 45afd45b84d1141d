"""When a live turn does without the neural engine's head start."""

import asyncio
from types import SimpleNamespace

import pytest

import rtslu
from rtslu.frames import Situation
from rtslu.pipeline.events import Partial
from rtslu.pipeline.inquiry import ANTICIPATED_FRAMES, Inquiry
from rtslu.pipeline.session import Session
from rtslu.pipeline.supervisor import Take
from rtslu.pipeline.turns import Turn
from rtslu.recognize.repeats import may_hide_a_repeat


@pytest.mark.parametrize("text", ["call room four", "four one please", "spell it b c then", "a a latte"])
def test_digits_letters_and_doubled_words_may_hide_a_repeat(text):
    assert may_hide_a_repeat(text)


@pytest.mark.parametrize("text", ["two lattes", "call someone", "a an", "<unk> <unk> latte", ""])
def test_other_words_hide_none(text):
    assert not may_hide_a_repeat(text)


def test_no_head_start_is_taken_while_the_words_so_far_end_in_a_digit():
    worker = SimpleNamespace(spec=SimpleNamespace(anticipates=True))
    session = SimpleNamespace(loaded=SimpleNamespace(spotter=None), engines=SimpleNamespace(workers=[worker]))
    turn, steps = Turn(0, 0, frames=[None] * ANTICIPATED_FRAMES), []
    inquiry = Inquiry(session, turn, Situation(), lambda step: steps.append(step.close()), lambda: None)
    for words, count in (("get an eight", 0), ("get an eight ounce", 1)):
        inquiry.partial = Partial(inquiry.id, (), words)
        inquiry.anticipate()
        assert len(steps) == count


def test_the_head_start_is_dropped_if_the_words_so_far_end_in_a_digit(speak):
    audio = speak("can I get a large coffee with soy milk")

    async def hearings():
        session = Session("coffee", rtslu.Options(engine="neural"))
        await session.start()
        try:
            heard = [await session.engines.workers[-1].recognize(Take({}, [audio]))]
            for words in ("get a large coffee", "get number four"):
                turn = Turn(0, len(audio), frames=[audio])
                inquiry = Inquiry(session, turn, Situation(), asyncio.create_task, lambda: None)
                await session.engines.workers[-1].anticipate(inquiry._take)
                inquiry.partial = Partial(inquiry.id, (), words)
                inquiry.ask(None)
                await inquiry.asking
                heard.append(list(inquiry.opinion.recognitions))
            return heard
        finally:
            await session.engines.close()

    whole, with_head_start, without = asyncio.run(hearings())
    assert with_head_start != whole == without
