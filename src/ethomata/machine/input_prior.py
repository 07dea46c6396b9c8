"""The input prior: how usual each combination of the study's triggers is during each action."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.study.expressions import parse, senses_of
from ethomata.world.episodes import Episodes
from ethomata.world.perception import TIME_IN_STATE
from ethomata.world.triggers import UNKNOWN, YES, Triggers

_MOST_TRIGGERS = 12
_IMAGINED_FRAMES = 2.0


@dataclass(frozen=True)
class InputPrior:
    """`table` (combinations + 1, actions) holds log P(combination | action); the last row, unknown, is 0."""

    triggers: Mapping[str, str]
    table: Floats

    def evidence(self, episodes: Episodes) -> Floats:
        return self.table[combinations(self.triggers, episodes)]

    def check(self) -> None:
        if self.table.shape[:-1] != (2 ** len(self.triggers) + 1,) or not np.isfinite(self.table).all():
            raise ValueError("the input prior does not match its triggers")


def usable_triggers(triggers: Mapping[str, str]) -> dict[str, str]:
    """The first few that do not depend on the state itself."""
    usable = [(name, source) for name, source in triggers.items() if TIME_IN_STATE not in senses_of(parse(source))]
    return dict(usable[:_MOST_TRIGGERS])


def combinations(triggers: Mapping[str, str], episodes: Episodes) -> Ints:
    """Each row's answers as the bits of a number, or 2 ** triggers where any is unknown."""
    answers = Triggers.of(triggers, episodes.layout.sense_names).ask(episodes.senses)
    bits = (answers == YES) @ (1 << np.arange(len(triggers)))
    return np.where((answers == UNKNOWN).any(1), 1 << len(triggers), bits)


def fit_input_prior(triggers: Mapping[str, str], combined: Ints, labels: Ints, actions: int) -> InputPrior:
    """From the rows with a label. Each action also gets a few imagined frames, spread as all frames are."""
    kinds = 1 << len(triggers)
    used = (labels >= 0) & (combined < kinds)
    counts = np.bincount(combined[used] * actions + labels[used], minlength=kinds * actions).reshape(kinds, actions)
    overall = np.sqrt(np.bincount(combined, minlength=kinds)[:kinds] + 1.0)
    smoothed = counts + _IMAGINED_FRAMES * (overall / overall.sum())[:, None]
    table = np.vstack([np.log(smoothed / smoothed.sum(0)), np.zeros(actions)])
    return InputPrior(dict(triggers), table.astype(np.float32))
