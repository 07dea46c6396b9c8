"""Put one plain question in the place of a trigger that only marks where a switch is easy to detect.

An agent that sees its target dead ahead goes for it without a turn, so the path has it switch late, and
"the target is to one side" fits that path better than "the target is seen". Over all paths it does not.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ethomata.learning.switching.draft import Draft
from ethomata.learning.switching.history import Cases, History
from ethomata.learning.switching.lists import price
from ethomata.learning.switching.questions import Condition, Question
from ethomata.learning.switching.trials import Trial
from ethomata.machine.detection import Evidence

_NEARLY_ALL, _MOST_WIDENING = 0.9, 10
# The detector learned from late switches too, so it may lose this much log-likelihood for each firing.
_DETECTOR_SLACK = 1.0


def simplified(draft: Draft, history: History, evidence: Evidence) -> tuple[Draft, History]:
    for state in range(history.states):
        for condition in draft.nodes[state].learned:
            for question in _plainer(draft, history.cases(state), condition):
                if found := _tried(draft, history.cases(state), condition, question, evidence):
                    draft, history = found
                    break
    return draft, history


def _plainer(draft: Draft, cases: Cases, condition: Condition) -> Iterator[Question]:
    """Its own parts and the yes/no senses, if they hold when it fires and not far more often than it does."""
    tried, cut = draft.nodes[cases.state].conditions, any(each.kind == "cut" for each in condition)
    # A trial leaves time unknown.
    if (len(condition) == 1 and not cut) or any(each.timed for one in tried for each in one):
        return
    decides = cases.ranks(tried) == tried.index(condition)
    fires = decides & cases.leaves
    flags = [side for each in cases.history.setting.probes if each.kind != "cut" for side in (each, each.opposite)]
    for question in dict.fromkeys([*flags * cut, *condition] if fires.any() else ()):
        holds = cases.answers(question)
        narrow = holds.sum() <= min(_MOST_WIDENING * decides.sum(), len(holds) / 2)
        if narrow and holds[fires].mean() >= _NEARLY_ALL and (question,) not in tried:
            yield question


def _tried(
    draft: Draft, cases: Cases, condition: Condition, question: Question, evidence: Evidence
) -> tuple[Draft, History] | None:
    """The question takes over the condition's chances, if that loses less than the search for it cost."""
    history, state, node = cases.history, cases.state, draft.nodes[cases.state]
    learned = tuple((question,) if each == condition else each for each in node.learned)
    plain = draft.with_node(state, replace(node, learned=learned))
    old, new = Trial(draft, history), Trial(plain, history)
    before, after = old.made.tried(state), new.made.tried(state)
    if condition not in before or (question,) not in after:
        return None
    chances = new.tables.chances.copy()
    chances[state, after.index((question,))] = old.tables.chances[state, before.index(condition)]
    centres = cases.rows[cases.answers(question) | cases.holds(condition)]
    saved = sum(price(each, cases) for each in condition) - price(question, cases)
    slack = _DETECTOR_SLACK * np.count_nonzero(cases.holds(condition) & cases.leaves)
    for kind, most in ((evidence.detected, saved + slack), (evidence.motor, saved)):
        excerpt = new.around(centres, kind)
        if old.around(centres, kind).log_likelihood(old.tables.chances) - excerpt.log_likelihood(chances) > most:
            return None
    path = history.path.copy()
    path[excerpt.rows] = excerpt.best_path(chances)
    return plain, history.along(path)
