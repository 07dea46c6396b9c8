"""The lower yardstick: a machine whose senses tell it nothing."""

from collections.abc import Callable

import numpy as np

from ethomata.arrays import Floats
from ethomata.world.episodes import Episodes


def scrambler(real: Episodes, rng: np.random.Generator) -> Callable[[Floats], None]:
    """Gives agents the senses of random real moments. They still know their own steps."""
    outer = np.array([column.kind != "step" for column in real.layout.senses], bool)
    moments = real.senses[real.rows >= 0][:, outer]

    def scramble(senses: Floats) -> None:
        senses[:, outer] = moments[rng.integers(len(moments), size=len(senses))]

    return scramble
