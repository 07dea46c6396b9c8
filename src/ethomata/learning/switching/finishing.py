"""What a finished machine carries besides its rules: intervals, and how often each trigger holds."""

from dataclasses import replace

import numpy as np

from ethomata.arrays import Floats
from ethomata.learning.switching.draft import Assembled, Draft, assemble
from ethomata.learning.switching.history import History, spread_out
from ethomata.learning.switching.intervals import probability_interval, resampled
from ethomata.learning.switching.questions import Conditions
from ethomata.learning.switching.thresholds import cuts_of, interval, pull_on
from ethomata.machine.switching import Switching, Threshold
from ethomata.world.triggers import NO, YES, Triggers

_SAMPLED_ROWS = 20_000


def finished(draft: Draft, history: History, rng: np.random.Generator) -> Switching:
    made = assemble(draft, history)
    resamples = resampled(made.fired.shape[1], rng)
    rules = tuple(
        rule
        if rule.pinned or not rule.chances
        else replace(rule, interval=probability_interval(rule.probability, fired, chances, resamples))
        for rule, fired, chances in zip(made.switching.rules, made.fired, made.chances, strict=True)
    )
    states = tuple(
        replace(state, holds=_holds(made.switching, history, index))
        for index, state in enumerate(made.switching.states)
    )
    return replace(made.switching, states=states, rules=rules, thresholds=_thresholds(made, history, resamples))


def _holds(switching: Switching, history: History, state: int) -> dict[str, float]:
    episodes, rows = (
        history.setting.episodes,
        spread_out(np.flatnonzero(history.path == state), _SAMPLED_ROWS),
    )
    answers = Triggers.of(switching.triggers, episodes.layout.sense_names).ask(episodes.senses[rows])
    yes, no = (np.count_nonzero(answers == answer, axis=0) for answer in (YES, NO))
    return {name: float(yes[at] / (yes[at] + no[at])) for at, name in enumerate(switching.triggers) if yes[at] + no[at]}


def _thresholds(made: Assembled, history: History, resamples: Floats) -> tuple[Threshold, ...]:
    names = {way.condition: rule.when for way, rule in zip(made.exits, made.switching.rules, strict=True) if rule.when}
    lists: list[Conditions] = [made.tried(state) for state in range(history.states)]
    intervals = {}
    for cut in cuts_of(tuple(names)):
        uses = [(history.cases(state), each) for state, each in enumerate(lists) if cut in cuts_of(each)]
        low, high = interval(cut, pull_on(cut, uses), resamples)
        # A time is kept as half a frame less than the whole number that the trigger shows.
        intervals[cut] = (np.floor(low) + 1, np.ceil(cut.value), np.ceil(high)) if cut.timed else (low, cut.value, high)
    return tuple(
        Threshold(name, cut.subject, float(intervals[cut][1]), (float(intervals[cut][0]), float(intervals[cut][2])))
        for condition, name in names.items()
        for cut in cuts_of((condition,))
    )
