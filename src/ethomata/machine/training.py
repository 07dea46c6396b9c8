"""What a machine remembers of how it was made."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ethomata.world.episodes import Episodes


@dataclass(frozen=True)
class Training:
    """`fingerprints` tells each recording again under any name, and `ranges` has each sense's finite extremes.

    `held_out[a][b]` counts the frames labelled a that were detected as b when their labels were withheld.
    `paces[recording][id]` is the factor on an agent's steps that discovery set aside, where that is not 1.
    """

    version: str = ""
    call: str = ""
    seed: int = 0
    frames: int = 0
    labelled_frames: int = 0
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    held_out: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    paces: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def check(self) -> None:
        if not all(0 < pace < np.inf for by_id in self.paces.values() for pace in by_id.values()):
            raise ValueError("a pace is not a positive number")

    def pace(self, recording: str, agent: str) -> float:
        return self.paces.get(recording, {}).get(agent, 1.0)


def sense_ranges(episodes: Episodes) -> dict[str, tuple[float, float]]:
    seen = zip(
        episodes.layout.sense_names,
        (values[np.isfinite(values)] for values in episodes.senses.T),
        strict=True,
    )
    return {name: (float(values.min()), float(values.max())) for name, values in seen if values.size}


def fingerprint(episodes: Episodes) -> str:
    """Of one recording's motors, or of its senses where it has none."""
    values = episodes.motors if episodes.motors.size else episodes.senses
    return hashlib.sha256(np.nan_to_num(values).clip(-1e30, 1e30).astype(np.float32).tobytes()).hexdigest()[:16]
