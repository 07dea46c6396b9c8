"""Which rule led into each bout."""

import numpy as np

from ethomata.arrays import Ints
from ethomata.machine.counting import deciding_ranks, earlier_states
from ethomata.machine.switching import Switching
from ethomata.machine.tables import rule_places, rule_tables
from ethomata.world.episodes import Episodes
from ethomata.world.triggers import Triggers

FROM_THE_START, NO_RULE = -1, -2
# Detection may place a switch a little before or after the frame at which its trigger held.
_NEARBY = (0, -1, 1, -2, 2)


def entering_rules(switching: Switching, episodes: Episodes, states: Ints) -> Ints:
    """By row, the index of the rule by which the agent came into its state, or FROM_THE_START, or NO_RULE."""
    tables = rule_tables(switching)
    rule_at = np.full(tables.chances.shape, NO_RULE)
    rule_at[tuple(rule_places(switching, tables))] = np.arange(len(switching.rules))
    triggers = Triggers.of(switching.triggers, episodes.layout.sense_names)
    starts, lengths = episodes.runs(states)
    before, ages = earlier_states(episodes, states)
    before, ages = before[starts], ages[starts]
    tracks = episodes.tracks[starts]
    first = episodes.starts[tracks]
    rules = np.where(before < 0, FROM_THE_START, NO_RULE)
    for shift in _NEARBY:
        rows = (starts + shift).clip(first, first + episodes.lengths[tracks] - 1)
        ranks = deciding_ranks(tables.order, triggers.ask(episodes.senses[rows], ages + shift), before)
        rules = np.where((rules == NO_RULE) & (ranks >= 0), rule_at[before, ranks, states[starts]], rules)
    return np.repeat(rules, lengths)
