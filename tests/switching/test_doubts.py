"""What a detector's errors put into a path, and must not put into the rules."""

from dataclasses import replace

import numpy as np
import pytest
from switching.made_logs import episodes_of, evidence_of, walk, ways

from ethomata.learning.switching import learn_switching
from ethomata.learning.switching.history import History, Setting
from ethomata.learning.switching.lapses import without_lapses
from ethomata.learning.switching.questions import Question
from ethomata.learning.switching.simplifying import simplified
from ethomata.learning.switching.written import written_draft
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.study.schema import Study

ROWS = np.arange(12_000)
DRAWS, GLARE, LUCK = np.random.default_rng(0).random((3, len(ROWS)))
CYCLE = np.array(walk(len(ROWS), 0, lambda state, age, row: (state + (DRAWS[row] < 0.01)) % 3))
ABC, LABELLED = np.array(list("abc")), ROWS < 1000


def with_detours(frames):
    seen = CYCLE.copy()
    for row in range(1000, len(ROWS) - 60, 97):
        if (CYCLE[row - 9 : row + frames + 6] == 0).all():
            seen[row : row + frames] = 2
    return seen


def history_of(episodes, path):
    return History(Setting(episodes, {}, ROWS > 0), path, len(episodes.label_names))


@pytest.mark.parametrize(
    "seen",
    [with_detours(3), np.where((CYCLE == 1) & (np.roll(CYCLE, 2) == 0) & ~LABELLED, 2, CYCLE)],
    ids=["within a bout", "at its start"],
)
def test_brief_lapses_of_a_detector_make_no_rule(seen):
    episodes, evidence = episodes_of(ABC[CYCLE], labelled=LABELLED), evidence_of(ABC[seen], ABC, 6.0)
    found = FoundActions(tuple("abc"), None, Evidence(evidence, evidence))
    switching = learn_switching(episodes, found, Study(), np.random.default_rng(0))
    assert ways(switching) == {("a", "b", None), ("b", "c", None), ("c", "a", None)}


@pytest.mark.parametrize("real", [False, True])
def test_a_long_detour_stands_only_if_the_motors_show_it(real):
    seen = with_detours(40)
    motor = np.where((seen == CYCLE)[:, None] | real, evidence_of(ABC[seen], ABC, 3.0), 0)
    history = history_of(episodes_of(ABC[CYCLE], labelled=LABELLED), seen)
    cleaned = without_lapses(written_draft(Study(), tuple("abc")), history, motor, LABELLED)
    assert (seen != CYCLE).any()
    assert np.array_equal(cleaned.path, seen if real else CYCLE)


@pytest.mark.parametrize("real", [False, True])
def test_a_sense_that_only_tells_when_a_switch_shows_is_no_part_of_its_trigger(real):
    alarm = np.convolve(DRAWS < 0.02, np.ones(10))[: len(ROWS)] > 0
    names = np.array(["hide", "roam"])
    prompt = np.array(walk(len(ROWS), 1, lambda state, age, row: 0 if alarm[row] else state or int(LUCK[row] < 0.1)))
    late = np.array(walk(len(ROWS), 1, lambda state, age, row: state if state and GLARE[row] < 0.3 else prompt[row]))
    episodes = episodes_of(names[late], {"alarm": alarm, "glare": GLARE}, labelled=False)
    detected = evidence_of(names[late], names, 5.0)
    detected[late != prompt] = [-2, 0]
    motor = np.where((late != prompt)[:, None], np.float32([-2 * real, 0]), detected)
    pair = (Question("cut", "glare", value=0.3), Question("flag", "alarm"))
    draft = written_draft(Study(), ("hide", "roam"))
    draft = draft.with_node(1, replace(draft.nodes[1], learned=(pair,)))
    draft, _ = simplified(draft, history_of(episodes, late), Evidence(detected, motor))
    assert draft.nodes[1].learned == ((pair if real else pair[1:]),)
